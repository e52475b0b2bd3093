import { expect, jest, test } from '@jest/globals';
import { appended, defineAgent, END, messages, Send, START, StateGraph, z, type Context } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import { start } from './one-node.ts';

const HOUR = 3_600_000;

test("a node's questions are asked in turn, and each keeps its answer", async () => {
  const run = await start(async (ctx) => [await ctx.interrupt('Sure?'), await ctx.interrupt('Sure?')]);
  expect(run).toMatchObject({ status: 'waiting', waitingFor: ['input'], interrupts: [{ value: 'Sure?' }] });
  await run.resume(false);
  await run.resume(null);
  expect(run.output.result).toEqual([false, null]);
});

test('branches ask at once and are answered by id, and a sibling that finished does not run again', async () => {
  const sibling = jest.fn(() => ({ log: ['sibling'] }));
  const graph = new StateGraph({ log: appended(z.string()) })
    .addNode('sibling', sibling)
    .addNode('ask', async (name: string, ctx) => ({ log: [`${name}: ${String(await ctx.interrupt(name))}`] }))
    .addConditionalEdges(START, () => ['sibling', new Send('ask', 'a'), new Send('ask', 'b')])
    .addEdge(['sibling', 'ask'], END)
    .compile();
  const run = await testKit(defineAgent({ name: 'poll', graph })).run();
  const [a, b] = run.interrupts;
  await run.resume('no', b);
  expect(run.interrupts).toEqual([a]);
  await run.resume('yes', a);
  expect([run.output.log, sibling.mock.calls.length]).toEqual([['sibling', 'a: yes', 'b: no'], 1]);
});

test("the user's next message answers a question to the user, but not one to staff", async () => {
  const graph = new StateGraph({ messages: messages(), said: z.unknown() })
    .addNode('ask', async (_state, ctx) => ({
      said: [await ctx.interrupt('Which order?', { to: 'user' }), await ctx.interrupt('Allow it?')],
    }))
    .addEdge(START, 'ask')
    .addEdge('ask', END)
    .compile();
  const kit = testKit(defineAgent({ name: 'desk', graph }));
  const say = (message: string) => kit.run({ threadKey: 'chat', message });
  const run = await say('Hi');
  expect((await say('10086')).id).toBe(run.id);
  expect((await say('Yes, allow it')).status).toBe('queued');
  expect((await run.resume('no')).output.said).toEqual(['10086', 'no']);
});

test('a question that times out gives undefined, and stays that way', async () => {
  const run = await start(async (ctx) => [
    typeof (await ctx.interrupt('A?', { timeoutMs: HOUR })),
    await ctx.interrupt('B?'),
  ]);
  await run.kit.advance(HOUR / 2);
  expect(run.interrupts).toMatchObject([{ value: 'A?' }]);
  await run.kit.advance(HOUR);
  expect((await run.resume('b')).output.result).toEqual(['undefined', 'b']);
});

test('a sleep counts from its start, however often the node wakes meanwhile', async () => {
  const run = await start((ctx) => Promise.all([ctx.sleep(2 * HOUR), ctx.interrupt('Go?')]).then(() => 'woke'));
  await run.kit.advance(HOUR);
  expect((await run.resume(true)).waitingFor).toEqual(['timer']);
  await run.kit.advance(HOUR + 1000);
  expect(run.output.result).toBe('woke');
});

test('the loser of a race between a question and a sleep is dropped', async () => {
  const run = await start((ctx) => Promise.race([ctx.interrupt('Go?'), ctx.sleep(HOUR)]));
  expect(await run.resume('go')).toMatchObject({ status: 'succeeded', output: { result: 'go' } });
});

test.each<[string, (ctx: Context) => unknown, string]>([
  ['a negative sleep', (ctx) => ctx.sleep(-1), 'ctx.sleep'],
  ['a sleep of NaN', (ctx) => ctx.sleep(Number.NaN), 'ctx.sleep'],
  ['a question to nobody', (ctx) => ctx.interrupt('Go?', { to: 'boss' as never }), 'ctx.interrupt'],
  ['a question that JSON cannot hold', (ctx) => ctx.interrupt(new Map()), 'ctx.interrupt'],
  ['a value that JSON cannot hold', (ctx) => ctx.once(() => new Date()), 'ctx.once'],
])('%s fails the run, and names the method', async (_what, body, method) => {
  expect((await start(body)).error?.message).toContain(method);
});
