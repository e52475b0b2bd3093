// A message may speak of several orders. Each wish then belongs to the order in its own clause, or else to the last
// one named before it.
import { match } from './match.ts';
import { findMentions } from './mentions.ts';
import type { Intent, Reading, Situation } from './reading.ts';

const CLAUSE_END = /[;!?。]|[.,](?!\d)|(?<!\d)[.,]| (?:and|but|also|then) |但是|不[过過]|然[后後]|[顺順]便/;
/** The most consequential first. */
const WISHES: readonly Intent[] = ['apply_refund', 'exchange', 'cancel_refund', 'report_defect'];
/** Keeps the work bounded. A longer message is still confirmed, by the rules for the whole of it. */
const MAX_CLAUSES = 200;

interface Orders {
  wish: Pick<Reading, 'orderId' | 'amount' | 'currency'> | undefined;
  statusOrderId: string | null;
}

/** Takes normalised text. Null unless it names several orders, or points to "the other one". */
export function sortOutOrders(text: string, situation: Situation): Orders | null {
  const clauses = text
    .split(CLAUSE_END, MAX_CLAUSES)
    .map((clause) => ({ ...findMentions(clause.trim(), situation), ...match(clause, situation) }));
  const named = new Set(clauses.flatMap(({ orderId }) => orderId ?? []));
  if (named.size < 2 && !clauses.some((clause) => clause.shows('otherOrder'))) return null;

  function mentionsFor(intent: Intent): Orders['wish'] {
    const at = clauses.findIndex(({ intents }) => intents.has(intent));
    const clause = clauses[at];
    if (!clause) return undefined;
    const pointing = clauses.filter((each) => each.orderId !== null || each.shows('otherOrder'));
    const nearest = pointing.findLast((each) => clauses.indexOf(each) <= at) ?? pointing[0];
    return { orderId: nearest?.orderId ?? null, amount: clause.amount, currency: clause.currency };
  }
  const status = mentionsFor('query_order');
  return { wish: WISHES.map(mentionsFor).find(Boolean) ?? status, statusOrderId: status?.orderId ?? null };
}
