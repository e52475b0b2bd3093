// Shopify's orders and refunds as the agents see them. All sums come from transactions, which alone say what has moved.
import { fromDecimal, sumOf } from '../decimal-sums.ts';
import type { Order, Refund } from '../shop.ts';
import type { ShopifyOrder, ShopifyRefund, Sum, Transaction } from './queries.ts';

type Fulfillment = ShopifyOrder['fulfillments'][number];

export interface Payment {
  id: string;
  gateway: string | null;
  left: number;
}

const amountOf = ({ presentmentMoney: { amount, currencyCode } }: Sum): number =>
  Math.round(fromDecimal(amount, currencyCode));
const totalOf = (transactions: { amountSet: Sum }[]): number =>
  sumOf(transactions.map(({ amountSet }) => amountOf(amountSet)));

const hasSucceeded = ({ status }: { status: string }): boolean => status === 'SUCCESS';
const hasFailed = ({ status }: { status: string }): boolean => status === 'FAILURE' || status === 'ERROR';

const isPayment = (each: Transaction): boolean => ['SALE', 'CAPTURE'].includes(each.kind) && hasSucceeded(each);
/** Cash that was handed back at the till. */
const isChange = (each: Transaction): boolean => each.kind === 'CHANGE' && hasSucceeded(each);
/** One whose outcome is open counts, or a second could be paid beside it. */
const isRefund = (each: Transaction): boolean => each.kind === 'REFUND' && !hasFailed(each);

export function paymentsOf(transactions: Transaction[]): Payment[] {
  const givenBack = transactions.filter((each) => isRefund(each) || isChange(each));
  return transactions.filter(isPayment).map(({ id, gateway, amountSet }) => ({
    id,
    gateway,
    left: amountOf(amountSet) - totalOf(givenBack.filter(({ parentTransaction }) => parentTransaction?.id === id)),
  }));
}

export function toOrder(order: ShopifyOrder): Order {
  const { transactions } = order;
  return {
    id: order.id,
    number: order.name,
    customerId: order.customer?.id ?? '',
    ...deliveryOf(order),
    currency: order.presentmentCurrencyCode,
    total: totalOf(transactions.filter(isPayment)) - totalOf(transactions.filter(isChange)),
    refunded: totalOf(transactions.filter(isRefund)),
    items: order.lineItems.nodes.map(({ name, originalTotalSet }) => ({ name, price: amountOf(originalTotalSet) })),
  };
}

/** An order in several parcels is shipped with the first of them, and delivered with the last. */
function deliveryOf(order: ShopifyOrder): Pick<Order, 'status' | 'deliveredAt'> {
  if (order.cancelledAt) return { status: 'cancelled', deliveredAt: null };
  const arrivals = order.fulfillments.filter(hasSucceeded).map(arrivalOf);
  if (arrivals.length === 0) return { status: 'pending', deliveredAt: null };
  const dates = arrivals.filter((date) => date !== null);
  if (order.displayFulfillmentStatus !== 'FULFILLED' || dates.length < arrivals.length)
    return { status: 'shipped', deliveredAt: null };
  return { status: 'delivered', deliveredAt: new Date(Math.max(...dates.map(Date.parse))).toISOString() };
}

/** No carrier reports a download, or what the customer has picked up. */
function arrivalOf({ deliveredAt, createdAt, requiresShipping, displayStatus }: Fulfillment): string | null {
  const hasArrived = !requiresShipping || displayStatus === 'PICKED_UP' || displayStatus === 'DELIVERED';
  return deliveredAt ?? (hasArrived ? createdAt : null);
}

/** That a refund exists does not say that it was paid. */
export function toRefund({ id, transactions: { nodes } }: ShopifyRefund): Refund {
  if (nodes.length === 0 || !nodes.every((each) => hasSucceeded(each) || hasFailed(each)))
    return { id, status: 'pending' };
  if (nodes.every(hasSucceeded)) return { id, status: 'succeeded' };
  const partPaid = totalOf(nodes.filter(hasSucceeded));
  return { id, status: 'failed', ...(partPaid > 0 && { partPaid }) };
}
