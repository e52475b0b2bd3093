const CHINESE_NUMERALS = '零〇一二两兩三四五六七八九十百千万萬亿億半壹贰叁肆伍陆柒捌玖拾佰仟';
const TOKEN = String.raw`[\w@.,:/+%-]+|\p{Sc}|\p{Nd}+|[${CHINESE_NUMERALS}]+|\p{Script=Han}?[元币幣圓]`;
/** These hold 一 and count nothing. */
const IDIOMS = /(?<![十百千万零])一(?=[下些直起定样])/g;
const NUMBER_WORD =
  /^(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|half|dozen|first|second|third|(four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie|hundred|thousand|[mb]illion)th|cents?|pence|rmb)(-|$)/i;
/** A digit, an address, a name in code, capitals as in a ticker, or one of the signs and numerals above. */
const EXACT = /[\d@_]|[A-Z]{2}|^[B-HJ-Z]$|\P{ASCII}|\$/u;

let patterns: { token: RegExp; currency: RegExp } | undefined;

/**
 * Currencies by code, by name, and by the end of the name, as in "francs" and 卢布. Some of these are also plain words,
 * such as "all" and "won", and stay in, since a miss is harmless.
 */
function compile(): NonNullable<typeof patterns> {
  const codes = Intl.supportedValuesOf('currency');
  function namesIn(locale: string): string[] {
    const names = new Intl.DisplayNames(locale, { type: 'currency', fallback: 'none' });
    return codes.flatMap((code) => /^[\p{L} -]*\p{L}/u.exec(names.of(code) ?? '')?.[0] ?? []);
  }
  const anyOf = (names: string[]): string => [...new Set(names)].toSorted((a, b) => b.length - a.length).join('|');
  const english = anyOf([...codes, ...namesIn('en').flatMap((name) => [name, name.replace(/.* /, '')])]);
  const chinese = anyOf(['zh', 'zh-Hant'].flatMap(namesIn).flatMap((name) => [name, name.slice(-2)]));
  return {
    token: new RegExp(String.raw`(?:${english})s?(?![\w@.,:/+%-]*\w)|${chinese}|${TOKEN}`, 'giu'),
    currency: new RegExp(String.raw`\b(?:${english})s?\b`, 'iu'),
  };
}

/**
 * The numbers, amounts and ids of a text, in order. Embeddings barely tell order 10086 from order 10087, so these are
 * compared as they are. Taking too much only costs a hit.
 */
export function exactTermsOf(text: string): string[] {
  const { token: anyToken, currency } = (patterns ??= compile());
  const tokens = text.normalize('NFKC').replaceAll('−', '-').replaceAll(IDIOMS, '').match(anyToken) ?? [];
  return tokens
    .map((token) => token.replace(/^[,:]+|[.,:]+$/g, ''))
    .filter((token) => EXACT.test(token) || NUMBER_WORD.test(token) || currency.test(token));
}
