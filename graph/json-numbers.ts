/**
 * `JSON.parse` reads 1830000000000000123 as 1830000000000000000, which is another order or account. JSON from outside is
 * read here instead. The text is scanned, because Node 20 does not show a reviver what was written.
 */
import { outsideStrings } from './json-text.ts';

/** A number with fewer digits and a smaller exponent always survives. */
const MAY_BE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const NUMBER = /-?\d[\d.eE+-]*/g;
const MAX_QUOTED_LENGTH = 80;

export class InexactNumberError extends RangeError {
  override name = 'InexactNumberError';

  constructor(written: string, path = '') {
    const where = path && ` at ${shortened(path)}`;
    super(
      `The number ${shortened(written)}${where} would be read as ${Number(written)}, so send it as text, in quotes.`,
    );
  }
}

function shortened(text: string): string {
  return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text;
}

/**
 * Whether this decimal number would be read as an integer, or an infinity, other than the one written. 1e21 is not, since it
 * is written out again as the same number. A fraction is rounded at about its 17th digit, as every reader of JSON does it.
 */
export function isInexact(written: string): boolean {
  const value = Number(written);
  const isFraction = Number.isFinite(value) && !Number.isInteger(value);
  return !isFraction && significantDigits(written) !== significantDigits(String(value));
}

function significantDigits(number: string): string | undefined {
  const [mantissa = ''] = number.split(/e/i);
  return /[1-9](?:\d*[1-9])?/.exec(mantissa.replace('.', ''))?.[0];
}

/** As `JSON.parse`, but refuses a number that would change. For a sender who can be told, and can try again. */
export function parseExactJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  const quoted = quoteInexact(text);
  if (quoted !== text) refuseDifference(value, JSON.parse(quoted));
  return value;
}

/** Names a place where the two readings differ. It does not recurse, since a sender chooses the depth. */
function refuseDifference(rounded: unknown, exact: unknown): void {
  const places = [{ rounded, exact, path: '' }];
  for (const { rounded: one, exact: other, path } of places) {
    if (typeof one === 'number' && typeof other === 'string') throw new InexactNumberError(other, path.slice(1));
    if (typeof one !== 'object' || one === null) continue;
    for (const [key, item] of Object.entries(one))
      places.push({ rounded: item, exact: (other as Record<string, unknown>)[key], path: `${path}.${key}` });
  }
}

/** As `JSON.parse`, but a number that would change becomes a string of its digits. For an answer that comes only once. */
export function parseJsonKeepingDigits(text: string): unknown {
  // Parsed first, since quotes could make JSON of what is not.
  const value: unknown = JSON.parse(text);
  const quoted = quoteInexact(text);
  return quoted === text ? value : JSON.parse(quoted);
}

/** `json` must be valid. */
function quoteInexact(json: string): string {
  if (!MAY_BE_INEXACT.test(json)) return json;
  const quote = (number: string): string => (MAY_BE_INEXACT.test(number) && isInexact(number) ? `"${number}"` : number);
  let quoted = '';
  let copied = 0;
  for (const [start, end] of outsideStrings(json)) {
    const part = json.slice(start, end);
    if (!MAY_BE_INEXACT.test(part)) continue;
    quoted += json.slice(copied, start) + part.replaceAll(NUMBER, quote);
    copied = end;
  }
  return quoted + json.slice(copied);
}
