/**
 * `JSON.parse` reads 1830000000000000123 as 1830000000000000000, which is another order or account. JSON from outside is
 * read here instead. The text is scanned, because Node 20 does not show a reviver what was written.
 */

/** A number with fewer digits and a smaller exponent always survives. */
const MAY_BE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const MAX_QUOTED_LENGTH = 40;

export class InexactNumberError extends RangeError {
  override name = 'InexactNumberError';

  constructor(written: string) {
    const quoted = written.length > MAX_QUOTED_LENGTH ? `${written.slice(0, MAX_QUOTED_LENGTH)}…` : written;
    super(`The number ${quoted} would be read as ${Number(written)}, so send it as text, in quotes.`);
  }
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
  replaceInexact(text, (written) => {
    throw new InexactNumberError(written);
  });
  return value;
}

/** As `JSON.parse`, but a number that would change becomes a string of its digits. For an answer that comes only once. */
export function parseJsonKeepingDigits(text: string): unknown {
  // Parsed first, since quotes could make JSON of what is not.
  const value: unknown = JSON.parse(text);
  const quoted = replaceInexact(text, (written) => `"${written}"`);
  return quoted === text ? value : JSON.parse(quoted);
}

/** `json` must be valid. */
function replaceInexact(json: string, replace: (written: string) => string): string {
  if (!MAY_BE_INEXACT.test(json)) return json;
  let isInString = false;
  // A pattern for a whole string would overflow the stack on one with megabytes of escapes.
  return json.replaceAll(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && MAY_BE_INEXACT.test(token) && isInexact(token) ? replace(token) : token;
  });
}
