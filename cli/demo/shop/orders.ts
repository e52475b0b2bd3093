import type { Order } from '../../../agents/index.ts';

const DAY_MS = 86_400_000;

/** A first request, which leads straight to a pending approval. It asks for a part, so that it can be repeated. */
export const DEMO_REQUEST = {
  userId: 'demo',
  message: 'Please refund $20 of order 10086. The box was missing a cable.',
};

/** One order for each case that the agent tells apart. The dates follow the clock, so no order ages out of its case. */
export function demoOrders(): Order[] {
  const delivered = (daysAgo: number): Pick<Order, 'status' | 'deliveredAt'> => ({
    status: 'delivered',
    deliveredAt: new Date(Date.now() - daysAgo * DAY_MS).toISOString(),
  });
  const orders = [
    { id: '10086', ...delivered(3), items: [{ name: 'Wireless headphones', price: 24_900 }] },
    {
      id: '10087',
      status: 'pending',
      items: [
        { name: 'Desk lamp', price: 3900 },
        { name: 'Light bulb', price: 650 },
      ],
    },
    { id: '10088', status: 'shipped', items: [{ name: 'Backpack', price: 7900 }] },
    { id: '10089', ...delivered(45), items: [{ name: 'Coffee grinder', price: 8900 }] },
    { id: '10090', status: 'cancelled', refunded: 1900, items: [{ name: 'Phone case', price: 1900 }] },
    { id: '10091', ...delivered(10), currency: 'CNY', items: [{ name: '机械键盘', price: 39_900 }] },
    { id: '10092', ...delivered(1), items: [{ name: 'Standing desk', price: 64_900 }] },
    { id: '20001', ...delivered(2), customerId: 'other', items: [{ name: 'Water bottle', price: 2400 }] },
  ] satisfies Partial<Order>[];

  return orders.map((order) => ({
    customerId: DEMO_REQUEST.userId,
    currency: 'USD',
    total: order.items.reduce((sum, { price }) => sum + price, 0),
    refunded: 0,
    deliveredAt: null,
    ...order,
  }));
}
