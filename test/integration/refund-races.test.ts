import { afterAll, expect, test } from '@jest/globals';
import type { Message } from 'holdpoint';
import { newOrder } from '../support/refund-desk.ts';
import { startShop } from '../support/shop.ts';
import { useStack } from '../support/stack.ts';

const shop = await startShop();
afterAll(() => shop.stop());
const stack = useStack({ env: { SHOP_URL: shop.url } });

const tryToDecide = (id: string, decision: string) => stack.send('POST', `/v1/approvals/${id}/decisions`, { decision });

test('the record and the money agree when an approval races a rejection', async () => {
  for (const decisions of [
    ['approve', 'reject'],
    ['reject', 'approve'],
  ].flatMap((pair) => [pair, pair])) {
    const order = newOrder(shop);
    const { id, runId } = await order.ask(stack);
    const statuses = (await Promise.all(decisions.map((each) => tryToDecide(id, each)))).map(({ status }) => status);
    const winner = decisions[statuses.indexOf(200)];

    expect(statuses.toSorted((a, b) => a - b)).toEqual([200, 409]);
    expect((await stack.ended(runId)).output.outcome).toBe(winner === 'approve' ? 'refunded' : 'rejected');
    expect(await stack.approvals(runId)).toMatchObject([{ decisions: [{ decision: winner }] }]);
    expect(order.paid()).toEqual(winner === 'approve' ? [10_000] : []);
  }
});

test('pays no more than the total when two refunds of one order are both approved', async () => {
  const order = newOrder(shop);
  const approvals = await Promise.all([order.ask(stack, 7000), order.ask(stack, 7000)]);
  await Promise.all(approvals.map(({ id }) => stack.decide(id, 'approve')));
  const runs = await Promise.all(approvals.map(({ runId }) => stack.ended(runId)));

  expect(new Set(runs.map(({ output }) => output.outcome))).toEqual(new Set(['refunded', 'refused']));
  expect(order.paid()).toEqual([7000]);
});

test('pays once, and says so, when the shop pays and then drops the connection', async () => {
  const order = newOrder(shop);
  const { id, runId } = await order.ask(stack);
  shop.hooks.afterRefund = () => 'drop';
  await stack.decide(id, 'approve');
  const run = await stack.ended(runId).finally(() => delete shop.hooks.afterRefund);

  expect(run.output.outcome).toBe('refunded');
  expect(order.paid()).toEqual([10_000]);
  expect((await stack.steps(runId)).flatMap(({ calls }) => calls).find(({ effect }) => effect)?.attempts).toBe(2);
});

test('answers two messages that arrive at once on one thread, in turn', async () => {
  const ids = [newOrder(shop).orderId, newOrder(shop).orderId];
  const runs = await Promise.all(
    ids.map((id) =>
      stack.run({ agent: 'after-sales', userId: 'ada', threadKey: 'a', message: `Where is order ${id}?` }),
    ),
  );
  expect(runs).toMatchObject(ids.map((id) => ({ status: 'succeeded', reply: expect.stringContaining(id) })));
  const said = (await stack.thread(runs[0]!.threadId)).state.messages as Message[];
  expect(said.map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant']);
});

test('opens no second approval when a customer asks again, and pays nothing once they withdraw', async () => {
  const order = newOrder(shop);
  const say = (message: string) => stack.run({ agent: 'after-sales', userId: 'ada', threadKey: 'b', message });
  const runId = (await say(`Please refund order ${order.orderId}.`)).output.refundRunId as string;
  const approval = await stack.pendingApproval(runId);
  await say(`Please refund order ${order.orderId}.`);
  expect(await stack.list('/v1/approvals?status=pending')).toMatchObject([{ id: approval.id }]);

  expect((await say('Please withdraw my refund request.')).output.outcome).toBe('refund_withdrawn');
  expect((await tryToDecide(approval.id, 'approve')).status).toBe(409);
  expect(await stack.ended(runId)).toMatchObject({ status: 'cancelled' });
  expect(order.paid()).toEqual([]);
});
