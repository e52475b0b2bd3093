// The shop's rules, as pure functions. The conversation, the refund run and the last check before paying all ask here.
import { z } from 'holdpoint';
import type { Money } from './money.ts';
import type { Order } from './shop/shop.ts';

export const DAY_MS = 86_400_000;

/** Why an order cannot be refunded or exchanged. */
export const Obstacle = z.enum([
  'NOT_FOUND',
  'NOT_PAID',
  'FULLY_REFUNDED',
  'CANCELLED',
  'IN_TRANSIT',
  'NOT_DELIVERED',
  'TOO_LATE',
  'UNDATED',
  'NOT_RETURNED',
  'TOO_MUCH',
  'WRONG_CURRENCY',
  'SHOP_REFUSED',
]);
export type Obstacle = z.infer<typeof Obstacle>;

export const refundableAmount = (order: Order): number => Math.max(0, order.total - order.refunded);

export function obstacleToRefund(order: Order, returnDays: number): Obstacle | null {
  if (order.total === 0) return 'NOT_PAID';
  if (refundableAmount(order) === 0) return 'FULLY_REFUNDED';
  switch (order.status) {
    case 'pending':
      return null;
    case 'shipped':
      return 'IN_TRANSIT';
    case 'cancelled':
      return 'CANCELLED';
    case 'delivered':
      if (!order.deliveredAt) return 'UNDATED';
      return Date.now() - Date.parse(order.deliveredAt) > returnDays * DAY_MS ? 'TOO_LATE' : null;
  }
}

export function obstacleToExchange(order: Order, returnDays: number): Obstacle | null {
  return obstacleToRefund(order, returnDays) ?? (order.status === 'pending' ? 'NOT_DELIVERED' : null);
}

export interface ReturnFirst {
  /** How long the goods may take to come back. */
  withinDays: number;
  /** By currency, the sum from which they must. In any other currency they always must. */
  from?: Record<string, number>;
  /** Where the customer is told to send them. */
  address?: string;
}

/** The order's earlier refunds count too, so that splitting a refund does not keep the goods. */
export function needsReturn(
  { status, refunded, currency }: Order,
  amount: number,
  rule: ReturnFirst | undefined,
): boolean {
  return rule !== undefined && status === 'delivered' && refunded + amount >= (rule.from?.[currency] ?? 0);
}

/** Whether the sum is small enough. The allowance's total may still be spent. */
export function isWithinAllowance(
  { amount, currency }: Money,
  allowance: { each: Record<string, number> } | undefined,
): boolean {
  return amount <= (allowance?.each[currency] ?? 0);
}
