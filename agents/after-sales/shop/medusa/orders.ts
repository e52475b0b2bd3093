// An order as Medusa's admin API gives it, and as the agents see it.
import { z } from 'holdpoint';
import { fromDecimal, sumOf } from '../decimal-sums.ts';
import type { Order } from '../shop.ts';

export const ORDER_FIELDS = [
  'id',
  'display_id',
  'custom_display_id',
  'customer_id',
  'status',
  'currency_code',
  // Only with this does Medusa work out the items' totals.
  'total',
  'items.title',
  'items.total',
  'fulfillments.delivered_at',
  'fulfillments.canceled_at',
  'payment_collections.payments.id',
  'payment_collections.payments.captures.amount',
  'payment_collections.payments.refunds.*',
].join(',');

const MedusaPayment = z.object({
  id: z.string(),
  captures: z.array(z.object({ amount: z.number() })),
  /** Medusa leaves out those that failed. */
  refunds: z.array(
    z.object({ id: z.string(), amount: z.number(), note: z.string().nullable(), status: z.string().optional() }),
  ),
});

export const MedusaOrder = z.object({
  id: z.string(),
  display_id: z.int(),
  custom_display_id: z.string().nullish(),
  customer_id: z.string().nullable(),
  status: z.string(),
  fulfillment_status: z.string(),
  currency_code: z.string().toUpperCase(),
  items: z.array(z.object({ title: z.string(), total: z.number() })),
  fulfillments: z.array(z.object({ delivered_at: z.string().nullable(), canceled_at: z.string().nullable() })),
  payment_collections: z.array(z.object({ payments: z.array(MedusaPayment) })),
});
export type MedusaOrder = z.infer<typeof MedusaOrder>;

export interface Payment {
  id: string;
  captured: number;
  left: number;
  refunds: { id: string; amount: number; note: string | null; isPending: boolean }[];
}

/** Oldest first. Tax can leave part of a cent in a sum, and that part is never offered. */
export function paymentsOf({ payment_collections: collections, currency_code: currency }: MedusaOrder): Payment[] {
  return collections
    .flatMap(({ payments }) => payments)
    .toSorted((one, other) => (one.id < other.id ? -1 : 1))
    .map((payment) => {
      const captured = Math.floor(fromDecimal(sumOf(payment.captures.map(({ amount }) => amount)), currency));
      const refunds = payment.refunds.map(({ id, amount, note, status }) => ({
        id,
        note,
        amount: Math.ceil(fromDecimal(amount, currency)),
        isPending: status === 'pending',
      }));
      const left = Math.max(0, captured - sumOf(refunds.map(({ amount }) => amount)));
      return { id: payment.id, captured, left, refunds };
    });
}

/** The sums come from the payments, because Medusa lowers an order's own total with each refund. */
export function toOrder(order: MedusaOrder): Order {
  const { id, currency_code: currency } = order;
  const payments = paymentsOf(order);
  const status = statusOf(order);
  const deliveries = order.fulfillments.flatMap((each) => (each.canceled_at ? [] : (each.delivered_at ?? [])));
  return {
    id,
    number: order.custom_display_id ?? `#${order.display_id}`,
    customerId: order.customer_id ?? '',
    status,
    currency,
    total: sumOf(payments.map(({ captured }) => captured)),
    refunded: sumOf(payments.map(({ captured, left }) => captured - left)),
    deliveredAt: status === 'delivered' ? (deliveries.toSorted().at(-1) ?? null) : null,
    items: order.items.map(({ title, total }) => ({ name: title, price: Math.round(fromDecimal(total, currency)) })),
  };
}

/** Medusa calls an order "fulfilled" once it is packed. */
const NOT_SHIPPED = ['not_fulfilled', 'partially_fulfilled', 'fulfilled', 'canceled'];

function statusOf({ status, fulfillment_status: fulfillment }: MedusaOrder): Order['status'] {
  if (status === 'canceled') return 'cancelled';
  if (fulfillment === 'delivered') return 'delivered';
  return NOT_SHIPPED.includes(fulfillment) ? 'pending' : 'shipped';
}
