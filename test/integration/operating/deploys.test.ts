import { afterAll, afterEach, expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, START, StateGraph, ToolError, z, type Agent } from 'holdpoint';
import { latch, lineAgent, times } from '../../support/small-agents.ts';
import { startStack, type Stack } from '../../support/stack.ts';
import { newStorage } from '../../support/storage.ts';
import { until } from '../../support/until.ts';

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'idempotent',
  approval: true,
  run: () => 'paid',
});

const first = (name: string, { node = 'pay', says = 'v1' } = {}) =>
  defineAgent({
    name,
    tools: [pay],
    graph: new StateGraph({ dollars: z.number().default(0), says: z.string().default('') })
      .addNode(node, async (_state, ctx) => ({ says: `${await ctx.call(pay, {})} by ${says}` }))
      .addEdge(START, node)
      .addEdge(node, END)
      .compile(),
  });

const second = (name: string, migrate?: (state: Record<string, unknown>) => object) =>
  defineAgent({
    name,
    version: 2,
    migrate,
    graph: new StateGraph({ cents: z.int().default(0), says: z.array(z.string()).default([]) })
      .addNode('add', ({ cents }) => ({ cents: cents + 1 }))
      .addEdge(START, 'add')
      .addEdge('add', END)
      .compile(),
  });

const storage = await newStorage();
let stack: Stack;
let isUp = false;
async function deploy(revision: string, ...agents: Agent[]) {
  if (isUp) await stack.stop();
  stack = await startStack({
    storage,
    config: { agents },
    env: { HOLDPOINT_REVISION: revision, HOLDPOINT_LEASE_MS: '3000' },
  });
  isUp = true;
}
afterEach(() => ((isUp = false), stack.stop()));
afterAll(() => storage.remove());

const approve = async (runId: string) => stack.decide((await stack.pendingApproval(runId)).id, 'approve');

test('a paused run goes on under changed code, or on its own version beside a new one, and its thread then migrates', async () => {
  await deploy('a', first('edited'), first('both'), first('unfit'));
  const [edited, both, unfit] = [
    await stack.run({ agent: 'edited' }),
    await stack.run({ agent: 'both', input: { dollars: 3 } }),
    await stack.run({ agent: 'unfit' }),
  ];
  await stack.post(`/v1/runs/${unfit.id}/cancel`);

  await deploy(
    'b',
    first('edited', { says: 'new code' }),
    first('both'),
    second('both', ({ dollars }) => ({ cents: Number(dollars) * 100 })),
    second('unfit'),
  );
  const queued = await stack.submit({ agent: 'both', threadId: both.threadId });
  await Promise.all([approve(edited.id), approve(both.id)]);
  expect((await stack.ended(edited.id)).output.says).toBe('paid by new code');
  expect((await stack.steps(edited.id))[0]?.revision).toBe('b');
  expect(await stack.ended(queued.id)).toMatchObject({ version: 2, output: { cents: 301 } });
  expect(await stack.ended(both.id)).toMatchObject({ version: 1, output: { dollars: 3, says: 'paid by v1' } });
  expect(await stack.thread(both.threadId)).toMatchObject({ version: 2 });

  const misfit = await stack.run({ agent: 'unfit', threadId: unfit.threadId });
  expect(misfit.error).toMatchObject({ code: 'STATE_MISMATCH', message: expect.stringContaining('migrate') });
  expect((await stack.thread(unfit.threadId)).state).toEqual({ dollars: 0, says: '' });
});

test('a run whose version or node is gone waits and says why, and goes on when it is back', async () => {
  await deploy('a', first('version'), first('node'));
  const runs = [await stack.run({ agent: 'version' }), await stack.run({ agent: 'node' })];

  await deploy('b', second('version'), first('node', { node: 'renamed' }));
  for (const { id, agent } of runs) {
    await approve(id);
    const stranded = await until(() => stack.read(id).then((run) => run.status === 'waiting' && run));
    expect(stranded.waitingFor).toEqual([{ kind: 'version', id: `${agent}/1/pay` }]);
  }

  await deploy('c', first('version'), second('version'), first('node'));
  for (const { id } of runs) expect((await stack.ended(id)).output.says).toBe('paid by v1');
}, 120_000);

test('steps in line for a semaphore go on when a deploy removes it', async () => {
  const limited = (concurrency?: number) => {
    const down = new ToolError('DOWN', '', { transient: true, retryAfterMs: 1 });
    const hold = concurrency ? () => released.passed.then(() => Promise.reject(down)) : () => 'read';
    const read = defineTool({
      name: 'read',
      description: '',
      input: z.object({}),
      concurrency,
      retry: { attempts: 100 },
      run: hold,
    });
    return lineAgent(
      'limited',
      { call: async (_state, ctx) => ({ log: [await ctx.call(read, {})] }) },
      { tools: [read] },
    );
  };
  const released = latch();
  await deploy('a', limited(1));
  const runs = await times(4, () => stack.submit({ agent: 'limited' }));
  await until(async () => (await stack.list('/v1/runs?agent=limited&waitingFor=slot')).length === 3);

  const deploying = deploy('b', limited());
  released.open();
  await deploying;
  for (const { id } of runs) expect((await stack.ended(id)).output.log).toEqual(['read']);
});
