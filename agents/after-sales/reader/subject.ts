// Which order and which sum a message is about. Where it speaks of several orders, each wish belongs to the order in its
// own clause, or else to the last one named before it.
import { type Match, match } from './match.ts';
import type { Mention, OrderMention, SumMention } from './mentions.ts';
import type { Intent, Situation } from './reading.ts';

const CLAUSE_END = /[;!?。]|[.,](?!\d)|(?<!\d)[.,]| (?:and|but|also|then) |但是|不[过過]|然[后後]|[顺順]便|$/gi;
const LIST_JOINER = /^(?:[ ,&+#、和与與及跟]|and|also|order|[订訂][单單])*$/i;
/** The most consequential first. */
const WISHES: readonly Intent[] = ['apply_refund', 'exchange', 'cancel_refund', 'report_defect', 'query_order'];
/** Keeps the work bounded. What lies beyond is confirmed. */
const MAX_CLAUSES = 200;

export interface Subject {
  order: OrderMention | undefined;
  sum: SumMention | undefined;
  /** The order whose status is asked, where the message names several. */
  statusOrder: OrderMention | undefined;
  /** Two orders stand side by side, as in "#1 and #2". */
  listsOrders: boolean;
  /** There was more to read than one order and one sum, or one of them is a guess. */
  isUnsure: boolean;
  /** The sum stands apart from the wish, as in "I had a $5 coupon. Please refund the order". */
  isSumAside: boolean;
}

interface Clause extends Match {
  order: OrderMention | undefined;
  sums: SumMention[];
}

/** Takes masked text. */
export function subjectOf(text: string, mentions: Mention[], situation: Situation): Subject {
  const orders = mentions.filter((mention) => mention.role === 'order');
  const sums = mentions.filter((mention) => mention.role === 'sum');
  const clauses = clausesOf(text, orders, sums, situation);
  const isSeveral =
    new Set(orders.map(({ orderIds }) => String(orderIds))).size > 1 ||
    clauses.some((each) => each.shows('otherOrder'));
  const isUnsure =
    isSeveral ||
    orders.some(({ isSure, isNamed }) => !isSure || !isNamed) ||
    sums.some(({ isSure }) => !isSure) ||
    sums.length > 1 ||
    // With no order named, even what looks like a date may be one.
    mentions.some(({ role }) => role === 'unread' || (role === 'aside' && orders.length === 0));
  const isSumAside =
    sums.length > 0 &&
    !clauses.some((clause) => clause.sums.length > 0 && (clause.intents.has('apply_refund') || clause.saysNoMore));

  const listsOrders = orders.some((order, at) => {
    const next = orders[at + 1];
    return next !== undefined && isSeveral && LIST_JOINER.test(text.slice(order.end, next.start));
  });

  const whole = { order: likeliest(orders), sum: sums[0], statusOrder: undefined, listsOrders, isUnsure, isSumAside };
  if (!isSeveral) return whole;
  const wish = WISHES.map((intent) => subjectFor(intent, clauses)).find(Boolean);
  return { ...whole, ...wish, statusOrder: subjectFor('query_order', clauses)?.order };
}

const likeliest = (orders: OrderMention[]): OrderMention | undefined =>
  orders.find(({ isNamed }) => isNamed) ?? orders[0];

function clausesOf(text: string, orders: OrderMention[], sums: SumMention[], situation: Situation): Clause[] {
  const ends = [...text.matchAll(CLAUSE_END)].slice(0, MAX_CLAUSES);
  return ends.map(({ index: end }, at) => {
    const last = ends[at - 1];
    const start = last ? last.index + last[0].length : 0;
    const isWithin = (mention: Mention): boolean => mention.start >= start && mention.start < end;
    const found = match(text.slice(start, end), situation);
    return { ...found, order: likeliest(orders.filter(isWithin)), sums: sums.filter(isWithin) };
  });
}

function subjectFor(intent: Intent, clauses: Clause[]): Pick<Subject, 'order' | 'sum'> | undefined {
  const at = clauses.findIndex(({ intents }) => intents.has(intent));
  if (at < 0) return undefined;
  const points = (clause: Clause): boolean => clause.order !== undefined || clause.shows('otherOrder');
  const nearest = clauses.slice(0, at + 1).findLast(points) ?? clauses.find(points);
  return { order: nearest?.order, sum: clauses[at]?.sums[0] };
}
