import { expect, test } from '@jest/globals';
import type { Message } from 'holdpoint';
import { DEMO_REQUEST } from '../../cli/demo/shop/index.ts';
import { useStack } from '../support/stack.ts';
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
