import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { defineAgent, END, START, StateGraph } from 'holdpoint';
import type { AgentView, AuditView, RunView } from '../../../api/types.ts';
import { createClient } from '../../../client/index.ts';
import { aTool, hang } from '../../engine/one-node.ts';
import { latch, lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const LONG_CHAIN = 300;
const gate = latch();
const visited: string[] = [];
const slow = aTool('slow', { run: () => sleep(900) });

/** Each run starts this many of its own kind, until `n` is used up. */
const breeder = (name: string, children: number) =>
  lineAgent(
    name,
    {
      async start({ n }, ctx) {
        for (let child = 0; n > 0 && child < children; child++)
          await ctx.startRun({ agent: name, input: { n: n - 1 } });
      },
    },
    { limits: { depth: 1_000_000 } },
  );

const undecided = new StateGraph({})
  .addNode('culprit', () => {})
  .addEdge(START, 'culprit')
  .addConditionalEdges('culprit', () => new Promise<never>(() => {}), [END])
  .compile();

const stack = useStack({
  config: {
    agents: [
      breeder('chain', 1),
      breeder('endless', 1),
      breeder('tree', 2),
      lineAgent('delegator', {
        start: async (_state, ctx) => ({ key: (await ctx.startRun({ agent: 'sleeper' })).id }),
      }),
      lineAgent('sleeper', { sleep: (_state, ctx) => ctx.sleep(3_600_000) }),
      lineAgent('two-nodes', {
        first: () => (visited.push('first'), gate.passed),
        second: () => void visited.push('second'),
      }),
      defineAgent({ name: 'undecided', graph: undecided, limits: { idleMs: 300 } }),
      lineAgent('stuck', { culprit: hang }, { limits: { idleMs: 300 } }),
      lineAgent(
        'patient',
        {
          work: async (_state, ctx) => {
            await ctx.call(slow, { amount: 1 });
          },
        },
        { limits: { idleMs: 300 }, tools: [slow] },
      ),
    ],
  },
});

const count = (agent: string, more = {}) => stack.runtime.db.run.count({ where: { agent, ...more } });

test('stops and names a node that never settles, and leaves one that waits longer for a call', async () => {
  const { id, error } = await stack.run({ agent: 'stuck' });
  expect(error).toEqual({ code: 'NODE_TIMEOUT', message: expect.stringMatching(/"culprit".*limits\.idleMs/) });
  await until(() => stack.logs.some((line) => line.runId === id && line.node === 'culprit'));
  expect((await stack.run({ agent: 'patient' })).status).toBe('succeeded');
});

test('names the node whose router never settles', async () => {
  const { error } = await stack.run({ agent: 'undecided' });
  expect(error).toEqual({ code: 'NODE_TIMEOUT', message: expect.stringContaining('router after "culprit"') });
});

test('lets the step in flight of a paused agent finish, and starts the next only once it is resumed', async () => {
  const { id } = await stack.submit({ agent: 'two-nodes' });
  await until(() => visited.length);
  await stack.post('/v1/agents/two-nodes/pause');
  await stack.post('/v1/agents/two-nodes/pause');
  gate.open();
  expect(await stack.rest(id)).toMatchObject({ status: 'waiting', waitingFor: [{ kind: 'paused', id: 'two-nodes' }] });
  const paused = (await stack.list<AgentView>('/v1/agents')).filter(({ isPaused }) => isPaused);
  expect([paused.map(({ name }) => name), visited]).toEqual([['two-nodes'], ['first']]);
  const unwanted = await stack.run({ agent: 'two-nodes' });
  expect(await stack.post(`/v1/runs/${unwanted.id}/cancel`)).toMatchObject({ status: 'cancelled' });

  await stack.post('/v1/agents/two-nodes/resume');
  expect([(await stack.ended(id)).status, visited]).toEqual(['succeeded', ['first', 'second']]);
  const trail = (await stack.list<AuditView>('/v1/audit')).filter(({ action }) => action.startsWith('agent.'));
  expect(trail.map(({ action }) => action).toSorted()).toEqual(['agent.paused', 'agent.resumed']);
  expect((await stack.send('POST', '/v1/agents/nobody/pause', {})).status).toBe(404);
});

test.each(['endless', 'tree'])('cancels all that an ended run started, while "%s" still grows', async (agent) => {
  const root = await stack.run({ agent, input: { n: 1_000_000 } });
  await until(async () => (await count(agent)) > 40);
  await createClient({ url: stack.url, key: stack.key }).runs.cancelTree(root.id);
  expect(await count(agent, { finishedAt: null })).toBe(0);
  expect(await count(agent, { status: 'failed' })).toBe(0);
  expect((await stack.audit(root.id)).map(({ action }) => action)).toContain('run.tree_cancel_requested');
});

test('finishes the cancel of a tree whose request died after marking it', async () => {
  const { db } = stack.runtime;
  const root = await stack.run({ agent: 'delegator' });
  const child = await db.run.findFirstOrThrow({ where: { parentRunId: root.id } });
  await db.treeCancel.create({ data: { runId: root.id, actor: 'person:ann' } });
  await until(async () => (await db.treeCancel.count()) === 0, 'the mark to go', 30_000);
  expect((await stack.ended(child.id)).status).toBe('cancelled');
});

test('erases a long chain from its first thread', async () => {
  const root: RunView = await stack.run({ agent: 'chain', input: { n: LONG_CHAIN } });
  await until(async () => (await count('chain', { status: 'succeeded' })) > LONG_CHAIN, 'the chain', 100_000);
  expect((await stack.send('DELETE', `/v1/threads/${root.threadId}`)).status).toBe(200);
  expect(await count('chain')).toBe(0);
}, 120_000);
