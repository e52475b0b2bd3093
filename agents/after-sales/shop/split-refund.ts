import { ToolError } from 'holdpoint';
import { formatMoney, type Money } from '../money.ts';

/** Shares a refund among an order's payments, taking all that is `left` of one before it goes on to the next. */
export function splitRefund<Payment extends { left: number }>(
  { amount, currency }: Money,
  payments: Payment[],
): { payment: Payment; amount: number }[] {
  let rest = amount;
  const shares = payments.flatMap((payment) => {
    const share = Math.min(payment.left, rest);
    if (share <= 0) return [];
    rest -= share;
    return [{ payment, amount: share }];
  });
  if (rest === 0) return shares;
  throw new ToolError('TOO_MUCH', `Only ${formatMoney({ amount: amount - rest, currency })} is left to refund.`);
}
