/** Translates what an agent or the server wrote, by a list of the sentences that it may write. */

/** From a sentence to its translation. `{name}` stands for any text, and `{...name}` for text that is translated in turn. */
export type Phrases = Record<string, string>;

const PLACEHOLDER = /(\{(?:\.{3})?\w+\})/;

/** Line by line. What no phrase fits stays as it is. */
export function translate(text: string, phrases: Phrases): string {
  return text
    .split('\n')
    .map((line) => translateLine(line, phrases))
    .join('\n');
}

function translateLine(line: string, phrases: Phrases): string {
  if (Object.hasOwn(phrases, line)) return phrases[line]!;
  const fixedLength = (phrase: string): number => phrase.replaceAll(new RegExp(PLACEHOLDER, 'g'), '').length;
  const [best] = Object.keys(phrases)
    .flatMap((phrase) => {
      const values = valuesIn(line, phrase);
      return values ? [{ phrase, values }] : [];
    })
    .toSorted((one, other) => fixedLength(other.phrase) - fixedLength(one.phrase));
  if (!best) return line;
  return phrases[best.phrase]!.replaceAll(new RegExp(PLACEHOLDER, 'g'), (name) => {
    const value = best.values.get(name) ?? name;
    return name.startsWith('{...') && value.length < line.length ? translateLine(value, phrases) : value;
  });
}

/** What each placeholder stands for, if the line fits. It never backtracks, since a line may quote a customer. */
function valuesIn(line: string, phrase: string): Map<string, string> | undefined {
  const [start = '', ...rest] = phrase.split(PLACEHOLDER);
  if (rest.length === 0 || !line.startsWith(start)) return undefined;
  const values = new Map<string, string>();
  let from = start.length;
  for (let index = 0; index < rest.length; index += 2) {
    const [name, after] = [rest[index]!, rest[index + 1]!];
    const to = index + 2 < rest.length ? line.indexOf(after, from + 1) : line.length - after.length;
    if (to <= from || !line.startsWith(after, to)) return undefined;
    values.set(name, line.slice(from, to));
    from = to + after.length;
  }
  return values;
}
