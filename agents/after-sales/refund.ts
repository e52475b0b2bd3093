// One refund, from the request to the customer hearing what became of it.
import {
  type Agent,
  type Context,
  defineAgent,
  END,
  perRun,
  START,
  StateGraph,
  type StateOf,
  ToolError,
  type UpdateOf,
  z,
} from 'holdpoint';
import { followPending, MOST_ASKS, type Trouble, troubleWith } from './follow-payment.ts';
import type { Settings } from './options.ts';
import { correctLedger, Payment, paymentOf, statusOfPayment } from './payment.ts';
import { Language } from './reader/reading.ts';
import { refundHistory, withKnownRefunds } from './refund-history.ts';
import { isPaidByFork, postNews } from './refund-news.ts';
import type { RefundStatus } from './refund-status.ts';
import { factsOf, termsFor } from './refund-terms.ts';
import { ensureWatch, startWatch } from './refund-watch.ts';
import { awaitGoods, lastParcel } from './returned-goods.ts';
import { DAY_MS, needsReturn, Obstacle, obstacleToRefund, refundableAmount } from './rules.ts';
import { MISCONFIGURED } from './shop/faults.ts';
import { nameOf, OrderId, RefundRequest } from './shop/shop.ts';
import type { ShopTools } from './tools.ts';

const Outcome = z.enum(['refunded', 'refund_pending', 'refund_failed', 'rejected', 'refused', 'handed_off']);

// A caller may send several refunds to one thread, so each run starts afresh.
const fields = {
  orderId: OrderId,
  /** What the customer knows the order by. The shop's answer replaces it. */
  orderNumber: perRun(z.string().nullable().default(null)),
  /** In the currency's smallest unit. The default is all that is still refundable. */
  amount: perRun(z.int().positive().nullable().default(null)),
  reason: perRun(z.string().default('')),
  language: Language.default('en'),
  /** What had been refunded of the order when the customer asked. If more has been since, no allowance pays. */
  knownRefunded: perRun(z.int().nonnegative().nullable().default(null)),

  request: perRun(RefundRequest.nullable().default(null)),
  /** What the order cost, and what had been refunded of it, when the request was assessed. */
  sums: perRun(z.object({ total: z.int(), refunded: z.int() }).nullable().default(null)),
  /** About the order, for the approver. */
  facts: perRun(z.record(z.string(), z.string()).default({})),
  /** Null where the goods need not come back. */
  goodsReturned: perRun(z.boolean().nullable().default(null)),
  /** Goods have come back for an earlier refund of the order. */
  isFurtherReturn: perRun(z.boolean().default(false)),
  outcome: perRun(Outcome.nullable().default(null)),
  payment: perRun(Payment.nullable().default(null)),
  /** How often the shop has been asked about a pending payment. Null once it is asked no more. */
  asks: perRun(z.int().nullable().default(0)),
  obstacle: perRun(Obstacle.nullable().default(null)),
  /** False in a run that asked for its approval without warning the approver. */
  quotesRejection: perRun(z.boolean().default(false)),
  /** Why an approver said no, for the customer. */
  rejection: perRun(z.string().nullable().default(null)),
  /** The last stage that was posted to the conversation, if the run has one. */
  told: perRun(z.string().nullable().default(null)),
  /** What staff are told, when the case goes to them. */
  report: perRun(z.string().default('')),
};
type State = StateOf<typeof fields>;
type Update = UpdateOf<typeof fields>;

const OUTCOMES = { succeeded: 'refunded', pending: 'refund_pending', failed: 'refund_failed' } as const;
/** Refusals that say nothing about the refund itself. */
const FOR_STAFF = ['APPROVAL_EXPIRED', MISCONFIGURED];
/** More than the nodes that run at most once. */
const OTHER_ROUNDS = 20;

const refused = (obstacle: Obstacle): Update => ({ outcome: 'refused', obstacle });
const orderNameOf = ({ orderId: id, orderNumber: number }: State): string => nameOf({ id, number });

export function refundAgent(tools: ShopTools, settings: Settings): Agent {
  const { getOrder, getRefund, issueRefund, openTicket, approversFor } = tools;
  const { shop, returnDays, returnFirst, allowance, repliesIn } = settings;

  async function assess({ orderId, amount, reason }: State, ctx: Context): Promise<Update> {
    const found = await ctx.call(getOrder, { orderId });
    if (!found) return refused('NOT_FOUND');
    const { order, history } = await withKnownRefunds(found, await refundHistory(ctx), tools, ctx);
    const names = { orderId: order.id, orderNumber: order.number ?? null };
    const left = refundableAmount(order);
    const obstacle = await ctx.once(() => obstacleToRefund(order, returnDays));
    if (obstacle || (amount ?? 0) > left) return { ...names, ...refused(obstacle ?? 'TOO_MUCH') };

    const request = { orderId: order.id, amount: amount ?? left, currency: order.currency, reason };
    const parcel = lastParcel(history);
    return {
      ...names,
      request,
      sums: { total: order.total, refunded: order.refunded },
      facts: factsOf(order),
      quotesRejection: true,
      goodsReturned: needsReturn(order, request.amount, returnFirst) ? parcel === 'unused' : null,
      isFurtherReturn: parcel === 'used',
    };
  }

  async function awaitReturn(state: State, ctx: Context): Promise<Update> {
    const { orderId, isFurtherReturn: onlyNew } = state;
    const [orderName, days] = [orderNameOf(state), returnFirst?.withinDays ?? returnDays];
    const goods = await awaitGoods({ orderId, orderName, onlyNew, timeoutMs: days * DAY_MS }, ctx);
    if (goods === 'back' || goods === 'unclear') return { goodsReturned: goods === 'back' };
    if (goods === 'not_back') return refused('NOT_RETURNED');
    // The parcel may lie in the warehouse, with nobody having said so.
    const summary = `The refund of order ${orderName} was not paid. Nobody recorded within ${days} days that the goods came back.`;
    return { ...refused('NOT_RETURNED'), ...(await tellStaff({ reason: 'NOT_RETURNED', summary }, ctx)) };
  }

  async function pay(state: State, ctx: Context): Promise<Update> {
    let sent = RefundRequest.parse(state.request);
    const isQuoted = state.quotesRejection && ctx.parent !== null;
    const facts = {
      ...state.facts,
      ...(state.goodsReturned && { Goods: 'Back with the shop' }),
      ...(isQuoted && { 'If you reject it': 'The customer is shown your reason' }),
    };
    const terms = await termsFor(sent, { ...state, facts }, { approversFor, allowance }, ctx);
    const watch = { runId: ctx.runId, threadId: ctx.parentThreadId, language: state.language };
    const isForkOfRequest = ctx.parent === null && watch.threadId !== null;
    if (isForkOfRequest) await startWatch(watch, ctx);
    try {
      // The run waits here for the approval. The call throws only when it is certain that nothing was paid.
      const result = await ctx.call(issueRefund, sent, { ...terms, onEdit: (edited) => (sent = edited) });
      const payment = paymentOf(result, sent);
      const trouble = troubleWith(payment, orderNameOf(state));
      if (trouble || payment.amount < sent.amount) await correctLedger(ctx.runId, payment, ctx);
      const mayFail = payment.status === 'pending' || (!trouble && Boolean(shop.refundsMayFailForMs));
      if (mayFail && !isForkOfRequest) await ensureWatch(watch, ctx);
      return { outcome: OUTCOMES[payment.status], payment, ...(trouble && (await tellStaff(trouble, ctx))) };
    } catch (error) {
      if (!(error instanceof ToolError) || error.transient || FOR_STAFF.includes(error.code)) throw error;
      if (error.code === 'APPROVAL_REJECTED')
        return { outcome: 'rejected', rejection: isQuoted ? commentIn(error) : null };
      const obstacle = Obstacle.safeParse(error.code).data ?? 'SHOP_REFUSED';
      if (obstacle !== 'SHOP_REFUSED') return refused(obstacle);
      // The shop owes this money, and asking again would only be refused again.
      const summary = `The refund of order ${orderNameOf(state)} could not be paid. ${error.code}: ${error.message}`;
      return { ...refused(obstacle), ...(await tellStaff({ reason: obstacle, summary }, ctx)) };
    }
  }

  async function follow(state: State, ctx: Context): Promise<Update> {
    const pending = { payment: Payment.parse(state.payment), asks: state.asks ?? 0, orderName: orderNameOf(state) };
    const { payment, asks, trouble } = await followPending({ ...pending, runId: ctx.runId }, tools, ctx);
    return { outcome: OUTCOMES[payment.status], payment, asks, ...(trouble && (await tellStaff(trouble, ctx))) };
  }

  async function handOff(state: State, ctx: Context): Promise<Update> {
    const summary = `The refund of order ${orderNameOf(state)} was not paid. ${ctx.error?.message}`;
    return {
      outcome: 'handed_off',
      ...(await tellStaff({ reason: ctx.error?.code ?? 'REFUND_FAILED', summary }, ctx)),
    };
  }

  async function tellCustomer(state: State, ctx: Context): Promise<Update> {
    const status = statusOf(state);
    const isReplaced = state.outcome !== null && !state.payment && (await isPaidByFork(ctx.runId, ctx));
    const content = repliesIn(state.language).refundStatus(orderNameOf(state), status);
    if (!isReplaced) await postNews(ctx.parentThreadId, content, ctx);
    return { told: status.stage };
  }

  async function fileTicket({ orderId, report }: State, ctx: Context): Promise<void> {
    if (openTicket) await ctx.call(openTicket, { kind: 'handoff', orderId, summary: report });
  }

  const payOrTell = (state: State): string =>
    state.outcome || state.goodsReturned === false ? 'tell_customer' : 'pay';
  const graph = new StateGraph(fields)
    .addNode('assess', assess, { onError: 'hand_off' })
    .addNode('await_return', awaitReturn)
    .addNode('pay', pay, { onError: 'hand_off' })
    .addNode('follow', follow)
    .addNode('hand_off', handOff)
    .addNode('tell_customer', tellCustomer)
    .addNode('file_ticket', fileTicket)
    .addEdge(START, 'assess')
    .addConditionalEdges('assess', payOrTell, ['pay', 'tell_customer'])
    .addConditionalEdges('await_return', afterWaiting, ['await_return', 'pay', 'tell_customer'])
    .addEdge('pay', 'tell_customer')
    .addEdge('hand_off', 'tell_customer')
    .addConditionalEdges('tell_customer', afterTelling, ['await_return', 'follow', 'file_ticket', END])
    .addConditionalEdges(
      'follow',
      (state) => (state.outcome === 'refund_pending' ? afterTelling(state) : 'tell_customer'),
      ['follow', 'tell_customer', 'file_ticket', END],
    )
    .addEdge('file_ticket', END)
    .compile();

  return defineAgent({
    name: 'refund',
    description:
      'Checks one refund against the rules, waits for its approval, pays it once, and follows it to its end.',
    graph,
    tools: [getOrder, getRefund, issueRefund, openTicket].filter((tool) => tool !== undefined),
    requiresUser: true,
    input: ['orderId', 'orderNumber', 'amount', 'reason', 'language', 'knownRefunded'],
    output: ['orderId', 'orderNumber', 'outcome', 'payment', 'obstacle', 'rejection', 'goodsReturned', 'told'],
    limits: { rounds: MOST_ASKS + OTHER_ROUNDS },
    whenHandedOff: { outcome: 'handed_off' },
  });
}

function afterWaiting({ outcome, goodsReturned }: State): string {
  if (outcome) return 'tell_customer';
  return goodsReturned ? 'pay' : 'await_return';
}

/** The ticket comes last, because it waits for as long as the shop is down. */
function afterTelling({ outcome, asks, report }: State): string {
  if (outcome === null) return 'await_return';
  if (outcome === 'refund_pending' && asks !== null) return 'follow';
  return report ? 'file_ticket' : END;
}

async function tellStaff(trouble: Trouble, ctx: Context): Promise<Update> {
  await ctx.handOff(trouble);
  return { report: trouble.summary };
}

/** A rejection's message ends with the approver's comment. */
const commentIn = ({ message }: ToolError): string | null => / Reason: (.+)/s.exec(message)?.[1]?.trim() || null;

function statusOf({ outcome, payment, obstacle, rejection }: State): RefundStatus {
  if (payment) return statusOfPayment(payment);
  if (obstacle) return { stage: 'refused', obstacle };
  if (outcome === null) return { stage: 'awaiting_return' };
  return outcome === 'rejected' ? { stage: outcome, comment: rejection } : { stage: 'handed_off' };
}
