import { afterAll, afterEach, expect, test } from '@jest/globals';
import type { Message } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import type { HandoffView } from '../../../api/types.ts';
import { startModelServer } from '../../support/model-server.ts';
import { manyOrders, startShop } from '../../support/shop.ts';
import { latch } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const orders = manyOrders(10);
const shop = await startShop({ orders });
const model = await startModelServer(() => ({ status: 500 }));
afterAll(() => Promise.all([shop.stop(), model.close()]));
const guards = { retry: { backoffMs: 10, maxBackoffMs: 100 }, breaker: { failures: 5, cooldownMs: 200 } };
const stack = useStack({
  env: model.env,
  config: { agents: afterSales({ shop: httpShop({ url: shop.url }), guards }) },
});

afterEach(async () => {
  Object.assign(shop.hooks, { before: undefined, afterRefund: undefined });
  for (const { name } of await stack.list<{ name: string }>('/v1/breakers'))
    await stack.post(`/v1/breakers/${name}/reset`);
});

const takeShopDown = () => (shop.hooks.before = () => ({ status: 503 }));
const refundsOf = (index: number) => shop.ledger.refunds.filter(({ orderId }) => orderId === orders[index]!.id);
const askRefund = (index: number) =>
  stack.run({ agent: 'refund', userId: orders[index]!.customerId, input: { orderId: orders[index]!.id } });
const say = (index: number, message: string) =>
  stack.run({ agent: 'after-sales', userId: orders[index]!.customerId, threadKey: 'chat', message });
const approve = async (runId: string) => stack.decide((await stack.pendingApproval(runId)).id, 'approve');

test.each([
  ['before it is first sent', 0, 'GET /orders'],
  ['as it is sent', 1, 'POST /refunds'],
])('pays an approved refund unaided when the shop goes down for an hour %s', async (_when, index, route) => {
  const { id } = await askRefund(index);
  const fail = (headers = {}) =>
    (shop.hooks.before = (request) => (request.route === route ? { status: 503, headers } : undefined));
  fail();
  await approve(id);
  const attempts = async () => (await stack.steps(id)).at(-1)!.calls.at(-1)!.attempts;
  await until(async () => (await attempts()) >= 3);
  // The hour passes, as far as anything that is stored can tell.
  const age = () => stack.runtime.db.$executeRaw`
    UPDATE calls c SET first_attempt_at = first_attempt_at - interval '1 hour', created_at = c.created_at - interval '1 hour'
    FROM steps s WHERE s.id = c.step_id AND c.run_id = ${id}::uuid AND s.status = 'delayed' AND s.due_at > now() + interval '200 ms'`;
  // A running step would write its own times back, so this needs a pause that even a busy machine cannot miss.
  fail({ 'retry-after': '1' });
  await until(age);
  fail();
  const before = await attempts();
  await until(async () => (await attempts()) >= before + 3);

  shop.hooks.before = undefined;
  expect((await stack.ended(id)).output.outcome).toBe('refunded');
  expect(refundsOf(index)).toHaveLength(1);
});

test('keeps the record and the money in agreement when a refund is cancelled in flight', async () => {
  const { id } = await askRefund(2);
  const answer = latch();
  shop.hooks.afterRefund = () => answer.passed;
  await approve(id);
  await until(() => refundsOf(2).length === 1);
  expect(await stack.post(`/v1/runs/${id}/cancel`)).toMatchObject({ status: 'running', ending: 'cancelled' });

  answer.open();
  expect(await stack.ended(id)).toMatchObject({
    status: 'cancelled',
    output: { outcome: 'refunded' },
    effects: [{ status: 'succeeded' }],
  });
  expect(refundsOf(2)).toHaveLength(1);
});

test('answers honestly, then hands off, when the model and the shop are both down', async () => {
  takeShopDown();
  const first = await say(3, `Where is order ${orders[3]!.id}?`);
  expect(first).toMatchObject({
    status: 'succeeded',
    reply: expect.stringContaining("can't reach our order system"),
    handoffId: null,
  });
  const second = await say(3, `Please refund order ${orders[3]!.id}`);
  expect(second.output.outcome).toBe('handed_off');
  const handoff = await stack.get<HandoffView>(`/v1/handoffs/${second.handoffId}`);
  expect(handoff).toMatchObject({
    status: 'open',
    threadId: first.threadId,
    summary: expect.stringContaining(orders[3]!.id),
  });
  expect(shop.ledger.tickets).toEqual([]);

  shop.hooks.before = undefined;
  await until(() => shop.ledger.tickets.length === 1, 'the ticket, once the shop is back');
});

test('hands a refund job to staff when the shop is down, and says that its ticket waits', async () => {
  takeShopDown();
  const { id } = await stack.submit({
    agent: 'refund',
    userId: orders[4]!.customerId,
    input: { orderId: orders[4]!.id },
  });
  const run = await until(() =>
    stack.read(id).then((each) => each.handoffId !== null && each.waitingFor[0]?.kind === 'retry' && each),
  );
  expect(run.output.outcome).toBe('handed_off');
  expect(refundsOf(4)).toEqual([]);
});

test('stays silent on a thread that staff have, keeps its messages, and goes on once it is released', async () => {
  const { handoffId, threadId } = await say(5, 'I want to talk to a human');
  const kept = await say(5, 'Is anyone there?');
  expect(kept).toMatchObject({ status: 'succeeded', reply: null });
  await stack.post(`/v1/handoffs/${handoffId}/replies`, { message: 'Yes, how can I help?' });
  const said = async () => ((await stack.thread(threadId)).state.messages as Message[]).map(({ content }) => content);
  await until(async () => (await said()).length === 4);
  expect((await said()).slice(2)).toEqual(['Is anyone there?', 'Yes, how can I help?']);

  await stack.post(`/v1/handoffs/${handoffId}/release`);
  expect((await stack.send('POST', `/v1/handoffs/${handoffId}/replies`, { message: 'Late' })).status).toBe(409);
  expect((await say(5, `Where is order ${orders[5]!.id}?`)).reply).toContain('delivered');
});
