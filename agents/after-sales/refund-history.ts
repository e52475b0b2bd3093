// What became of a customer's refunds, read from their `refund` runs, whichever conversation or job started them.
import type { Context, RunSummary } from 'holdpoint';
import type { RefundStatus } from './refund-status.ts';
import { Obstacle } from './rules.ts';
import { type Order, RefundRequest } from './shop/shop.ts';
import { type Payment, paymentOf } from './tools.ts';

export type RefundCase = RefundStatus & { runId: string; orderId: string };

/** `asked` is the amount requested, or null for all that was left to refund. */
export type RequestedRefund = RefundCase & { asked: number | null };

/** The most that `listRuns` gives. */
const HISTORY_LIMIT = 200;

/** Newest first. */
export async function refundHistory(ctx: Context): Promise<RequestedRefund[]> {
  const runs = await ctx.listRuns({ agent: 'refund', limit: HISTORY_LIMIT });
  return runs.flatMap((run) => {
    const { orderId, amount } = run.input;
    const asked = typeof amount === 'number' ? amount : null;
    return typeof orderId === 'string' ? [{ ...statusOfRun(run), runId: run.id, orderId, asked }] : [];
  });
}

export const isOpen = ({ stage }: RefundStatus): boolean => stage === 'awaiting_approval' || stage === 'paying';

export const sameId = (one: string, other: string | null): boolean => one.toUpperCase() === other?.toUpperCase();

export function statusOfPayment({ status, amount, currency }: Payment): RefundStatus {
  if (status === 'failed') return { stage: 'refused', obstacle: 'SHOP_REFUSED' };
  return { stage: status === 'pending' ? 'refund_pending' : 'refunded', paid: { amount, currency } };
}

/** A shop may be slow to count a refund. One that we know we paid is never offered again. */
export function withKnownRefunds<Known extends Pick<Order, 'id' | 'refunded'>>(
  order: Known,
  history: RefundCase[],
): Known {
  const paid = history.reduce(
    (sum, each) => sum + ('paid' in each && sameId(each.orderId, order.id) ? each.paid.amount : 0),
    0,
  );
  return { ...order, refunded: Math.max(order.refunded, paid) };
}

/** What the order's other requests may yet pay. A failed run counts, since it can be retried with its approval. */
export function requestedOf({ id, total }: Pick<Order, 'id' | 'total'>, others: RequestedRefund[]): number {
  return others
    .filter((other) => sameId(other.orderId, id) && (isOpen(other) || other.stage === 'failed'))
    .reduce((sum, { asked }) => sum + (asked ?? total), 0);
}

function statusOfRun({ status, output, effects }: RunSummary): RefundStatus {
  // The payment's own record comes first, because a run that was cancelled or failed may still have paid.
  const payment = effects.find(({ tool }) => tool === 'issue_refund');
  if (payment?.status === 'succeeded')
    return statusOfPayment(paymentOf(payment.result, RefundRequest.parse(payment.args)));
  if (payment?.status === 'started' || payment?.status === 'unknown') return { stage: 'paying' };

  if (status === 'cancelled') return { stage: 'withdrawn' };
  if (output.outcome === 'refused') return { stage: 'refused', obstacle: Obstacle.parse(output.obstacle) };
  if (output.outcome === 'rejected' || output.outcome === 'handed_off') return { stage: output.outcome };
  return { stage: status === 'failed' ? 'failed' : 'awaiting_approval' };
}
