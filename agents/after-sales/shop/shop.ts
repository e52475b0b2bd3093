import { z } from 'holdpoint';

export const OrderId = z.string().min(1).max(128);
const Currency = z
  .string()
  .toUpperCase()
  .regex(/^[A-Z]{3}$/, 'A currency is an ISO 4217 code, such as USD.');

/** Money is an integer in the currency's smallest unit. */
export const Order = z.object({
  id: OrderId,
  /** What the customer knows the order by, such as "#1001", where that is not its id. */
  number: z.string().nullish(),
  customerId: z.string(),
  status: z.enum(['pending', 'shipped', 'delivered', 'cancelled']),
  currency: Currency,
  /** What the customer has paid. */
  total: z.int().nonnegative(),
  /** Must count refunds that are still pending, or a second one could be paid beside them. */
  refunded: z.int().nonnegative(),
  deliveredAt: z
    .union([z.iso.datetime({ offset: true }), z.iso.date()])
    .nullable()
    .default(null),
  items: z.array(z.object({ name: z.string(), price: z.int() })),
  /** Stripe's payment intent or charge, for `stripeRefunds`. */
  paymentId: z.string().nullish(),
});
export type Order = z.infer<typeof Order>;

/** What to call an order before its customer. */
export const nameOf = ({ id, number }: Pick<Order, 'id' | 'number'>): string => number || id;

export const RefundRequest = z.object({
  orderId: OrderId,
  amount: z.int().positive(),
  currency: Currency,
  reason: z.string(),
});
export type RefundRequest = z.infer<typeof RefundRequest>;

export const Refund = z.object({
  id: z.string(),
  status: z.enum(['succeeded', 'pending', 'failed']),
  /** Of a failed refund that was split over several payments, the part that went through. */
  partPaid: z.int().positive().optional(),
});
export type Refund = z.infer<typeof Refund>;

export const TicketRequest = z.object({
  kind: z.enum(['repair', 'exchange', 'handoff']),
  customerId: z.string(),
  orderId: OrderId.optional(),
  summary: z.string(),
});
export type TicketRequest = z.infer<typeof TicketRequest>;

export interface ShopRead {
  signal: AbortSignal;
  traceparent?: string | undefined;
  /** The customer for whom the call is made. */
  userId?: string | null;
}

export interface ShopWrite extends ShopRead {
  /** The same on every attempt. The shop must act once for each key. */
  idempotencyKey: string;
  /** From 1. An earlier attempt may have gone through, though no answer came back. */
  attempt: number;
}

/**
 * The order system. A method throws a plain `ToolError` only when it is certain that nothing happened.
 * Any other error means "unknown", and a write is then sent again with the same key.
 */
export interface Shop {
  getOrder(orderId: string, call: ShopRead): Promise<Order | null>;
  listOrders(customerId: string, call: ShopRead): Promise<Order[]>;
  refund(request: RefundRequest, call: ShopWrite): Promise<Refund>;
  /** Null if the shop cannot say. Without this, a pending refund is not followed. */
  getRefund?(refundId: string, call: ShopRead): Promise<Refund | null>;
  /** For how long a refund that has succeeded may still fail. */
  refundsMayFailForMs?: number;
  /** Without this, whatever needs a ticket is handed off to staff. */
  openTicket?(request: TicketRequest, call: ShopWrite): Promise<{ id: string }>;
}
