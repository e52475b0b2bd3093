export type Row = Record<string, string | number>;

export interface Target {
  what: string;
  figure: number;
  atLeast?: number;
  atMost?: number;
}

export interface Report {
  rows: Row[];
  targets: Target[];
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * values.length)] ?? NaN;
}

export function median<Item>(items: Item[], figure: (item: Item) => number): number {
  return quantile(items.map(figure), 0.5);
}

export function isMet({ figure, atLeast = -Infinity, atMost = Infinity }: Target): boolean {
  return figure >= atLeast && figure <= atMost;
}

const NUMBER = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function shown(value: string | number | undefined): string {
  return typeof value === 'number' ? NUMBER.format(value) : (value ?? '');
}

export function markdownOf(title: string, { rows, targets }: Report): string {
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const cells = [columns, columns.map(() => '---'), ...rows.map((row) => columns.map((name) => shown(row[name])))];
  const results = targets.map((target) => {
    const bound = target.atLeast === undefined ? `at most ${target.atMost}` : `at least ${target.atLeast}`;
    return `- ${target.what}: ${shown(target.figure)} (${bound}: ${isMet(target) ? 'met' : 'MISSED'})`;
  });
  return [`### ${title}`, '', ...cells.map((line) => `| ${line.join(' | ')} |`), '', ...results, '', ''].join('\n');
}

/** Of `rounds` reads, after one to warm up. */
export async function medianMs(rounds: number, read: () => Promise<unknown>): Promise<number> {
  const ms: number[] = [];
  for (let round = 0; round <= rounds; round++) {
    const began = performance.now();
    await read();
    ms.push(performance.now() - began);
  }
  return quantile(ms.slice(1), 0.5);
}
