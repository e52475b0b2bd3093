import { expect, test } from '@jest/globals';
import type { Message } from 'holdpoint';
import type { ListedRun } from '../../api/types.ts';
import { DEMO_REQUEST } from '../../cli/demo/shop/index.ts';
import { useStack } from '../support/stack.ts';
import { tablesHolding } from '../support/tables-holding.ts';
import { until } from '../support/until.ts';

const stack = useStack({ env: { SHOP_URL: 'demo' } });

test('takes a message through an approval to a refund, and tells the customer', async () => {
  const asked = await stack.run({ agent: 'after-sales', ...DEMO_REQUEST });
  expect(asked).toMatchObject({ status: 'succeeded', output: { outcome: 'refund_requested' } });

  const refundId = asked.output.refundRunId as string;
  const approval = await stack.pendingApproval(refundId);
  expect(approval).toMatchObject({ tool: 'issue_refund', args: { orderId: '10086', amount: 2000, currency: 'USD' } });
  expect(await stack.read(refundId)).toMatchObject({
    status: 'waiting',
    waitingFor: [{ kind: 'approval', id: approval.id }],
  });

  await stack.decide(approval.id, 'approve');
  expect(await stack.rest(refundId)).toMatchObject({
    status: 'succeeded',
    output: { outcome: 'refunded' },
    traceId: asked.traceId,
  });
  const said = async () => (await stack.thread(asked.threadId)).state.messages as Message[];
  await until(async () => (await said()).length === 3);
  expect((await said()).at(-1)).toMatchObject({ role: 'assistant', content: expect.stringContaining('$20.00') });

  const trail = (await stack.audit(refundId)).map(({ actor, action }) => `${actor} ${action}`);
  expect(trail).toEqual(expect.arrayContaining(['person:admin approval.approved', 'tool:issue_refund tool.succeeded']));
  expect((await stack.steps(refundId)).flatMap(({ calls }) => calls).filter(({ effect }) => effect)).toHaveLength(1);
  expect(stack.logs.filter(({ level }) => Number(level) >= 40)).toEqual([]);
});

test('tells a declined refund from a paid one in a list, and records the order and the sum with each decision', async () => {
  for (const [amount, decision] of [
    [300, 'approve'],
    [400, 'reject'],
  ] as const) {
    const { id } = await stack.run({ agent: 'refund', userId: 'demo', input: { orderId: '10087', amount } });
    await stack.decide((await stack.pendingApproval(id)).id, decision);
    await stack.ended(id);
    expect(
      (await stack.audit(id)).find(({ actor, action }) => actor === 'person:admin' && action.startsWith('approval.')),
    ).toMatchObject({
      userId: 'demo',
      detail: { args: { orderId: '10087', amount }, summary: expect.stringContaining(`$${amount / 100}.00`) },
    });
  }
  expect(await stack.list<ListedRun>('/v1/runs?q=10087')).toMatchObject([
    { status: 'succeeded', outcome: 'rejected', paid: [], declined: ['issue_refund'] },
    {
      status: 'succeeded',
      outcome: 'refunded',
      paid: [{ tool: 'issue_refund', amount: 300, currency: 'USD' }],
      declined: [],
    },
  ]);
});

test('leaves no word of an erased customer, not even in the demo shop', async () => {
  const say = (message: string) => stack.run({ agent: 'after-sales', userId: 'demo', message });
  const refundId = (await say('Please refund $1 of order 10086. My zither came scratched.')).output
    .refundRunId as string;
  await stack.decide((await stack.pendingApproval(refundId)).id, 'approve');
  await stack.ended(refundId);
  await say('I want to talk to a person about my zither.');
  expect(await tablesHolding(stack, 'zither')).toContain('public.calls');

  // Erasure is refused while the handoff's ticket is being opened.
  await until(async () => (await stack.list<ListedRun>('/v1/runs?userId=demo')).every((run) => run.finishedAt));
  expect((await stack.send('DELETE', '/v1/users/demo')).status).toBe(200);
  expect(await tablesHolding(stack, 'zither')).toEqual([]);
  expect(await tablesHolding(stack, '10086')).toEqual(['public.demo_entries']);
});
