import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { latch, lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const [slowRead, beforeCancel] = [latch(), latch()];
const asked: string[] = [];
const look = defineTool({
  name: 'look',
  description: '',
  input: z.object({ at: z.string() }),
  async run({ at }) {
    asked.push(at);
    if (at === 'slow') await slowRead.passed;
    return at;
  },
});
const agents = [
  lineAgent(
    'reader',
    {
      read: async (_state, ctx) => ({
        log: [await ctx.call(look, { at: 'quick' }), await ctx.call(look, { at: 'slow' })],
      }),
    },
    { tools: [look] },
  ),
  lineAgent(
    'ending',
    {
      // So that the next node's fence is first checked by its call.
      begin: () => {},
      read: async (_state, ctx) => (
        asked.push('node'),
        await beforeCancel.passed,
        { log: [await ctx.call(look, { at: 'late' })] }
      ),
    },
    { tools: [look] },
  ),
];
const stack = useStack({ config: { agents } });
const callsOf = async (id: string) =>
  (await stack.steps(id)).flatMap(({ calls }) => calls.map(({ status, attempts }) => `${status} ${attempts}`)).join();

test('a read that takes a while is shown as started, and each read is recorded as one attempt', async () => {
  const { id } = await stack.submit({ agent: 'reader' });
  await until(async () => (await callsOf(id)) === 'succeeded 1,started 1');
  slowRead.open();
  expect((await stack.ended(id)).output.log).toEqual(['quick', 'slow']);
  expect(await callsOf(id)).toBe('succeeded 1,succeeded 1');
  expect((await stack.audit(id)).filter(({ action }) => action === 'tool.succeeded')).toHaveLength(2);
});

test('no read is sent once the database says that the run is ending, though the worker was not told', async () => {
  const { id } = await stack.submit({ agent: 'ending' });
  await until(() => asked.includes('node'));
  await stack.runtime.db.step.updateMany({ where: { runId: id, round: 2 }, data: { isSettling: true } });
  beforeCancel.open();
  expect((await stack.ended(id)).error?.code).toBe('CANCELLED');
  expect(asked).not.toContain('late');
});
