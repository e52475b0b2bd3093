// Gives every number and every id in a message one role, by the customer's real orders and by the words on either side.
// Nothing is passed over: what fits no role is `unread`, and makes the agent ask before it acts.
import { toSmallestUnit } from '../money.ts';
import { findOrderNames, type NameFound } from './order-names.ts';
import type { Situation } from './reading.ts';
import { CurrencyMarks, REACH, readSum, type Sum, type WrittenSum } from './sums.ts';
import { type Span, type Token, tokensOf } from './tokens.ts';

export interface OrderMention extends Span {
  role: 'order';
  /** Real ids, or else the customer's own spelling of an order that is not among theirs. */
  orderIds: string[];
  /** False where the customer must be asked which of `orderIds` is meant, even if there is one. */
  isSure: boolean;
  /** It is one of the customer's orders, or is called an order. Otherwise it only looks like an id. */
  isNamed: boolean;
}

export interface SumMention extends Span, Sum {
  role: 'sum';
  isSure: boolean;
}

/** An `aside` is a date, a phone number or the like. */
export type Mention = OrderMention | SumMention | (Span & { role: 'aside' | 'unread' });

/** A number with no currency, whose role turns on whether the message names an order elsewhere. */
interface BareNumber extends Span {
  role: 'bare';
  beside: Mention;
  alone: Mention;
}

const ORDER_BEFORE =
  /(?:# ?|(?<!to )\b(?:order|purchase)(?: (?:number|n[or]\.?|id))?(?: is)?[ :]*|(?:[订訂][单單]|[单單][号號])[ :是为為]*)$/i;
const ORDER_AFTER = /^ ?(?:[号號]|[这這那][个個笔筆]?)(?:[订訂]?[单單])/;
const OTHER_ID_BEFORE =
  /(?:invoice|bill|ticket|phone|zip|size|pin ?code|[电電][话話]|手[机機][号號]?)(?: number| is)*[ :#是]*$/i;
const REFUND_BEFORE =
  /(?:\b(?:refund|reimburse)\w*(?: me| of| only| just)*|\b(?:only|just|amount(?: is| of)?|make it)|\d for|退[款我]?|金[额額])[ :]*-?$/i;
const REFUND_AFTER = /^ (?:back|refund)/i;
const PRICE_BEFORE = /(?:\b(?:paid|costs?|spent|worth|charged)(?: me)?|花了|付了) ?$/i;
const TIME_AFTER =
  /^ ?(?:(?:times|days?|weeks?|months?|years?|hours?|[ap]m|st|nd|rd|th)\b|[天次周月年日]|[个個](?:月|星期|小[时時]))/i;
const DATE_OR_TIME = /^(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2}|\d\d?:\d\d(?:[ap]m)?)$/i;
/** Before any other word, a number with no currency counts something: "refund 2 shirts". */
const SUM_AFTER =
  /^ ?(?:$|[^\p{L}% ]|(?:of(?! (?:the|them|my) (?!order))|from|for|on|to|is|back|refund\w*|please|then|instead|only)\b|[吧就给給])/iu;
/** A number with at most a word stuck to either end, as in "Rs.100" and "20usd". */
const AFFIXED_NUMBER = /^(\p{L}+[./]?)?(\d(?:[\d.,']*\d)?)\p{L}*$/u;
/** From this many digits, a number is more likely an id than a sum or a count. */
const ID_DIGITS = 4;
const LONGEST_ID = 128;

/** Takes text that `clean` has been over. */
export function findMentions(text: string, situation: Situation): Mention[] {
  const tokens = tokensOf(text);
  const names = findOrderNames(text, tokens, situation);
  const marks = new CurrencyMarks(situation.orders?.map(({ currency }) => currency) ?? []);
  const found: (Mention | BareNumber)[] = [];
  for (const token of tokens) {
    const from = found.at(-1)?.end ?? 0;
    const mention = token.start >= from && mentionAt(token, { text, from, names, marks, situation });
    if (mention) found.push(mention);
  }
  const namesOrder = found.some((mention) => mention.role === 'order' && mention.isNamed);
  return found.map((mention) => (mention.role !== 'bare' ? mention : namesOrder ? mention.beside : mention.alone));
}

interface Scan {
  text: string;
  /** Where the last mention ended. */
  from: number;
  names: Map<number, NameFound>;
  marks: CurrencyMarks;
  situation: Situation;
}

const textBefore = ({ start }: Span, { text }: Scan): string => text.slice(Math.max(0, start - REACH), start);
const textAfter = ({ end }: Span, { text }: Scan): string => text.slice(end, end + REACH);
const other = (role: 'aside' | 'unread', { start, end }: Span): Mention => ({ role, start, end });
const realOrder = (name: NameFound): OrderMention => ({ ...name, role: 'order', isNamed: true });

function unknownOrder({ text, start, end }: Token, isNamed: boolean): OrderMention {
  // People type ids in lower case, and shops keep them in capitals.
  const id = /\p{Lu}/u.test(text) ? text : text.toUpperCase();
  return { role: 'order', start, end, orderIds: [id.slice(0, LONGEST_ID)], isSure: true, isNamed };
}

function mentionAt(token: Token, scan: Scan): Mention | BareNumber | undefined {
  const { text, names, situation } = scan;
  const name = names.get(token.start);
  const hasDigit = /\d/.test(token.text);
  if (!name && !hasDigit && !/[-_]/.test(token.text) && text[token.start - 1] !== '#') return undefined;

  const before = textBefore(token, scan);
  const isOtherId = OTHER_ID_BEFORE.test(before);
  const isCalledOrder = !isOtherId && (ORDER_BEFORE.test(before) || ORDER_AFTER.test(textAfter(token, scan)));
  const isAnswer = situation.askedFor === 'order';
  const typed = name ? text.slice(name.start, name.end) : token.text;
  if (name && !/^[\d.,' ]+$/.test(typed)) {
    // An id may be a word as common as "please".
    const isWord = /^\p{L}+$/u.test(typed) && !isCalledOrder && !isAnswer;
    return isWord && typed.length < ID_DIGITS ? undefined : realOrder({ ...name, isSure: name.isSure && !isWord });
  }
  if (name && isCalledOrder) return realOrder(name);
  if (!hasDigit) return isCalledOrder ? unknownOrder(token, true) : undefined;

  const written = sumAt(token, scan, isCalledOrder);
  const isOnlySum = written?.hasCurrency && /^\d/.test(token.text) && !written.isGuess && !before.endsWith('#');
  if (isCalledOrder && !isOnlySum) return unknownOrder(token, true);
  if (written?.hasCurrency) return moneyMention(written, scan, isCalledOrder);
  if (isOtherId && !name) return other('aside', token);
  if (
    TIME_AFTER.test(text.slice(written?.end ?? token.end, token.end + REACH)) &&
    !/^\D/.test(token.text) &&
    token.text.length < 6
  )
    return other('aside', token);
  if (written && /^[\d.,']+$/.test(token.text) && !DATE_OR_TIME.test(token.text))
    return bareNumber(token, written, scan);

  if (DATE_OR_TIME.test(token.text) && !isAnswer) return other('aside', token);
  const isIdLike = token.text.replace(/\D/g, '').length >= 3 || /[-_/]/.test(token.text);
  if (scan.marks.before(before) && /^\d/.test(token.text)) return other('unread', token);
  if (isIdLike || isAnswer) return unknownOrder(token, false);
  // "x2" multiplies a sum.
  return other(/^x?\d/i.test(token.text) || REFUND_BEFORE.test(before) ? 'unread' : 'aside', token);
}

/** Undefined unless the token is a number, bare or with its currency stuck to it. */
function sumAt(token: Token, { text, from, names, marks }: Scan, isCalledOrder: boolean): WrittenSum | undefined {
  const [, prefix = '', digits] = (token.text.length <= REACH && AFFIXED_NUMBER.exec(token.text)) || [];
  if (!digits) return undefined;
  const start = token.start + prefix.length;
  const end = start + digits.length;
  // "1 200 €" goes on past its spaces, but "order 1 200 €" does not.
  const mayGoOn = /^\d{1,3}$/.test(digits) && !isCalledOrder;
  const groups = (mayGoOn && /^(?: \d{3}(?!\d))+(?:[.,]\d+)?/.exec(text.slice(end, end + REACH))?.[0]) || '';
  const written = readSum(text, { start, end: end + groups.length }, from, marks);
  if (written.start > token.start) return undefined;
  if (written.end < token.end) return { ...written, sum: undefined, hasCurrency: false };

  // In "$20 101", either end may be an order's number, unless the currency is on that side.
  const startsWithName = written.start === start && names.has(start);
  const endsWithName = written.end === end + groups.length && names.has(written.end - 3);
  return { ...written, isGuess: written.isGuess || (groups !== '' && (startsWithName || endsWithName)) };
}

function moneyMention(written: WrittenSum, scan: Scan, isCalledOrder: boolean): Mention {
  const { sum, start, end, isGuess } = written;
  if (!sum) return other('unread', written);
  if (!PRICE_BEFORE.test(textBefore(written, scan)))
    return { ...sum, role: 'sum', start, end, isSure: !isGuess && !isCalledOrder };
  // "I paid $99" says nothing new, but "you charged me $10 too much" does.
  const isPrice = scan.situation.orders?.some(({ total, currency }) => toSmallestUnit(sum.amount, currency) === total);
  return other(isPrice ? 'aside' : 'unread', written);
}

function bareNumber(token: Token, written: WrittenSum, scan: Scan): Mention | BareNumber {
  const { askedFor, orderId, orders = [] } = scan.situation;
  const { sum, start, end, isGuess } = written;
  const [before, after] = [textBefore(written, scan), textAfter(written, scan)];
  const name = scan.names.get(token.start);
  const isWhole = /^\d+$/.test(scan.text.slice(start, end));
  const isLong = isWhole && token.text.length >= ID_DIGITS;
  const isAskedBack = REFUND_BEFORE.test(before) || REFUND_AFTER.test(after) || (sum?.amount ?? 0) < 0;
  const isAnswer = askedFor === 'amount' || askedFor === 'confirmation';
  const fitsSum =
    (isAskedBack || isAnswer || /[.,]\d\d$/.test(token.text)) && SUM_AFTER.test(after) && !PRICE_BEFORE.test(before);

  const asSum = (isSure: boolean): Mention =>
    sum && fitsSum ? { ...sum, role: 'sum', start, end, isSure: isSure && !isGuess } : other('unread', written);
  function alone(): Mention {
    if (askedFor === 'amount' && fitsSum) return asSum(!(name && isLong));
    const isOrder = isLong || askedFor === 'order';
    if (name && (isOrder || !(fitsSum && orderId))) return realOrder({ ...name, isSure: name.isSure && isOrder });
    // "Refund 1005" may ask for a sum, or name an order that is not the customer's.
    const mayBeId =
      askedFor === 'order' || (isLong && !isAnswer && (token.text.length > ID_DIGITS || orders.length > 0));
    if (isWhole && mayBeId) return unknownOrder(token, false);
    return asSum(!name && !isLong && (isAnswer || !isWhole));
  }
  const isOfOrder = /^ (?:of|from) /i.test(after);
  const beside = name && !isOfOrder && isLong ? realOrder(name) : asSum(isOfOrder || !(name ?? isLong));
  return { role: 'bare', start, end, beside, alone: alone() };
}

/** The text with a run of zeros for each order and sum, so that the words in an id are not read as a wish. */
export function masked(text: string, mentions: Mention[]): string {
  const hidden = mentions.filter(({ role }) => role === 'order' || role === 'sum');
  const pieces = hidden.map(
    ({ start, end }, at) => text.slice(hidden[at - 1]?.end ?? 0, start) + '0'.repeat(end - start),
  );
  return pieces.join('') + text.slice(hidden.at(-1)?.end ?? 0);
}
