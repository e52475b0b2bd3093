import { englishWords, match } from './match.ts';
import { findMentions, masked, type OrderMention } from './mentions.ts';
import { orderAtPlace, ordersWithItemIn } from './order-hints.ts';
import { type Cues, Intent, type Reading, type Situation } from './reading.ts';
import { subjectOf } from './subject.ts';
import { namesCurrency } from './sums.ts';
import { clean } from './tokens.ts';

/** Reads English and Chinese with no model. */
export function readByRules(message: string, situation: Situation = {}): Reading & Cues {
  const cleaned = clean(message);
  const chosenId = orderAtPlace(cleaned, situation.offeredIds ?? []);
  // A place says nothing more, though "third" could be a part and "1st" an id.
  if (chosenId) return { ...readByRules(''), orderId: chosenId, inferred: true };
  const mentions = findMentions(cleaned, situation);
  const text = masked(cleaned, mentions);
  const found = match(text, situation);
  const { order, sum, statusOrder, listsOrders, isSumAside, ...subject } = subjectOf(text, mentions, situation);

  const intents = Intent.options.filter((intent) => found.intents.has(intent));
  const namesPart = text.includes('%') || namesCurrency(text) || found.shows(sum ? 'arithmetic' : 'part');
  const isUnsure = subject.isUnsure || namesPart;
  const meansOtherOrder = found.shows('otherOrder') || namesItemOfOther(cleaned, situation, intents);
  // The words that the rules cannot account for may name another order than the one in hand.
  const mayMeanOther = !order && Boolean(situation.orderId) && !found.saysNoMore && intents.some(isRemedy);
  const answer = found.answer ?? ownAnswer(cleaned, situation);
  const courtesy = (['farewell', 'thanks', 'approval'] as const).find((sign) => found.shows(sign));
  return {
    intents: intents.length > 0 ? intents : ['unknown'],
    orderId: sureId(order),
    amount: sum?.amount ?? null,
    currency: sum?.currency ?? null,
    answer: answer === 'yes' && isUnsure ? null : answer,
    inferred: isUnsure || isSumAside || mayMeanOther || found.inferred,
    language: languageOf(text),

    words: text,
    separator: sum?.separator ?? null,
    candidateIds: order && !order.isSure ? order.orderIds : [],
    statusOrderId: sureId(statusOrder),
    listsOrders,
    meansOtherOrder,
    isUnsure,
    hasUnreadSum: !sum && (namesPart || mentions.some(({ role }) => role === 'unread')),
    isPlain: found.isPlain,
    courtesy: found.saysNoMore && courtesy ? courtesy : null,
    acknowledges: found.shows('approval') && found.shows('thanks'),
    retracts: found.shows('retraction'),
  };
}

const isRemedy = (intent: Intent): boolean => intent === 'apply_refund' || intent === 'exchange';
const sureId = (order: OrderMention | undefined): string | null => (order?.isSure && order.orderIds[0]) || null;

function namesItemOfOther(text: string, { orders = [], orderId }: Situation, intents: Intent[]): boolean {
  const having = intents.length > 0 ? ordersWithItemIn(text, orders) : [];
  return having.length > 0 && having.every(({ id }) => id !== orderId);
}

/** A yes or a no in a language that the shop has added. */
function ownAnswer(text: string, { answers }: Situation): Reading['answer'] {
  const lettersOf = (words: string): string =>
    clean(words)
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\d]/gu, '');
  const said = lettersOf(text);
  return (
    (['yes', 'no'] as const).find((answer) => said && answers?.[answer].some((word) => lettersOf(word) === said)) ??
    null
  );
}

function languageOf(text: string): Reading['language'] {
  const characters = text.match(/\p{Script=Han}/gu)?.length ?? 0;
  // People write "ok" and "USD" in any language.
  const latin = englishWords(text).match(/\b(?!(?:ok|usd|cny|rmb)\b)[a-z]{2,}/g)?.length ?? 0;
  if (characters + latin === 0) return null;
  return characters >= latin ? 'zh' : 'en';
}
