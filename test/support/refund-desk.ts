import type { Client } from './client.ts';
import { anOrder, type TestShop } from './shop.ts';

/** Adds an order of $100.00 to the shop, and gives the means to ask for its refund and to see what was paid. */
export function newOrder(shop: TestShop) {
  const orderId = `W${5000 + shop.orders.size}`;
  shop.orders.set(orderId, anOrder({ id: orderId }));
  return {
    orderId,
    ask: async (client: Client, amount?: number) => {
      const { id } = await client.submit({ agent: 'refund', userId: 'ada', input: { orderId, amount } });
      return client.pendingApproval(id);
    },
    paid: () => shop.ledger.refunds.filter((refund) => refund.orderId === orderId).map(({ amount }) => amount),
  };
}
