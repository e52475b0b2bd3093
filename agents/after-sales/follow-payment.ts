// Follows a refund that the shop has accepted and not finished: by asking again, and at once on an event.
import { type Context, ToolError } from 'holdpoint';
import { formatMoney } from './money.ts';
import { correctLedger, type Payment } from './payment.ts';
import { MISCONFIGURED } from './shop/faults.ts';
import type { ShopTools } from './tools.ts';

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 3_600_000;
/** With these pauses, about 30 days. */
export const MOST_ASKS = 730;

/** Returns whether an event came. Its data is never believed: it only says that it is time to ask. */
export async function awaitUpdate({ id }: Payment, timeoutMs: number, ctx: Context): Promise<boolean> {
  return (await ctx.waitForEvent('refund.updated', { key: id ?? '', timeoutMs })) !== undefined;
}

export interface PaidBy {
  runId: string;
  payment: Payment;
}

/** The payment as the shop now has it, with the ledger told how it has ended. Null if the shop does not say. */
export async function askShop(
  { runId, payment }: PaidBy,
  { getRefund }: ShopTools,
  ctx: Context,
): Promise<Payment | null> {
  const found = payment.id === null ? null : await ctx.call(getRefund, { refundId: payment.id });
  const now = found && { ...payment, ...found };
  const hasArrived = payment.status === 'pending' && now?.status === 'succeeded';
  if (hasArrived || now?.status === 'failed') await correctLedger(runId, now, ctx);
  return now;
}

/** While the shop cannot be asked, the payment stands as it was. Staff are handed a cause that only they can mend. */
export async function keepAsking(paidBy: PaidBy, tools: ShopTools, ctx: Context): Promise<Payment | null> {
  const { payment } = paidBy;
  try {
    return await askShop(paidBy, tools, ctx);
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    if (error.code === MISCONFIGURED) {
      await ctx.handOff({
        reason: MISCONFIGURED,
        summary: `Refund ${payment.id} cannot be followed. ${error.message}`,
      });
    }
    return payment;
  }
}

export interface Following {
  payment: Payment;
  /** How often the shop has been asked. Null once it is asked no more. */
  asks: number | null;
  /** What staff must be told, if anything. */
  trouble: Trouble | null;
}

export type Trouble = { reason: string; summary: string };

/** Waits, unless this is the first time, and asks once. */
export async function followPending(
  { runId, payment: before, asks, orderName }: PaidBy & { asks: number; orderName: string },
  tools: ShopTools,
  ctx: Context,
): Promise<Following> {
  if (asks > 0) await awaitUpdate(before, Math.min(FIRST_PAUSE_MS * 2 ** (asks - 1), LONGEST_PAUSE_MS), ctx);
  const payment = await keepAsking({ runId, payment: before }, tools, ctx);
  if (!payment) return { payment: before, asks: null, trouble: null };
  if (payment.status !== 'pending') return { payment, asks: null, trouble: troubleWith(payment, orderName) };
  if (asks + 1 < MOST_ASKS) return { payment, asks: asks + 1, trouble: null };
  const summary = `${titleOf(payment, orderName)} is still pending, and is no longer followed.`;
  return { payment, asks: null, trouble: { reason: 'REFUND_STILL_PENDING', summary } };
}

/** The shop still owes what a failed refund did not pay. */
export function troubleWith(payment: Payment, orderName: string): Trouble | null {
  const { status, partPaid, currency } = payment;
  if (status !== 'failed') return null;
  const paid = partPaid ? `Only ${formatMoney({ amount: partPaid, currency })}` : 'Nothing';
  return {
    reason: 'REFUND_FAILED',
    summary: `${titleOf(payment, orderName)} failed at the payment provider. ${paid} was paid.`,
  };
}

const titleOf = (payment: Payment, orderName: string): string =>
  `The refund ${payment.id ? `${payment.id} ` : ''}of ${formatMoney(payment)} for order ${orderName}`;
