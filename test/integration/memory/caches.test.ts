import { expect, test } from '@jest/globals';
import { appended, defineAgent, defineTool, END, perRun, START, StateGraph, z } from 'holdpoint';
import { oneNodeAgent } from '../../support/one-node-agent.ts';
import { personWith } from '../../support/people.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

let sends = 0;
const lookUp = (name: string, shared: boolean) =>
  defineTool({
    name,
    description: '',
    input: z.unknown(),
    cache: { ttlMs: 3_600_000, shared },
    run: (given) => (given === null ? null : { given, send: ++sends }),
  });
const [own, common] = [lookUp('own', false), lookUp('common', true)];
const notes = new StateGraph({ log: perRun(appended(z.string())) })
  .addNode('work', () => ({ log: ['worked'] }))
  .addEdge(START, 'work')
  .addEdge('work', END);
const agents = [
  ...[own, common].map((tool) => oneNodeAgent(tool.name, (ctx, given) => ctx.call(tool, given), [tool])),
  defineAgent({ name: 'notes', graph: notes.compile() }),
];
const stack = useStack({ config: { agents }, env: { HOLDPOINT_LEASE_MS: '600' } });

const ask = (agent: string, userId: string, given: unknown, client: Pick<typeof stack, 'run'> = stack) =>
  client.run({ agent, userId, input: { given } });

test.each([['NUL \0 and \ud800'], [null]])('a hit gives %j back whole, and shows on the run', async (given) => {
  const [first, second] = [await ask('own', 'ann', given), await ask('own', 'ann', given)];
  expect(second.output).toEqual(first.output);
  expect([first.cache.hits, second.cache.hits]).toEqual([0, 1]);
  const [step] = await stack.steps(second.id);
  expect(step?.calls).toMatchObject([{ status: 'succeeded', attempts: 0, cacheHit: { match: 'exact' } }]);
  expect((await stack.audit(second.id)).map(({ action }) => action)).toContain('tool.cached');
});

test('a shared entry reaches other users, and never another tenant', async () => {
  const foreigner = await personWith(stack, 'admin', 'admin', 'other');
  await ask('common', 'ann', 'AAPL');
  expect((await ask('common', 'bob', 'AAPL')).cache.hits).toBe(1);
  expect((await ask('common', 'ann', 'AAPL', foreigner)).cache.hits).toBe(0);
});

test('erasing a user erases what their runs cached', async () => {
  await ask('common', 'cat', 'secret');
  await stack.send('DELETE', '/v1/users/cat');
  expect((await ask('common', 'bob', 'secret')).cache.hits).toBe(0);
});

test('an expired entry is not served, and is deleted', async () => {
  const { cacheEntry } = stack.runtime.db;
  const expire = () => cacheEntry.updateMany({ data: { expiresAt: new Date(0) } });
  await ask('own', 'ann', 'old');
  await expire();
  expect((await ask('own', 'ann', 'old')).cache.hits).toBe(0);
  await expire();
  await until(async () => (await cacheEntry.count()) === 0, 'the entries to be deleted');
});

test('a field that lasts for one run is stored as reset, and the earlier run keeps its output', async () => {
  const first = await stack.run({ agent: 'notes', threadKey: 't', input: { log: ['first'] } });
  const second = await stack.run({ agent: 'notes', threadKey: 't' });
  stack.runtime.states.forget([first.threadId]);
  expect((await stack.read(second.id)).output).toEqual({ log: ['worked'] });
  expect((await stack.read(first.id)).output).toEqual({ log: ['first', 'worked'] });
});
