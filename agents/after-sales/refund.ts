// One refund, from the request to the customer hearing what became of it.
import {
  type Agent,
  type Context,
  defineAgent,
  END,
  START,
  StateGraph,
  type StateOf,
  ToolError,
  type UpdateOf,
  z,
} from 'holdpoint';
import { formatMoney } from './money.ts';
import type { Settings } from './options.ts';
import { Language } from './reader/reading.ts';
import { refundHistory, requestedOf, statusOfPayment, withKnownRefunds } from './refund-history.ts';
import type { RefundStatus } from './refund-status.ts';
import { Obstacle, obstacleToRefund, refundableAmount } from './rules.ts';
import { MISCONFIGURED } from './shop/faults.ts';
import { type Order, OrderId, RefundRequest } from './shop/shop.ts';
import { Payment, paymentOf, type ShopTools } from './tools.ts';

const fields = {
  orderId: OrderId,
  /** In the currency's smallest unit. The default is all that is still refundable. */
  amount: z.int().positive().nullable().default(null),
  reason: z.string().default(''),
  language: Language.default('en'),

  request: RefundRequest.nullable().default(null),
  /** What the order cost, and what had been refunded of it, when the request was assessed. */
  sums: z.object({ total: z.int(), refunded: z.int() }).nullable().default(null),
  /** About the order, for the approver. */
  facts: z.record(z.string(), z.string()).default({}),
  outcome: z.enum(['refunded', 'refund_pending', 'rejected', 'refused', 'handed_off']).nullable().default(null),
  payment: Payment.nullable().default(null),
  obstacle: Obstacle.nullable().default(null),
  /** What staff are told, when the case goes to them. */
  report: z.string().default(''),
};
type State = StateOf<typeof fields>;
type Update = UpdateOf<typeof fields>;

/** A caller may send several refunds to one thread, so each clears what the one before left in the state. */
const CLEARED_FIELDS: Update = {
  amount: null,
  reason: '',
  request: null,
  outcome: null,
  payment: null,
  obstacle: null,
};

/** Refusals that say nothing about the refund itself. */
const FOR_STAFF = ['APPROVAL_EXPIRED', MISCONFIGURED];

const refused = (obstacle: Obstacle): Update => ({ outcome: 'refused', obstacle });

export function refundAgent(tools: ShopTools, { returnDays, repliesIn }: Settings): Agent {
  const { getOrder, issueRefund, openTicket, approversFor } = tools;

  async function assess({ orderId, amount, reason }: State, ctx: Context): Promise<Update> {
    const found = await ctx.call(getOrder, { orderId });
    if (!found) return refused('NOT_FOUND');
    const order = withKnownRefunds(found, await refundHistory(ctx));
    const obstacle = await ctx.once(() => obstacleToRefund(order, returnDays));
    if (obstacle) return refused(obstacle);

    const left = refundableAmount(order);
    if (amount !== null && amount > left) return refused('TOO_MUCH');
    return {
      request: { orderId: order.id, amount: amount ?? left, currency: order.currency, reason },
      sums: { total: order.total, refunded: order.refunded },
      facts: factsOf(order),
    };
  }

  /** A refund needs as many people as all the order's refunds would together, so splitting it gains nothing. */
  async function termsFor(
    request: RefundRequest,
    { sums, facts }: State,
    ctx: Context,
  ): Promise<{ facts: State['facts']; minApprovers?: number | undefined }> {
    const others = (await refundHistory(ctx)).filter(({ runId }) => runId !== ctx.runId);
    const order = withKnownRefunds(
      { id: request.orderId, total: Number.MAX_SAFE_INTEGER, refunded: 0, ...sums },
      others,
    );
    const requested = Math.min(requestedOf(order, others), order.total - order.refunded);
    const together = Math.min(order.refunded + requested + request.amount, order.total);
    if (together <= request.amount) return { facts };
    const alsoRequested = requested > 0 && { 'Also requested': formatMoney({ ...request, amount: requested }) };
    return { facts: { ...facts, ...alsoRequested }, minApprovers: approversFor({ ...request, amount: together }) };
  }

  async function pay(state: State, ctx: Context): Promise<Update> {
    let sent = RefundRequest.parse(state.request);
    const terms = await termsFor(sent, state, ctx);
    try {
      // The run waits here for the approval. The call throws only when it is certain that nothing was paid.
      const result = await ctx.call(issueRefund, sent, { ...terms, onEdit: (edited) => (sent = edited) });
      const payment = paymentOf(result, sent);
      if (payment.status === 'failed') return refused('SHOP_REFUSED');
      return { outcome: payment.status === 'pending' ? 'refund_pending' : 'refunded', payment };
    } catch (error) {
      if (!(error instanceof ToolError) || error.transient || FOR_STAFF.includes(error.code)) throw error;
      if (error.code === 'APPROVAL_REJECTED') return { outcome: 'rejected' };
      return refused(Obstacle.safeParse(error.code).data ?? 'SHOP_REFUSED');
    }
  }

  async function handOff({ orderId }: State, ctx: Context): Promise<Update> {
    const report = `The refund of order ${orderId} was not paid. ${ctx.error?.message}`;
    await ctx.handOff({ reason: ctx.error?.code ?? 'REFUND_FAILED', summary: report });
    return { ...CLEARED_FIELDS, outcome: 'handed_off', report };
  }

  async function tellCustomer(state: State, ctx: Context): Promise<void> {
    const content = repliesIn(state.language).refundStatus(state.orderId, statusOfState(state));
    if (ctx.parent) await ctx.postMessage({ threadId: ctx.parent.threadId, content });
  }

  async function fileTicket({ orderId, report }: State, ctx: Context): Promise<void> {
    if (openTicket) await ctx.call(openTicket, { kind: 'handoff', orderId, summary: report });
  }

  const graph = new StateGraph(fields)
    .addNode('assess', async (state, ctx) => ({ ...CLEARED_FIELDS, ...(await assess(state, ctx)) }), {
      onError: 'hand_off',
    })
    .addNode('pay', pay, { onError: 'hand_off' })
    .addNode('hand_off', handOff)
    .addNode('tell_customer', tellCustomer)
    .addNode('file_ticket', fileTicket)
    .addEdge(START, 'assess')
    .addConditionalEdges('assess', ({ request }) => (request ? 'pay' : 'tell_customer'), ['pay', 'tell_customer'])
    .addEdge('pay', 'tell_customer')
    .addEdge('hand_off', 'tell_customer')
    // The ticket comes last, because it waits for as long as the shop is down.
    .addConditionalEdges('tell_customer', ({ outcome }) => (outcome === 'handed_off' ? 'file_ticket' : END), [
      'file_ticket',
      END,
    ])
    .addEdge('file_ticket', END)
    .compile();

  return defineAgent({
    name: 'refund',
    description: 'Checks one refund against the rules, waits for its approval, and pays it once.',
    graph,
    tools: [getOrder, issueRefund, openTicket].filter((tool) => tool !== undefined),
    requiresUser: true,
    input: ['orderId', 'amount', 'reason', 'language'],
    output: ['orderId', 'outcome', 'payment', 'obstacle'],
    whenHandedOff: { ...CLEARED_FIELDS, outcome: 'handed_off' },
  });
}

function statusOfState({ outcome, payment, obstacle }: State): RefundStatus {
  if (payment) return statusOfPayment(payment);
  if (obstacle) return { stage: 'refused', obstacle };
  return { stage: outcome === 'rejected' ? 'rejected' : 'handed_off' };
}

function factsOf({ status, deliveredAt, items, total, refunded, currency }: Order): Record<string, string> {
  return {
    Items: items.map(({ name }) => name).join(', '),
    Status: status,
    ...(deliveredAt && { Delivered: deliveredAt.slice(0, 10) }),
    Paid: formatMoney({ amount: total, currency }),
    'Refunded so far': formatMoney({ amount: refunded, currency }),
  };
}
