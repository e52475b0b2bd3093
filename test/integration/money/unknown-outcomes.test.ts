/** A person's record of an unknown outcome leads to a true result. */
import { afterAll, expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import { oneNodeAgent } from '../../support/one-node-agent.ts';
import { newOrder } from '../../support/refund-desk.ts';
import { startShop } from '../../support/shop.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const shop = await startShop({ orders: [] });
afterAll(() => shop.stop());

const wire = defineTool({
  name: 'wire',
  description: '',
  input: z.object({}),
  effect: 'at-most-once',
  run: (): { receipt: { number: string } } => {
    throw new Error('The line went dead.');
  },
});

const file = defineTool({ name: 'file', description: '', input: z.object({ number: z.string() }), run: () => 'filed' });

const stack = useStack({
  config: {
    agents: [
      ...afterSales({ shop: httpShop({ url: shop.url }), guards: { retry: { attempts: 1 } } }),
      oneNodeAgent('wires', async (ctx) => (await ctx.call(wire, {})).receipt.number, [wire]),
      oneNodeAgent(
        'files',
        async (ctx) => {
          const result = await ctx.call(wire, {});
          await ctx.once(Date.now);
          return ctx.call(file, { number: result?.receipt.number });
        },
        [wire, file],
      ),
      oneNodeAgent('breaks', async (ctx) => (await ctx.call(wire, {}), (null as never as string).trim()), [wire]),
    ],
  },
});

const unknownEffectOf = (runId: string) =>
  until(async () => (await stack.read(runId)).waitingFor.find(({ kind }) => kind === 'effect')?.id);
const resolve = async (runId: string, resolution: object) =>
  stack.send('POST', `/v1/effects/${await unknownEffectOf(runId)}/resolution`, resolution);
const askedTimes = (id: string, times: number) =>
  until(async () => (await stack.audit(id)).filter(({ action }) => action === 'tool.unknown').length === times);

test('a refund that happened, with no result given, is refunded at the sum that was sent', async () => {
  const { orderId, ask, paid } = newOrder(shop);
  const approval = await ask(stack);
  shop.hooks.afterRefund = () => 'drop';
  await stack.decide(approval.id, 'approve', { args: { ...(approval.args as object), amount: 4000 } });
  expect((await resolve(approval.runId, { happened: true, result: 'done' })).status).toBe(400);
  await resolve(approval.runId, { happened: true });
  delete shop.hooks.afterRefund;

  expect((await stack.ended(approval.runId)).output).toMatchObject({
    outcome: 'refunded',
    payment: { id: null, status: 'succeeded', amount: 4000, currency: 'USD' },
  });
  const asked = await stack.run({ agent: 'after-sales', userId: 'ada', message: `Where is my refund for ${orderId}?` });
  expect([asked.status, asked.reply, paid()]).toEqual(['succeeded', expect.stringContaining('$40.00'), [4000]]);
});

test('a result that the node cannot use goes back to the person, with the reason', async () => {
  const { id } = await stack.submit({ agent: 'wires' });
  await resolve(id, { happened: true });
  await askedTimes(id, 2);
  expect(await stack.get(`/v1/calls/${await unknownEffectOf(id)}`)).toMatchObject({
    status: 'unknown',
    error: { code: 'RESULT_UNUSABLE', message: expect.stringContaining('receipt') },
  });

  await resolve(id, { happened: true, result: { receipt: { number: 'R1' } } });
  expect(await stack.ended(id)).toMatchObject({ status: 'succeeded', output: { result: 'R1' } });
  expect(await stack.get('/v1/audit/verification')).toMatchObject({ ok: true });
});

test('so does one that a later call refuses as its argument', async () => {
  const { id } = await stack.submit({ agent: 'files' });
  await resolve(id, { happened: true });
  await askedTimes(id, 2);
  await resolve(id, { happened: true, result: { receipt: { number: 'R1' } } });
  expect((await stack.ended(id)).output.result).toBe('filed');
});

test('a node that fails whatever the result stops asking, and keeps what was recorded', async () => {
  const { id } = await stack.submit({ agent: 'breaks' });
  for (const times of [1, 2, 3]) {
    await askedTimes(id, times);
    await resolve(id, { happened: true, result: 'R1' });
  }
  expect(await stack.ended(id)).toMatchObject({ status: 'failed', effects: [{ status: 'succeeded', result: 'R1' }] });
});
