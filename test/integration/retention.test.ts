import { expect, test } from '@jest/globals';
import { remember } from 'holdpoint';
import { sealed } from '../support/audit.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { startStack, type Stack } from '../support/stack.ts';
import { newStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';

const agents = [
  lineAgent('quick', { work: () => ({ n: 1 }) }),
  lineAgent('asker', { work: async (_state, ctx) => ({ log: [await ctx.interrupt('?')] }) }),
  lineAgent('parent', { work: async (_state, ctx) => ({ log: [await ctx.startRun({ agent: 'asker', input: {} })] }) }),
  lineAgent('watcher', {
    work: async (_state, ctx) => ({
      log: [await ctx.startRun({ agent: 'quick', input: {} }), await ctx.interrupt('?')],
    }),
  }),
  lineAgent(
    'learner',
    { work: async (_state, ctx) => ({ log: [await ctx.call(remember, { text: 'Likes tea.' })] }) },
    { tools: [remember] },
  ),
  lineAgent('helpless', { work: async (_state, ctx) => ({ log: [await ctx.handOff({ reason: 'r', summary: 's' })] }) }),
];
const isKept = async (stack: Stack, { id }: { id: string }) =>
  (await stack.send('GET', `/v1/runs/${id}`)).status === 200;

async function age({ runtime: { db } }: Stack, days: number) {
  const span = `${days} days`;
  await db.$executeRaw`UPDATE threads SET created_at = created_at - ${span}::text::interval`;
  await db.$executeRaw`UPDATE runs SET finished_at = finished_at - ${span}::text::interval`;
}

test('prunes threads that ended long ago, spares what waits or was used since, and keeps the trail valid', async () => {
  const storage = await newStorage();
  let stack = await startStack({ config: { agents }, storage });
  const spared = await Promise.all(['asker', 'parent', 'watcher', 'helpless'].map((agent) => stack.run({ agent })));
  spared.push(await stack.run({ agent: 'quick', threadKey: 'used again' }));
  const forked = await stack.run({ agent: 'quick' });
  await stack.run({ agent: 'learner', userId: 'ann' });
  const keyed = await stack.run({ agent: 'quick' }, { 'idempotency-key': 'old' });
  const old = [keyed, ...(await times(105, () => stack.run({ agent: 'quick' })))];
  await age(stack, 31);
  spared.push(await stack.run({ agent: 'quick', threadKey: 'used again' }), await stack.run({ agent: 'quick' }));
  const [step] = await stack.steps(forked.id);
  spared.push(forked, await stack.post(`/v1/runs/${forked.id}/fork?wait=30`, { stepId: step!.id }));
  await age(stack, 29);
  await stack.stop();

  stack = await startStack({ config: { agents }, storage, env: { HOLDPOINT_RETENTION_DAYS: '30' } });
  try {
    // The spared runs, and those that `parent` and `watcher` started.
    await until(async () => (await stack.list('/v1/runs')).length === spared.length + 2);
    for (const run of spared) expect(await isKept(stack, run)).toBe(true);
    expect(await isKept(stack, old.at(-1)!)).toBe(false);
    expect((await stack.audit(keyed.id)).at(-1)).toMatchObject({ action: 'run.erased', actor: 'system' });
    expect(await sealed(stack)).toMatchObject({ ok: true });

    expect(await stack.list('/v1/memories')).toHaveLength(1);
    expect((await stack.send('DELETE', '/v1/users/ann')).body).toMatchObject({ threadIds: [] });
    expect(await stack.list('/v1/memories')).toEqual([]);

    const repeat = await stack.send('POST', '/v1/runs', { agent: 'quick' }, { 'idempotency-key': 'old' });
    expect(repeat.body.code).toBe('RUN_ERASED');
    const { id, interrupts } = spared[0]!;
    await stack.post(`/v1/runs/${id}/resume`, { interruptId: interrupts[0]!.id, value: 'yes' });
    expect((await stack.ended(id)).output.log).toEqual(['yes']);
  } finally {
    await stack.stop();
    await storage.remove();
  }
});
