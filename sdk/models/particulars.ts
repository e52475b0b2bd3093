const CHINESE_NUMERALS = '零〇一二两兩三四五六七八九十百千万萬亿億半壹贰叁肆伍陆柒捌玖拾佰仟';
const TOKEN = new RegExp(String.raw`[\w@.,:/+%-]+|\p{Sc}|\p{Nd}+|[${CHINESE_NUMERALS}]+|[美欧日港韩]?[元币]`, 'gu');
/** These hold 一 and count nothing. */
const IDIOMS = /(?<![十百千万零])一(?=[下些直起定样])/g;
const NUMBER_WORD =
  /^(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|half|dozen|first|second|third|(four|fif|six|seven|eigh|nin|ten)th|dollars?|euros?|pounds?|cents?|yuan|yen)(-|$)/i;
/** A digit, an address, a name in code, capitals as in a ticker, or one of the signs and numerals above. */
const EXACT = /[\d@_]|[A-Z]{2}|^[B-HJ-Z]$|\P{ASCII}|\$/u;

/**
 * The numbers, amounts and ids of a text, in order. Embeddings barely tell order 10086 from order 10087, so these are
 * compared as they are. Taking too much only costs a hit.
 */
export function particularsOf(text: string): string[] {
  const tokens = text.normalize('NFKC').replaceAll('−', '-').replaceAll(IDIOMS, '').match(TOKEN) ?? [];
  return tokens
    .map((token) => token.replace(/^[,:]+|[.,:]+$/g, ''))
    .filter((token) => EXACT.test(token) || NUMBER_WORD.test(token));
}
