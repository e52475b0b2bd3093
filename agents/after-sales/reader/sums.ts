// Reads a number and its currency as people write them: "R$10", "1.200 €", "CHF 1'200.50", "₹1,20,000", "50元".
import { code } from 'currency-codes';
import { marksOf } from '../money.ts';
import { LETTER, type Span } from './tokens.ts';

export interface Sum {
  amount: number;
  /** An ISO 4217 code, or what the customer wrote where several currencies share it. */
  currency: string | null;
  /** Set for "1.200" or "1,200", which is read as 1200 until the order's currency is known. */
  separator: '.' | ',' | null;
}

/** Everyday names, which `Intl` lacks, and those that are worth knowing when the customer has no order in them. */
const COMMON_MARKS: Readonly<Record<string, string>> = {
  USD: 'usd|us\\$|\\$ ?us|us dollars?|美[元金]',
  CNY: 'cny|rmb|yuan|人民[币幣]|[元块塊][钱錢]?',
  JPY: 'jpy|yen|日[元圆]|円',
  EUR: 'eur|euros?|€|[欧歐]元',
  GBP: 'gbp|pounds?|quid|£|英[镑鎊]',
  HKD: 'hkd|hk\\$|港[币幣元]',
  INR: 'inr|rs|rupees?|₹',
  CAD: 'cad|ca?\\$|\\$ ?ca',
  AUD: 'aud|au?\\$|\\$ ?au',
  CHF: 'chf|francs?',
  KRW: 'krw|₩|원',
  SGD: 'sgd|sg?\\$',
  TRY: 'tl|₺',
  RUB: 'руб(?:л[а-я]{1,2})?|₽',
  UAH: 'грн|₴',
  VND: 'vn[dđ]|đ|₫',
  AED: 'aed|dhs',
  $: 'dollars?|bucks?',
};
const COMMON = Object.values(COMMON_MARKS).join('|');
const ANY_SIGN = '[a-z]{0,3}\\p{Sc}';
const NOT_IN_WORD = { before: `(?:(?<![${LETTER}])|(?![${LETTER}]))`, after: `(?:(?![${LETTER}])|(?<![${LETTER}]))` };
const STRAY_MARK = new RegExp(`\\p{Sc}|\\b(?=[a-z])(?:${COMMON})\\b`, 'iu');

/** Enough text on either side of a number to hold the longest name of a currency, or the longest cue. */
export const REACH = 48;

/** The whole part is plain, or in groups of three with one separator throughout, or in India's groups of two. */
const NUMBER =
  /^(?<whole>\d+|[1-9]\d{0,2}(?<group>[.,' ])\d{3}(?:\k<group>\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:(?<point>[.,])(?<fraction>\d+))?$/;

/** Undefined for digits that nobody groups so, such as "1,2,3". */
function parseNumber(written: string): Omit<Sum, 'currency'> | undefined {
  const [, separator] = /^[1-9]\d{0,2}([.,])\d{3}$/.exec(written) ?? [];
  if (separator) return { amount: Number(written.replace(separator, '')), separator: separator === '.' ? '.' : ',' };
  const { whole, point, fraction = '0' } = NUMBER.exec(written)?.groups ?? {};
  // "1,200,000" also fits as 1,200 and a fraction, but a decimal point is never the separator of the groups.
  if (!whole || (point && whole.includes(point))) return undefined;
  return { amount: Number(`${whole.replace(/\D/g, '')}.${fraction}`), separator: null };
}

/** Currency signs and names, with those of the customer's own orders. */
export class CurrencyMarks {
  readonly #own: string[];
  readonly #before: RegExp;
  readonly #after: RegExp;

  constructor(currencies: string[]) {
    this.#own = [...new Set(currencies)].flatMap(marksOf).toSorted((one, other) => other.length - one.length);
    const own = this.#own.map((mark) => mark.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'));
    const [words, signs] = [own.filter((mark) => /\p{L}/u.test(mark)), own.filter((mark) => !/\p{L}/u.test(mark))];
    const any = [...words, COMMON, ANY_SIGN, ...signs].join('|');
    this.#before = new RegExp(`${NOT_IN_WORD.before}(?![元块塊])(${any})\\.? ?-? ?$`, 'iu');
    this.#after = new RegExp(`^(?:[.,]-)? ?(${any})${NOT_IN_WORD.after}`, 'iu');
  }

  /** The currency at the end of `text`, and how many characters it takes up. */
  before(text: string): { currency: string; length: number } | undefined {
    return this.#read(this.#before.exec(text) ?? isoCode(/\b([A-Z]{3}) ?-?$/.exec(text)));
  }

  after(text: string): { currency: string; length: number } | undefined {
    return this.#read(this.#after.exec(text) ?? isoCode(/^ ?([A-Z]{3})\b/.exec(text)));
  }

  #read(found: RegExpExecArray | null): { currency: string; length: number } | undefined {
    if (!found?.[1]) return undefined;
    const { 0: all, 1: mark } = found;
    const common = Object.entries(COMMON_MARKS).find(([, marks]) => new RegExp(`^(?:${marks})$`, 'i').test(mark));
    // To a customer in Pakistan, "rupees" are not India's.
    return { currency: this.#own.includes(mark.toLowerCase()) ? mark : (common?.[0] ?? mark), length: all.length };
  }
}

const isoCode = (found: RegExpExecArray | null): RegExpExecArray | null =>
  found?.[1] && code(found[1]) ? found : null;

/** Whether a currency is left in a text whose sums have been taken out, as in "ten euros". */
export const namesCurrency = (text: string): boolean => STRAY_MARK.test(text);

/** What follows makes the number a part of a sum: "50 cents", "2k", "3 lakh", "1万", "10块5". */
const SCALE_AFTER =
  /^ ?(?:(?:cents?|centavos?|pence|p|paise|[km]|w|mil|mio|mn|bn|hundred|thousand|grand|millions?|lakhs?|lacs?|crores?|ribu|rb|juta|tys|тыс)(?!\p{L})|[万萬千百角毛分만천]|[元块塊]\d)/iu;
/** Any other word after "$2" may be another language's "thousand". */
const KNOWN_AFTER =
  /^ ?(?:$|[^\p{L} ]|[a-z_-]*\d|(?:of|from|for|on|to|in|is|as|and|because|since|would|back|order|refund\w*|please|pls|thanks|then|instead|only)\b|[吧就给給的到退即请請订訂])/iu;
/** Whatever is stuck to the minus may be a currency that is not known here, as in "-元 10". */
const MINUS_BEFORE = /(?:(?<![\p{Script=Latin}\d])-(?:[^\s\d-]{1,6} ?)?|minus |negative |[负負])$/iu;
/** Books also write a debt as "10,00-", and as "($10.00)". But "10,-" and "500/-" are whole sums. */
const MINUS_AFTER = /^-(?![\p{L}\d])/u;

export interface WrittenSum extends Span {
  /** Undefined where the number cannot be read. */
  sum: Sum | undefined;
  hasCurrency: boolean;
  /** It may be negative, an unknown word follows it, or the currency stands between it and the next and may belong to either. */
  isGuess: boolean;
}

/** Reads the number at `digits` with its sign and its currency. Text before `from` belongs to something else. */
export function readSum(text: string, digits: Span, from: number, marks: CurrencyMarks): WrittenSum {
  // "$.50", but not "Rs.50".
  const isFraction = /(?:\p{Sc}| )\.$/u.test(text.slice(Math.max(from, digits.start - 2), digits.start));
  const before = text.slice(Math.max(from, digits.start - REACH), digits.start - Number(isFraction));
  const after = text.slice(digits.end, digits.end + REACH);
  const leading = marks.before(before);
  const following = marks.after(after);
  const isSpaced = after.startsWith(' ');
  const rest = after.slice(following?.length ?? 0);
  // In "10086 $20", the sign is the next number's.
  const trailing = isSpaced && /^[-.]?\d/.test(rest) ? undefined : following;

  const number = parseNumber((isFraction ? '0.' : '') + text.slice(digits.start, digits.end));
  const beforeMark = before.slice(0, before.length - (leading?.length ?? 0));
  const isNegative = MINUS_BEFORE.test(beforeMark) || (leading !== undefined && /- ?$/.test(before));
  const mayBeNegative =
    [after, rest].some((each) => MINUS_AFTER.test(each)) || (beforeMark.endsWith('(') && rest.startsWith(')'));
  const isCutShort = SCALE_AFTER.test(after) || (trailing !== undefined && /^\d/.test(rest));
  // Of the two in "$10 CAD", the second says more.
  const currency = (trailing ?? leading)?.currency ?? null;
  return {
    start: digits.start - Number(isFraction) - (leading?.length ?? 0),
    end: digits.end + (trailing?.length ?? 0),
    sum:
      number && !isCutShort ? { ...number, amount: isNegative ? -number.amount : number.amount, currency } : undefined,
    hasCurrency: currency !== null,
    isGuess:
      mayBeNegative ||
      (trailing ? !leading && isSpaced && /^ \d/.test(rest) : !KNOWN_AFTER.test(after) && !/\bthe $/i.test(beforeMark)),
  };
}
