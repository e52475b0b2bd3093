// Finds order ids and sums of money. Every number is given one role, by the words on either side of it, so that an
// id is never also taken for an amount.
import type { Reading, Situation } from './reading.ts';

type Amount = Pick<Reading, 'amount' | 'currency'>;

/** "$" and "¥" stay symbols, because several currencies share each. */
const CURRENCIES: Readonly<Record<string, string>> = {
  USD: 'usd|us\\$|us dollars?|美[元金]',
  CNY: 'cny|rmb|yuan|人民[币幣]|[元块塊]',
  JPY: 'jpy|yen|日[元圆]|円',
  EUR: 'eur|euros?|€|[欧歐]元',
  GBP: 'gbp|pounds?|£|英[镑鎊]',
  HKD: 'hkd|hk\\$|港[币幣元]',
  INR: 'inr|rs\\.?|rupees?|₹',
  CAD: 'cad|ca?\\$',
  AUD: 'aud|au?\\$',
  CHF: 'chf|francs?',
  KRW: 'krw|₩',
  $: '\\$|dollars?|bucks?',
  '¥': '¥',
};
const CURRENCY = Object.values(CURRENCIES).join('|');

/** A word with a digit in it, or a number with its separators. */
const TOKEN = /[a-z\d]+(?:(?<=\d)[.,:/-]\d[a-z\d]*)*/g;
/** Enough text on either side of a token to hold the longest cue. */
const REACH = 32;

const NUMBER = /^(?:\d+|\d{1,3}(?:[,.]\d{3})+)(?:[.,]\d+)?$/;
const GLUED_CUE = new RegExp(
  `(?<![a-z\\d])(?:(order|purchase|refund)(?=[a-z]?\\d{3})|(usd|cny|rmb|eur|gbp|rs)(?=\\d))`,
  'g',
);
const GLUED_CURRENCY = new RegExp(`(?<=(?<![a-z\\d])\\d{1,9})(?=(?:${CURRENCY})(?![a-z\\d]))`, 'g');
const CURRENCY_BEFORE = new RegExp(`(?<![a-z])(?!元|块|塊)(${CURRENCY}) ?-?\\.?$`);
const CURRENCY_AFTER = new RegExp(`^ ?(${CURRENCY})(?![a-z]|(?<![元块塊])\\d)`);
const MINUS_BEFORE = new RegExp(`(?:(?<![a-z\\d])-|minus |negative |[负負])(?:(?:${CURRENCY}) ?)?$|(?:${CURRENCY})-$`);
const ORDER_BEFORE =
  /(?:#|(?<!to )\b(?:order|purchase)(?: (?:number|no\.?|id))?(?: is)?|[订訂][单單]|[单單][号號])[ :是为為]*$/;
const ORDER_AFTER = /^ ?(?:[号號]|[这這那][个個笔筆]?)(?:[订訂]?[单單])/;
const OTHER_ID_BEFORE =
  /(?:invoice|bill|ticket|phone|zip|pin ?code|[电電][话話]|手[机機][号號]?)(?: number| is)*[ :#是]*$/;
const REFUND_BEFORE =
  /(?:\b(?:refund|reimburse)\w*(?: me| of| only| just)*|\b(?:only|just|amount(?: is| of)?|make it)|\d for|退[款我]?|金[额額])[ :]*-?$/;
const REFUND_AFTER = /^ (?:back|refund)/;
const PRICE_BEFORE = /(?:\b(?:paid|costs?|spent|worth|charged)(?: me)?|花了|付了) ?\D{0,4}$/;
const UNIT_AFTER =
  /^ ?(?:%|(?:percent|items?|pieces?|units?|times|days?|weeks?|months?|years?|hours?|of (?:the|them|my) (?!order))\b|[个個件天次周月年日台])/;
/** Before any other word, a number with no currency counts something: "refund 2 shirts". */
const SUM_AFTER = /^ ?(?:$|\P{L}(?<! )|(?:of|from|for|on|to|is|back|refund\w*|please|then|instead|only)\b|[吧就给給])/u;
const SUBUNIT_AFTER = /^ ?(?:cents?\b|[kw]\b|[万萬千百角毛分]|[元块塊]\d)/;

interface Token {
  text: string;
  before: string;
  after: string;
}

type Role = 'named order' | 'likely order' | 'long number' | 'amount' | 'unreadable amount' | 'other';

function roleOf({ text, before, after }: Token, { askedFor }: Situation): Role {
  const isNumber = NUMBER.test(text);
  const isId = /^[a-z\d]{1,64}$/.test(text);
  const isMoney = CURRENCY_BEFORE.test(before) || CURRENCY_AFTER.test(after);
  if (OTHER_ID_BEFORE.test(before) || (!isMoney && isNumber && UNIT_AFTER.test(after))) return 'other';
  if (isNumber && SUBUNIT_AFTER.test(after)) return 'unreadable amount';
  if (isMoney && /^\d/.test(text)) {
    if (PRICE_BEFORE.test(before)) return 'other';
    return isNumber ? 'amount' : 'unreadable amount';
  }
  if (isId && (ORDER_BEFORE.test(before) || ORDER_AFTER.test(after))) return 'named order';
  if (isId && !isNumber) return /^[a-z].*\d{3}/.test(text) || askedFor === 'order' ? 'likely order' : 'other';
  if (!isNumber || PRICE_BEFORE.test(before)) return 'other';

  const isAskedBack = REFUND_BEFORE.test(before) || REFUND_AFTER.test(after) || MINUS_BEFORE.test(before);
  const isAnswer = askedFor === 'amount' || askedFor === 'confirmation';
  if (isId && text.length >= 5) return isAskedBack ? 'long number' : 'likely order';
  if ((isAskedBack || isAnswer || /\.\d\d$/.test(text)) && SUM_AFTER.test(after)) return 'amount';
  if (isId && askedFor === 'order') return 'likely order';
  return isAskedBack || (/[,:;] ?$/.test(before) && SUM_AFTER.test(after)) ? 'unreadable amount' : 'other';
}

function amountOf({ text, before, after }: Token): Amount {
  // The last separator is the decimal point, unless it is a comma before three digits: 1,234.50, 1.234,50, 1,234.
  const point = text.search(/(?:\.\d+|,\d{1,2})$/);
  const digits = point < 0 ? text : `${text.slice(0, point).replaceAll('.', '')}.${text.slice(point + 1)}`;
  const size = Number((/[$€£¥]\.$/.test(before) ? '.' : '') + digits.replaceAll(',', ''));
  const written = (CURRENCY_AFTER.exec(after) ?? CURRENCY_BEFORE.exec(before))?.[1] ?? '';
  const currency = Object.entries(CURRENCIES).find(([, names]) => new RegExp(`^(?:${names})$`).test(written));
  return { amount: MINUS_BEFORE.test(before) ? -size : size, currency: currency?.[0] ?? null };
}

/** Takes normalised, lower-case text. `ambiguous` says that there was more to read than one id and one amount. */
export function findMentions(
  message: string,
  situation: Situation,
): Amount & { orderId: string | null; ambiguous: boolean } {
  const text = message.replace(GLUED_CUE, '$& ').replace(GLUED_CURRENCY, ' ');
  const tokens = [...text.matchAll(TOKEN)]
    .filter(([word]) => /\d/.test(word))
    .map(({ 0: word, index }) => {
      const end = index + word.length;
      const token = {
        text: word,
        before: text.slice(Math.max(0, index - REACH), index),
        after: text.slice(end, end + REACH),
      };
      return { ...token, role: word.length > 64 ? 'other' : roleOf(token, situation) };
    });
  const having = (...roles: Role[]): Token[] => roles.flatMap((wanted) => tokens.filter(({ role }) => role === wanted));

  // "Refund 10086" names an order, but "refund 10086 of order W1" names an amount.
  const hasOrder = having('named order', 'likely order').length > 0;
  const orders = hasOrder ? having('named order', 'likely order') : having('long number');
  const amounts = hasOrder ? having('amount', 'long number') : having('amount');
  const differ = (found: Token[]): boolean => found.some((token) => token.text !== found[0]?.text);
  return {
    orderId: orders[0]?.text.toUpperCase() ?? null,
    ...(amounts[0] ? amountOf(amounts[0]) : { amount: null, currency: null }),
    ambiguous: differ(orders) || differ(amounts) || having('unreadable amount').length > 0,
  };
}
