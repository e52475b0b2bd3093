// What a reading means for the conversation: its tasks, its order, and how sure the agent is of the request.
import { newText } from '../reader/read-message.ts';
import type { Cues, Intent, Reading } from '../reader/reading.ts';
import type { Replies } from '../replies/index.ts';
import { shorten } from '../shorten.ts';
import { NO_REQUEST, type Request, type State, type Task, type Update } from './state.ts';

/** Enough of the customer's words for an approver or a ticket. */
export const WORDS_LENGTH = 1000;

export function plan(state: State, reading: Reading & Cues, say: Replies): Update {
  const { question } = state;
  const asked = tasksFor(reading.intents);
  const namedId = reading.orderId ?? (reading.answer === 'yes' ? question?.suggestedOrderId : undefined);
  const orderId = namedId ?? (reading.meansOtherOrder || reading.candidateIds.length > 0 ? null : state.orderId);

  if (reading.intents.includes('transfer_human')) {
    return { orderId, trouble: { reason: 'ASKED_FOR_PERSON', detail: 'The customer asked for a person.' } };
  }
  const aside = offerWithdrawal(state, reading) ?? returnCourtesy(state, reading, say);
  if (aside) return aside;

  const onlySaysNo =
    reading.answer === 'no' && asked.length === 0 && !namedId && reading.amount === null && !reading.isUnsure;
  if (question && onlySaysNo) {
    if (!question.suggestedOrderId) return { tasks: [], sentences: [say.sentence('dropped')] };
    return {
      question: { about: 'order', text: say.askOrder([]) },
      questionsInARow: state.questionsInARow + 1,
    };
  }

  // "Actually, just $20", straight after a request.
  const correctsSum =
    state.outcome === 'refund_requested' &&
    !question &&
    asked.length === 0 &&
    reading.amount !== null &&
    orderId === state.orderId;
  const unasked: Task[] = question ? state.tasks : [correctsSum ? 'request_refund' : 'ask_wish'];
  const tasks = asked.length > 0 ? asked : unasked;
  // What was said about one order says nothing about another.
  const changesOrder = question?.about !== 'order' && state.orderId !== null && state.orderId !== orderId;
  const earlier = question && !changesOrder ? state.request : NO_REQUEST;
  const amount = reading.amount === null ? earlier : reading;
  const statusOrderId =
    tasks.includes('tell_order_status') && !tasks.includes('withdraw_refund') ? reading.statusOrderId : null;
  const request: Request = {
    words: shorten(`${earlier.words}\n${newText(state.messages)}`.trim(), WORDS_LENGTH),
    amount: amount.amount,
    currency: amount.currency,
    separator: amount.separator,
    hasUnreadSum: reading.amount === null && (reading.hasUnreadSum || earlier.hasUnreadSum),
    namesOrder: earlier.namesOrder || namedId !== undefined,
    nextOrderId: asked.every((task) => state.tasks.includes(task)) ? earlier.nextOrderId : null,
    defect: earlier.defect || reading.intents.includes('report_defect'),
    certainty: correctsSum ? 'inferred' : certaintyOf(state, reading, { asked, changesOrder }),
  };
  // A first clear wish is progress, so the questions that led up to it no longer count.
  const questionsInARow = question?.about === 'wish' && asked.length > 0 ? 0 : state.questionsInARow;
  if (statusOrderId && orderId && statusOrderId !== orderId) {
    return { orderId: statusOrderId, tasks, request: { ...request, nextOrderId: orderId }, questionsInARow };
  }
  const sentences = reading.listsOrders && asked.length > 0 ? [say.sentence('oneOrderAtATime')] : [];
  return { orderId, tasks, request, questionsInARow, sentences };
}

/** "Never mind" after a refund request. With another order named, a refund of that one is offered next. */
function offerWithdrawal(state: State, reading: Reading & Cues): Update | null {
  if (!reading.retracts || !state.hasRequestedRefund || awaitsAnswer(state)) return null;
  const justRequested = state.outcome === 'refund_requested';
  const nextOrderId = reading.orderId && reading.orderId !== state.orderId ? reading.orderId : null;
  const asked = tasksFor(reading.intents);
  const fits = nextOrderId ? justRequested && asked.every((task) => task === 'request_refund') : asked.length === 0;
  if (!fits) return null;

  const { amount, currency, separator } = reading;
  const words = shorten(newText(state.messages), WORDS_LENGTH);
  return {
    orderId: justRequested ? state.orderId : reading.orderId,
    tasks: nextOrderId || amount !== null ? ['withdraw_refund', 'request_refund'] : ['withdraw_refund'],
    request: { ...NO_REQUEST, words, amount, currency, separator, nextOrderId, certainty: 'inferred' },
    questionsInARow: 0,
  };
}

/** Politeness gets no question back. If it leaves one unanswered, the customer hears that the matter is dropped. */
function returnCourtesy(state: State, reading: Reading & Cues, say: Replies): Update | null {
  const { courtesy } = reading;
  if (!courtesy || reading.candidateIds.length > 0 || tasksFor(reading.intents).length > 0) return null;
  if (!awaitsAnswer(state))
    return { tasks: [], sentences: [say.sentence(courtesy)], orderId: reading.orderId ?? state.orderId };

  const answers = reading.answer !== null || reading.orderId !== null || reading.amount !== null;
  return answers || courtesy === 'approval'
    ? null
    : { tasks: [], sentences: [say.sentence('dropped'), say.sentence(courtesy)] };
}

export const awaitsAnswer = ({ question }: State): boolean => question !== null && question.about !== 'wish';

function tasksFor(intents: Intent[]): Task[] {
  const has = (intent: Intent): boolean => intents.includes(intent);
  const tasks: Task[] = [];
  if (has('cancel_refund')) tasks.push('withdraw_refund');
  if (has('refund_status')) tasks.push('tell_refund_status');
  if (has('refund_policy') || has('shop_policy')) tasks.push('tell_policy');
  if (has('query_order')) tasks.push('tell_order_status');
  // An order gets one remedy. With a wish for both, or a defect and no wish, the customer chooses.
  if (has('apply_refund') !== has('exchange')) tasks.push(has('exchange') ? 'request_exchange' : 'request_refund');
  else if (has('exchange') || has('report_defect')) tasks.push('offer_remedy');
  return tasks;
}

function certaintyOf(
  { question, tasks, request }: State,
  reading: Reading & Cues,
  { asked, changesOrder }: { asked: Task[]; changesOrder: boolean },
): Request['certainty'] {
  if (question?.about === 'confirmation' && !changesOrder && reading.amount === null) {
    const saysItAgain = !question.needsYes && asked.length > 0 && !reading.inferred && reading.answer !== 'no';
    const staysOnIt = asked.every((task) => tasks.includes(task));
    const saysYes = reading.answer === 'yes' && !(question.needsYes && reading.acknowledges);
    if (staysOnIt) return saysYes || saysItAgain ? 'confirmed' : 'inferred';
  }
  const mayWithdrawOther = reading.meansOtherOrder && !reading.orderId && asked.includes('withdraw_refund');
  if (reading.inferred || mayWithdrawOther) return 'inferred';
  if (!question || request.certainty !== 'inferred') return 'stated';
  // The guess may have been a sum, which neither an order nor a plain wish puts right.
  const isSumOpen = request.amount !== null || question.about === 'amount';
  const settlesIt = question.about !== 'order' && (reading.amount !== null || (asked.length > 0 && !isSumOpen));
  return settlesIt ? 'stated' : 'inferred';
}
