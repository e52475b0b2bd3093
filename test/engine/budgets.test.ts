import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { defineAgent, START, StateGraph, ToolError, type Context } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { anEffect, aTool, codeOf, down, hang, start } from './one-node.ts';

const ask = (ctx: Context) => ctx.model({ messages: [{ role: 'user', content: 'Hi' }] });

/** Each answer takes 100 tokens. */
function billedModel(costUsd: number | null) {
  const model = scriptedModel(() => 'Hello.');
  const usage = { inputTokens: 60, outputTokens: 40, costUsd };
  const complete: typeof model.complete = async (...args) => ({ ...(await model.complete(...args)), usage });
  return { ...model, complete };
}

test("an endless loop ends at the agent's round limit, with its fallback reply", async () => {
  const graph = new StateGraph({})
    .addNode('again', () => {})
    .addEdge(START, 'again')
    .addEdge('again', 'again')
    .compile();
  const fallback = (_state: unknown, { message }: { message: string }) => `Sorry. ${message}`;
  const run = await testKit(defineAgent({ name: 'endless', graph, limits: { rounds: 3 }, fallback })).run();
  expect(run).toMatchObject({ error: { code: 'ROUND_LIMIT' }, reply: expect.stringMatching(/^Sorry.* 3 rounds/) });
});

test.each([
  ['tokens', { tokens: 250 }, 0.25, 'TOKEN_LIMIT', 3],
  ['cost', { costUsd: 0.5 }, 0.25, 'COST_LIMIT', 2],
  ['cost, at an unknown price,', { costUsd: 0.5 }, null, 'COST_LIMIT', 1],
])('a limit on %s stops the next call, past any catch or error route', async (_what, limits, cost, code, calls) => {
  const model = billedModel(cost);
  async function chatter(ctx: Context) {
    for (let turn = 0; turn < 10; turn++) await ask(ctx).catch(codeOf);
  }
  const run = await start(chatter, { model, agent: { limits }, node: { onError: 'mend' } });
  expect([run.error?.code, model.requests.length]).toEqual([code, calls]);
  expect(run.reply).toBe('Sorry, I could not finish this request.');
});

test('the time limit stops a node that hangs', async () => {
  const run = await start(hang, { agent: { limits: { workMs: 10 }, fallback: 'Please try later.' } });
  expect([run.error?.code, run.reply]).toEqual(['TIME_LIMIT', 'Please try later.']);
});

test('waiting is not working, and nor is a slow effect', async () => {
  const pay = anEffect('pay', { run: () => delay(600, 'paid') });
  const run = await start((ctx) => ctx.sleep(60_000).then(() => ctx.call(pay, { amount: 5 })), {
    tools: [pay],
    agent: { limits: { workMs: 500 } },
  });
  await run.kit.advance(60_000);
  expect(run.output.result).toBe('paid');
});

test('a Retry-After that the time limit cannot hold is not waited for', async () => {
  const busy = new ToolError('RATE_LIMITED', 'Slow down.', { transient: true, retryAfterMs: 60_000 });
  const read = aTool('read', { run: () => Promise.reject(busy), fallback: () => 'fixed' });
  const run = await start((ctx) => ctx.call(read, { amount: 1 }), {
    tools: [read],
    agent: { limits: { workMs: 20_000 } },
  });
  expect([run.output.result, read.amounts()]).toEqual(['fixed', [1]]);
});

test('a spent budget asks for no new approval', async () => {
  const pay = anEffect('pay', { approval: true });
  const setup = { tools: [pay], model: billedModel(0), agent: { limits: { tokens: 100 } } };
  const run = await start((ctx) => ask(ctx).then(() => ctx.call(pay, { amount: 5 })), setup);
  expect([run.error?.code, run.approvals]).toEqual(['TOKEN_LIMIT', []]);
});

test('a budget that is spent while an approval waits does not drop the approved effect', async () => {
  const pay = anEffect('pay', { approval: true });
  pay.sent.mockImplementationOnce(down);
  const setup = { tools: [pay], model: billedModel(0), agent: { limits: { tokens: 100 } } };
  const run = await start((ctx) => Promise.all([ctx.call(pay, { amount: 5 }), ask(ctx)]), setup);
  await run.approve();
  expect([run.status, pay.amounts()]).toEqual(['succeeded', [5, 5]]);
});
