import type { Context } from 'holdpoint';
import { canMean, toSmallestUnit } from '../money.ts';
import type { Settings } from '../options.ts';
import { isOpen, rechecked, type RefundCase, refundHistory, withKnownRefunds } from '../refund-history.ts';
import type { RefundStatus } from '../refund-status.ts';
import { cancelUnwatched, startWatch } from '../refund-watch.ts';
import type { Replies } from '../replies/index.ts';
import { isWithinAllowance, obstacleToRefund, refundableAmount } from '../rules.ts';
import { nameOf, type Order } from '../shop/shop.ts';
import type { ShopTools } from '../tools.ts';
import { askWhichOrder, orderOf } from './orders.ts';
import { ask, done, moveOn, type Node, type Request, type State, type Update } from './state.ts';

const MAX_REFUNDS_TOLD = 5;

/** Starts a `refund` run and does not wait for it. This agent has no tool that pays. */
export const requestRefund =
  (tools: ShopTools, { returnDays, alwaysConfirm, allowance, repliesIn }: Settings): Node =>
  async (state, ctx) => {
    const say = repliesIn(state.language);
    const { order, history } = await withKnownRefunds(orderOf(state), await refundHistory(ctx), tools, ctx);
    const name = nameOf(order);
    const alreadyOpen = (runId: string, open: RefundStatus): Update =>
      requested(state, runId, say.refundStatus(name, open));

    const left = { amount: refundableAmount(order), currency: order.currency };
    const named = amountNamed(state.request, order);
    const { amount, hasUnreadSum, certainty, namesOrder } = state.request;
    const open = history.findLast(isOpen);
    if (open) {
      const asked = { ...left, amount: open.asked ?? left.amount };
      const isSameSum = named !== null && !hasUnreadSum && Math.min(named, left.amount) === asked.amount;
      if (isSameSum || open.stage === 'paying') return alreadyOpen(open.runId, open);
      const told = [say.refundStatus(name, open), say.sentence('openSum', { sum: asked })];
      if (amount === null || named === null) return requested(state, open.runId, ...told, say.sentence('nameOtherSum'));
      return {
        ...requested(state, open.runId, ...told, say.sentence('withdrawFirst')),
        tasks: ['withdraw_refund', ...state.tasks],
        request: { ...state.request, certainty: 'inferred' },
      };
    }

    const obstacle = await ctx.once(() => obstacleToRefund(order, returnDays));
    if (obstacle) {
      const refusal = say.refundStatus(name, { stage: 'refused', obstacle });
      return { ...done(state, refusal), outcome: 'refund_refused' };
    }

    if (named === null) {
      const request: Request = { ...state.request, amount: null, currency: null, certainty: 'inferred' };
      return {
        ...ask(state, { about: 'amount', text: say.sentence('askAmount', { order: name, sum: left }) }),
        request,
        partAskedOf: order.id,
      };
    }
    const sum = { ...left, amount: Math.min(named, left.amount) };

    const partAskedOf = amount !== null || hasUnreadSum ? order.id : state.partAskedOf;
    const confirm = (sentence: 'confirmRefund' | 'confirmFurtherRefund', needsYes: boolean): Update => ({
      ...ask(state, { about: 'confirmation', text: say.sentence(sentence, { order: name, sum }), needsYes }),
      partAskedOf,
    });
    const paid = history.flatMap((each) => ('paid' in each ? [each] : []));
    // A message may be sent twice. Where the sum differs and a person will see it, that person is check enough.
    const mayBeRepeat = paid.some(({ asked }) => asked === named) || isWithinAllowance(sum, allowance);
    if (paid.length > 0 && mayBeRepeat && certainty !== 'confirmed') {
      const soFar = paid.slice(0, MAX_REFUNDS_TOLD).map((each) => say.refundStatus(name, each));
      return { ...confirm('confirmFurtherRefund', true), sentences: [...state.sentences, ...soFar] };
    }
    // After "refund half", "I want a refund" does not ask for the whole.
    if (amount === null && partAskedOf === order.id && certainty !== 'confirmed') return confirm('confirmRefund', true);
    // Of an order that has had a refund, "refund it" may only be talk about that one.
    const mustConfirm = alwaysConfirm || (!namesOrder && history.length > 0);
    if (certainty === 'inferred' || (mustConfirm && certainty !== 'confirmed')) return confirm('confirmRefund', false);

    // Two conversations that get here together have seen the same history. So they pick the same thread, where one
    // run queues behind the other and can be taken back before it opens an approval.
    const threadKey = `${order.id} after ${history[0]?.runId ?? 'purchase'}`;
    const { language } = state;
    const reason = reasonFor(state, order);
    const known = { orderNumber: order.number ?? null, knownRefunded: order.refunded };
    const input = { orderId: order.id, amount: sum.amount, reason, language, ...known };
    const { id } = await ctx.startRun({ agent: 'refund', threadKey, input, metadata: { requestId: ctx.runId } });
    const ahead = await runAhead(ctx, id, threadKey);
    if (ahead && (await ctx.cancelRun(id)).stopped) return alreadyOpen(ahead, { stage: 'awaiting_approval' });

    await startWatch({ runId: id, threadId: ctx.threadId, language }, ctx);
    const capped = named > left.amount ? [say.sentence('capped', { sum: left })] : [];
    const promise = isWithinAllowance(sum, allowance) ? 'smallRefundRequested' : 'refundRequested';
    return { ...requested(state, id, ...capped, say.sentence(promise, { order: name, sum })), partAskedOf: null };
  };

function requested(state: State, refundRunId: string, ...sentences: string[]): Update {
  return { ...done(state, ...sentences), outcome: 'refund_requested', refundRunId, hasRequestedRefund: true };
}

/** The approver reads the customer's own words, and is warned of an exchange for the same order. */
function reasonFor({ request, tickets }: State, order: Order): string {
  const exchange = tickets[`exchange ${order.id}`];
  return exchange ? `(Exchange ticket ${exchange} was opened for this order.) ${request.words}` : request.words;
}

/** All that is left unless the customer named a sum. Null for one that is not positive, or in another currency. */
function amountNamed({ amount, currency }: Request, order: Order): number | null {
  if (amount === null) return refundableAmount(order);
  if (amount <= 0 || (currency && !canMean(currency, order.currency))) return null;
  return toSmallestUnit(amount, order.currency);
}

async function runAhead(ctx: Context, runId: string, threadKey: string): Promise<string | undefined> {
  const runs = await ctx.listRuns({ agent: 'refund', threadKey, live: true });
  const first = runs.findLast(({ waitingFor }) => !waitingFor.includes('thread')) ?? runs.at(-1);
  return first?.id === runId ? undefined : first?.id;
}

export const tellRefundStatus =
  (tools: ShopTools, { repliesIn }: Settings): Node =>
  async (state, ctx) => {
    const say = repliesIn(state.language);
    const meant = (await refundsMeant(state, ctx)).slice(0, MAX_REFUNDS_TOLD);
    const refunds = await Promise.all(meant.map((refund) => rechecked(refund, tools, ctx)));
    const told = refunds.map((refund) => say.refundStatus(refund.orderName, refund));
    return done(state, ...(told.length > 0 ? told : noRefund(state, say)));
  };

export const withdrawRefund =
  ({ repliesIn }: Settings): Node =>
  async (state, ctx) => {
    const say = repliesIn(state.language);
    const finish = (...sentences: string[]): Update => ({ ...done(state, ...sentences), ...moveOn(state) });
    const refunds = await refundsMeant(state, ctx);
    const open = refunds.filter(isOpen);
    const refund =
      state.orderId === null && open.length === 1 ? open[0] : open.find(({ orderId }) => orderId === state.orderId);
    if (!refund) {
      if (open.length > 0)
        return askWhichOrder(
          state,
          say,
          open.map(({ orderId, orderName }) => ({ id: orderId, label: orderName })),
        );
      return finish(...(refunds[0] ? [say.refundStatus(refunds[0].orderName, refunds[0])] : noRefund(state, say)));
    }

    const { orderId, orderName, runId, stage } = refund;
    const { certainty } = state.request;
    const others = open.filter((each) => each !== refund);
    if (certainty === 'inferred' || (others.length > 0 && certainty !== 'confirmed')) {
      const text = say.sentence('confirmWithdrawal', { order: orderName });
      return { ...ask(state, { about: 'confirmation', text }), orderId };
    }
    // A run that is paying is left alone, so that it still tells the customer how the payment ended.
    if (stage !== 'paying' && (await cancelUnwatched(runId, ctx))) {
      const stillOpen = others.slice(0, MAX_REFUNDS_TOLD).map((each) => say.refundStatus(each.orderName, each));
      const sentences = [say.sentence('refundWithdrawn', { order: orderName }), ...stillOpen];
      return { ...finish(...sentences), outcome: 'refund_withdrawn', refundRunId: runId, hasRequestedRefund: false };
    }
    const now = (await refundHistory(ctx)).find((each) => each.runId === runId) ?? refund;
    return finish(say.sentence('tooLateToWithdraw', { order: orderName }), say.refundStatus(orderName, now));
  };

/** Of the orders that the message may name, or else of all: each refund that paid, and the one that matters most now. */
async function refundsMeant({ request, orderId, candidateIds }: State, ctx: Context): Promise<RefundCase[]> {
  const isMeant = (id: string): boolean =>
    candidateIds.length > 0 ? candidateIds.includes(id) : !request.namesOrder || id === orderId;
  const rank = (refund: RefundCase): number => (isOpen(refund) ? 0 : refund.stage === 'cancelled' ? 2 : 1);
  return (await refundHistory(ctx))
    .filter((refund) => isMeant(refund.orderId))
    .toSorted((one, other) => rank(one) - rank(other))
    .filter(
      (refund, _index, all) => 'paid' in refund || all.find((each) => each.orderId === refund.orderId) === refund,
    );
}

function noRefund({ request, orderId, orderName, candidateIds, otherOrders }: State, say: Replies): string[] {
  const candidates = otherOrders?.filter(({ id }) => candidateIds.includes(id)).map(nameOf) ?? [];
  const names = request.namesOrder && orderId ? [orderName ?? orderId] : candidates;
  return names.length > 0
    ? names.map((order) => say.sentence('noRefundOfOrder', { order }))
    : [say.sentence('noRefund')];
}
