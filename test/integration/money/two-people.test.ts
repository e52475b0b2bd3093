/** A refund of $500.00 or more needs two people, however it is edited or split. */
import { afterAll, expect, test } from '@jest/globals';
import { afterSales, httpShop } from 'holdpoint/agents';
import { newOrder } from '../../support/refund-desk.ts';
import { startShop } from '../../support/shop.ts';
import { useStack } from '../../support/stack.ts';

const shop = await startShop({ orders: [] });
afterAll(() => shop.stop());
const stack = useStack({ config: { agents: afterSales({ shop: httpShop({ url: shop.url }) }) } });

function orderOf(total: number, refunded = 0) {
  const order = newOrder(shop);
  Object.assign(shop.orders.get(order.orderId)!, { total, refunded });
  return order;
}

test('an edit to just under the threshold still needs the second person', async () => {
  const { ask, paid } = orderOf(64_900);
  const { id, args } = await ask(stack);
  const edited = await stack.decide(id, 'approve', { args: { ...(args as object), amount: 49_999 } });
  expect([edited.status, edited.required, paid()]).toEqual(['pending', 2, []]);
});

test('a second request counts the one that is still open', async () => {
  const { ask } = orderOf(64_900);
  expect((await ask(stack, 40_000)).required).toBe(1);
  expect(await ask(stack, 24_900)).toMatchObject({ required: 2, facts: { 'Also requested': '$400.00' } });
});

test('a second request counts the one that was paid, and so does a fork of the first', async () => {
  const { ask } = orderOf(64_900);
  const first = await ask(stack, 30_000);
  await stack.decide(first.id, 'approve');
  await stack.ended(first.runId);
  const paying = (await stack.steps(first.runId)).find(({ node }) => node === 'pay');
  const fork = await stack.post(`/v1/runs/${first.runId}/fork`, { stepId: paying?.id });
  expect([(await stack.pendingApproval(fork.id)).required, (await ask(stack, 24_900)).required]).toEqual([2, 2]);
});

test('what the shop refunded by other means counts', async () => {
  expect((await orderOf(64_900, 40_000).ask(stack, 10_000)).required).toBe(2);
});

test('a rejected request does not count, and an order under the threshold never needs two', async () => {
  const large = orderOf(64_900);
  const rejected = await large.ask(stack, 40_000);
  await stack.decide(rejected.id, 'reject');
  await stack.ended(rejected.runId);
  const small = orderOf(30_000);
  await small.ask(stack);
  expect([(await large.ask(stack, 24_900)).required, (await small.ask(stack)).required]).toEqual([1, 1]);
});
