// What became of a customer's refunds, read from their `refund` runs, whichever conversation, job or fork started them.
import { type Context, type RunSummary, ToolError } from 'holdpoint';
import { askShop } from './follow-payment.ts';
import { Payment, paymentOf, statusOfPayment } from './payment.ts';
import type { RefundStatus } from './refund-status.ts';
import { Obstacle } from './rules.ts';
import { type Order, RefundRequest } from './shop/shop.ts';
import type { ShopTools } from './tools.ts';

export type RefundCase = RefundStatus & {
  runId: string;
  orderId: string;
  /** What the customer calls the order. */
  orderName: string;
  /** The amount requested, or null for all that was left to refund. */
  asked: number | null;
  payment: Payment | null;
  goodsReturned: boolean;
};

/** The most that `listRuns` gives. */
const HISTORY_LIMIT = 200;

/** Newest first. */
export async function refundHistory(ctx: Context): Promise<RefundCase[]> {
  return (await ctx.listRuns({ agent: 'refund', limit: HISTORY_LIMIT })).flatMap((run) => caseOf(run) ?? []);
}

const textIn = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Undefined for a run that stands for no refund of its own, such as a fork from after the payment. */
export function caseOf(run: RunSummary): RefundCase | undefined {
  const { id: runId, input, output } = run;
  const effect = run.effects.find(({ tool }) => tool === 'issue_refund');
  const sent = effect && RefundRequest.parse(effect.args);
  // A fork's input is only what staff changed, and a queued run has no output yet.
  const orderId = sent?.orderId ?? textIn(output.orderId ?? input.orderId);
  if (!orderId || (!effect && output.payment)) return undefined;

  // The payment's own record comes first, because a run that was cancelled or failed may still have paid.
  const first = sent && effect.status === 'succeeded' ? paymentOf(effect.result, sent) : null;
  const payment = first && lessWhatFailed(Payment.safeParse(output.payment).data ?? first, effect?.paid);
  const isPaying = effect?.status === 'started' || effect?.status === 'unknown';
  return {
    ...(payment ? statusOfPayment(payment) : isPaying ? { stage: 'paying' } : statusOfUnpaid(run)),
    runId,
    orderId,
    orderName: textIn(output.orderNumber ?? input.orderNumber) || orderId,
    asked: typeof input.amount === 'number' ? input.amount : null,
    payment,
    goodsReturned: output.goodsReturned === true,
  };
}

/** The ledger hears of a failure that comes after the run has ended. */
function lessWhatFailed(payment: Payment, paid = payment.amount): Payment {
  return paid < payment.amount ? { ...payment, status: 'failed', partPaid: paid || undefined } : payment;
}

function statusOfUnpaid({ status, output, waitingFor }: RunSummary): RefundStatus {
  if (output.outcome === 'refused') return { stage: 'refused', obstacle: Obstacle.parse(output.obstacle) };
  if (output.outcome === 'rejected') return { stage: 'rejected', comment: textIn(output.rejection) ?? null };
  if (output.outcome === 'handed_off') return { stage: 'handed_off' };
  if (status === 'cancelled' || status === 'failed') return { stage: status };
  return { stage: waitingFor.includes('event') ? 'awaiting_return' : 'awaiting_approval' };
}

export const isOpen = ({ stage }: RefundStatus): boolean =>
  stage === 'awaiting_return' || stage === 'awaiting_approval' || stage === 'paying';

/** The same refund as the shop now has it, since one can fail after its run has ended. If the shop cannot say, our record stands. */
export async function rechecked(refund: RefundCase, tools: ShopTools, ctx: Context): Promise<RefundCase> {
  const { payment, runId, orderId, orderName, asked, goodsReturned } = refund;
  if (!payment?.id || payment.status === 'failed') return refund;
  const found = await askShop({ runId, payment }, tools, ctx).catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
  });
  const now = found ?? payment;
  return { ...statusOfPayment(now), runId, orderId, orderName, asked, goodsReturned, payment: now };
}

export function paidOf(orderId: string, history: RefundCase[]): number {
  return history.reduce((sum, each) => sum + ('paid' in each && each.orderId === orderId ? each.paid.amount : 0), 0);
}

/**
 * The order, and its own refunds. A shop may be slow to count one. One that we paid is never offered again, unless the shop
 * says that it failed.
 */
export async function withKnownRefunds(
  order: Order,
  all: RefundCase[],
  tools: ShopTools,
  ctx: Context,
): Promise<{ order: Order; history: RefundCase[] }> {
  const own = all.filter(({ orderId }) => orderId === order.id);
  if (paidOf(order.id, own) <= order.refunded) return { order, history: own };
  const history = await Promise.all(own.map((refund) => rechecked(refund, tools, ctx)));
  return { order: { ...order, refunded: Math.max(order.refunded, paidOf(order.id, history)) }, history };
}

/** What the order's other requests may yet pay. A failed run counts, since it can be retried with its approval. */
export function requestedOf({ id, total }: Pick<Order, 'id' | 'total'>, others: RefundCase[]): number {
  return others
    .filter((other) => other.orderId === id && (isOpen(other) || other.stage === 'failed'))
    .reduce((sum, { asked }) => sum + (asked ?? total), 0);
}
