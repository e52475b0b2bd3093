/** Reads numbers as people type them, on any keyboard. What could mean two things is a fault, and never a guess. */
import { isInexact } from '../../graph/json-numbers.ts';

export type Fault = 'unreadable' | 'ambiguous' | 'negative' | 'decimals' | 'tooLong';
export type Reading = { value: number } | { fault: Fault };

interface Digits {
  isNegative: boolean;
  whole: string;
  fraction: string;
}

/** Listed, because Unicode's own folding (NFKC) would also make 252 of "25²". */
const MARKS: [typed: RegExp, plain: string][] = [
  [/[。．｡٫]/g, '.'],
  [/[，،]/g, ','],
  [/[’＇٬]/g, "'"],
  [/[−－]/g, '-'],
  [/＋/g, '+'],
  [/\s/g, ' '],
  // Marks of writing direction, which come along when a number is copied.
  [/[\u200e\u200f\u061c]/g, ''],
];

/** Not grouped, grouped in threes by one kind of separator, or grouped as in India: 12,34,567. */
const WHOLE_PART = /^(?:\d*|[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})$/;

/** A sum in whole units, such as "25.50", as a count of the currency's smallest unit. */
export function readSum(typed: string, decimals: number): Reading {
  const digits = digitsOf(plainText(typed), decimals);
  if ('fault' in digits) return digits;
  const { isNegative, whole, fraction } = digits;
  if (isNegative) return { fault: 'negative' };
  if (/[1-9]/.test(fraction.slice(decimals))) return { fault: 'decimals' };
  const value = Number(whole + fraction.slice(0, decimals).padEnd(decimals, '0'));
  return Number.isSafeInteger(value) ? { value } : { fault: 'tooLong' };
}

/** The text that `readSum` reads as this amount. */
export function writeSum(amount: number, decimals: number): string {
  const digits = String(Math.abs(amount)).padStart(decimals + 1, '0');
  const unsigned = decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
  return amount < 0 ? `-${unsigned}` : unsigned;
}

export function readNumber(typed: string): Reading {
  const [mantissa = '', exponent = ''] = plainText(typed).split(/(e[+-]?\d+)$/i);
  const digits = digitsOf(mantissa, Infinity);
  if ('fault' in digits) return digits;
  const written = `${digits.isNegative ? '-' : ''}${digits.whole}.${digits.fraction}${exponent}`;
  return isInexact(written) ? { fault: 'tooLong' } : { value: Number(written) };
}

function plainText(typed: string): string {
  const inAsciiDigits = typed.replaceAll(/\p{Nd}/gu, (digit) => String(valueOfDigit(digit)));
  return MARKS.reduce((text, [mark, plain]) => text.replaceAll(mark, plain), inAsciiDigits).trim();
}

/** Unicode keeps each script's digits in a row from 0 to 9, and some rows follow each other with no gap. */
function valueOfDigit(digit: string): number {
  const code = digit.codePointAt(0)!;
  let first = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
  return (code - first) % 10;
}

function digitsOf(text: string, decimals: number): Digits | { fault: Fault } {
  const [withPoint, withComma] = [splitAt('.', text), splitAt(',', text)];
  if (!withPoint || !withComma || withPoint.whole === withComma.whole)
    return withPoint ?? withComma ?? { fault: 'unreadable' };
  // Only "1.200" and "1,200" come this far. Each is taken as the dashboard writes it, if the number of decimals agrees.
  const takesThreeDecimals = decimals >= 3;
  return text.includes('.') === takesThreeDecimals ? withPoint : { fault: 'ambiguous' };
}

/** The number, if it can be read with this decimal mark. */
function splitAt(mark: string, text: string): Digits | undefined {
  const [whole = '', fraction = '', ...more] = text.replace(/^[+-]/, '').split(mark);
  if (more.length > 0 || whole + fraction === '' || !WHOLE_PART.test(whole) || /\D/.test(fraction)) return undefined;
  return { isNegative: text.startsWith('-'), whole: whole.replaceAll(/\D/g, ''), fraction };
}
