// What a refund's approvers are shown, and how many of them it needs.
import type { Context } from 'holdpoint';
import { formatMoney } from './money.ts';
import type { Settings } from './options.ts';
import { paidOf, refundHistory, requestedOf } from './refund-history.ts';
import { isWithinAllowance } from './rules.ts';
import type { Order, RefundRequest } from './shop/shop.ts';
import type { ShopTools } from './tools.ts';

type Facts = Record<string, string>;

export function factsOf({ number, status, deliveredAt, items, total, refunded, currency }: Order): Facts {
  return {
    ...(number && { Order: number }),
    Items: items.map(({ name }) => name).join(', '),
    Status: status,
    ...(deliveredAt && { Delivered: deliveredAt.slice(0, 10) }),
    'Order total': formatMoney({ amount: total, currency }),
    'Refunded so far': formatMoney({ amount: refunded, currency }),
  };
}

interface Assessed {
  sums: Pick<Order, 'total' | 'refunded'> | null;
  facts: Facts;
  knownRefunded: number | null;
}

/** A refund needs as many people as all the order's refunds would together, so splitting it gains nothing. */
export async function termsFor(
  request: RefundRequest,
  { sums, facts, knownRefunded }: Assessed,
  { approversFor, allowance }: Pick<ShopTools, 'approversFor'> & Pick<Settings, 'allowance'>,
  ctx: Context,
): Promise<{ facts: Facts; minApprovers?: number | undefined }> {
  const others = (await refundHistory(ctx)).filter(({ runId }) => runId !== ctx.runId);
  const total = sums?.total ?? Number.MAX_SAFE_INTEGER;
  const refunded = Math.max(sums?.refunded ?? 0, paidOf(request.orderId, others));
  const requested = Math.min(requestedOf({ id: request.orderId, total }, others), total - refunded);
  const together = { ...request, amount: Math.min(refunded + requested + request.amount, total) };
  if (together.amount <= request.amount) return { facts };
  const alsoRequested = requested > 0 && { 'Also requested': formatMoney({ ...request, amount: requested }) };
  // One message that reaches two conversations at once may be paid in one before the other has heard of it.
  const mayBeRepeat = knownRefunded !== null && refunded > knownRefunded;
  const minApprovers = isWithinAllowance(together, allowance) && !mayBeRepeat ? undefined : approversFor(together);
  return { facts: { ...facts, ...alsoRequested }, minApprovers };
}
