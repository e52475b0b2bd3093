// Brings a message to one spelling, and cuts it into the words and numbers in which ids and sums are looked for.

export interface Span {
  start: number;
  end: number;
}

export interface Token extends Span {
  text: string;
}

/** Full-width forms, other scripts' digits and typographic marks become plain ones, and invisible characters go. */
export const clean = (message: string): string =>
  message
    .replace(/，(?!\p{Nd}{3}(?!\p{Nd}))/gu, ', ')
    .replace(/№|\bn\.?[°º]/giu, '#')
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/(?!\d)\p{Nd}/gu, plainDigit)
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/[‘’`٬]/g, "'")
    .replaceAll('٫', '.')
    .replace(/\s+/g, ' ')
    .trim();

/** Unicode lays out each script's digits in a row, from zero. */
function plainDigit(digit: string): string {
  const codePoint = digit.codePointAt(0) ?? 0;
  let zero = codePoint;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero -= 1;
  return String((codePoint - zero) % 10);
}

/** The scripts that set words apart with spaces. In the others, a number stands directly beside a word. */
export const LETTER = '\\p{Script=Latin}\\p{Script=Cyrillic}\\p{Script=Greek}';
const RUN = `[${LETTER}\\d]+`;
const GLUED_CUE = '(?:order|purchase|refund)(?=[a-z]?\\d{3})|n[or](?=\\.\\d)';
const JOINER = `[-_/]{1,2}|(?<=\\d)[,:'](?=\\d)|\\.(?=\\d)`;
const TOKEN = new RegExp(`${GLUED_CUE}|${RUN}(?:(?:${JOINER})${RUN})*|\\p{L}`, 'giu');

/** "ORD-12-34" and "1.200,50" are one token each, so that no part of them is taken for an id or a sum of its own. */
export const tokensOf = (text: string): Token[] =>
  [...text.matchAll(TOKEN)].map(({ 0: word, index }) => ({ text: word, start: index, end: index + word.length }));
