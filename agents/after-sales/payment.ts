// What became of a refund that was sent to the shop.
import { type Context, HoldpointError, z } from 'holdpoint';
import type { Money } from './money.ts';
import type { RefundStatus } from './refund-status.ts';
import { Refund, RefundRequest } from './shop/shop.ts';

/** The shop's answer, with the sum that was sent, which an approver may have lowered. */
export const Payment = Refund.extend({
  /** Null where a person recorded the refund, and gave none. */
  id: z.string().nullable(),
  ...RefundRequest.pick({ amount: true, currency: true }).shape,
});
export type Payment = z.infer<typeof Payment>;

/** What an `issue_refund` that was carried out has paid, whatever its result leaves out. */
export function paymentOf(result: unknown, { amount, currency }: Money): Payment {
  return { id: null, status: 'succeeded', amount, currency, ...Payment.partial().safeParse(result).data };
}

export function statusOfPayment({ status, amount, currency, partPaid }: Payment): RefundStatus {
  if (status !== 'failed')
    return { stage: status === 'pending' ? 'refund_pending' : 'refunded', paid: { amount, currency } };
  return partPaid ? { stage: 'partly_refunded', paid: { amount: partPaid, currency } } : { stage: 'refund_failed' };
}

/** The run is erased, lies outside this fork, or sent less than this. None of these is a reason to keep the news from anyone. */
const LEAVES_LEDGER_ALONE = ['NOT_FOUND', 'FORK_ISOLATED', 'INVALID_REQUEST'];

/** Tells the ledger what was really paid. That confirms a pending refund, and frees the allowance of what was not paid. */
export async function correctLedger(runId: string, payment: Payment, ctx: Context): Promise<void> {
  const paid = payment.status === 'failed' ? (payment.partPaid ?? 0) : payment.amount;
  try {
    await ctx.reportPayment({ runId, tool: 'issue_refund', paid });
  } catch (error) {
    if (!(error instanceof HoldpointError && LEAVES_LEDGER_ALONE.includes(error.code))) throw error;
  }
}
