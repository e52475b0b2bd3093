import type { CaseResult, Report } from './report.ts';
import { conclusionOf, conditionsOf, failuresOf, figuresOf, labelOf } from './wording.ts';

/** A terminal gets one line that is rewritten, and a log a line for each case. */
export function progressOn(stream: NodeJS.WriteStream, total: number): (result: CaseResult) => void {
  let [done, failed] = [0, 0];
  return (result) => {
    done++;
    if (!result.passed) failed++;
    if (!stream.isTTY) return void stream.write(`[${done}/${total}] ${labelOf(result)} ${result.id}\n`);
    stream.cursorTo(0);
    stream.clearLine(0);
    if (done < total) stream.write(`${done} of ${total} cases, ${failed} failed`);
  };
}

export function summaryOf(report: Report): string {
  const { cases, missing } = report;
  const idsOf = (test: (result: CaseResult) => boolean): string[] => cases.filter(test).map(({ id }) => id);
  const groups = {
    'Better than the baseline': idsOf(({ change }) => change === 'improved'),
    'Not in the baseline': idsOf(({ change }) => change === 'new'),
    'In the baseline, but not run': missing,
    'Known failures': idsOf(({ passed, blocks }) => !passed && !blocks),
  };
  const lines = [
    ...cases
      .filter(({ blocks }) => blocks)
      .flatMap((result) => [
        `${labelOf(result).toUpperCase()} ${result.id} (${result.file}:${result.line})`,
        ...failuresOf(result).map((failure) => `  ${failure}`),
        '',
      ]),
    conditionsOf(report),
    ...figuresOf(report).map(({ title, value, detail }) =>
      `${title.padEnd(19)}${value.padStart(8)}  ${detail}`.trimEnd(),
    ),
    '',
    ...Object.entries(groups).flatMap(([title, ids]) => (ids.length > 0 ? `${title}: ${ids.join(', ')}` : [])),
    [conclusionOf(report), idsOf(({ blocks }) => blocks).join(', ')].join(' ').trimEnd(),
  ];
  return `${lines.map(printable).join('\n')}\n`;
}

/** An error may quote a user or a model, and their control characters must not steer the terminal. */
export function printable(line: string): string {
  return line.replaceAll(/\p{Cc}/gu, ' ');
}
