/** The agents that LangGraph's SDK is tested against, and their scripted model. */
import { afterAll } from '@jest/globals';
import { appended, defineAgent, defineTool, END, patterns, reduced, START, StateGraph, toolLoop, z } from 'holdpoint';
import { startModelServer } from '../../support/model-server.ts';
import { JWT_SECRET } from '../../support/people.ts';
import { latch, lineAgent } from '../../support/small-agents.ts';

/** What a test may change about the model and the `held` agent. */
export const controls = { isFlaky: false, gate: latch() };
export const model = await startModelServer(({ messages }) => {
  const last = messages.at(-1);
  if (controls.isFlaky) {
    controls.isFlaky = false;
    return { events: [{ choices: [{ index: 0, delta: { content: 'A false start' } }] }], after: 'cut' };
  }
  if (last?.content === 'pay') return { text: 'One moment.', calls: [{ name: 'INTERNAL_pay', args: { cents: 5 } }] };
  return last?.role === 'tool' ? 'It is paid.' : 'I hear you well.';
});
afterAll(() => model.close());

export const payers: string[] = [];
const pay = defineTool({
  name: 'INTERNAL_pay',
  description: '',
  input: z.object({ cents: z.int() }),
  effect: 'idempotent',
  approval: true,
  run: (_args, ctx) => (payers.push(ctx.threadId), 'INTERNAL receipt'),
});
const forked = new StateGraph({ log: appended(z.string()) })
  .addNode('a', () => ({ log: ['a'] }))
  .addNode('b', () => ({ log: ['b'] }))
  .addNode(
    'c',
    new StateGraph({ log: appended(z.string()) })
      .addNode('in', () => ({ log: ['c'] }))
      .addEdge(START, 'in')
      .addEdge('in', END)
      .compile(),
  )
  .addEdge(START, 'a')
  .addEdge(START, 'b')
  .addEdge(['a', 'b'], 'c')
  .addEdge('c', END)
  .compile();
const capped = new StateGraph({
  n: reduced(z.number().max(10).default(0), (sum, more) => sum + more),
  verdict: z.string().default(''),
})
  .addNode('work', () => ({}))
  .addEdge(START, 'work')
  .addEdge('work', END)
  .compile();
const card = patterns(['4242'], { name: 'card', action: 'block' });
const agents = [
  defineAgent({ name: 'chat', graph: toolLoop({ tools: [pay] }), endUsers: true }),
  defineAgent({ name: 'forked', graph: forked }),
  defineAgent({ name: 'capped', graph: capped, input: ['n'] }),
  lineAgent('counts', { one: ({ n }) => ({ n: n + 1 }), two: ({ n }) => ({ n: n * 10 }) }, { endUsers: true }),
  lineAgent('guarded', { work: () => {} }, { guardrails: { input: [card] } }),
  lineAgent('held', {
    first: () => ({ log: ['first'] }),
    async second(_state, ctx) {
      await controls.gate.passed;
      ctx.emit({ progress: 1 });
      await ctx.sleep(1);
      return { log: ['second'] };
    },
  }),
  lineAgent('asks', {
    before: () => ({ n: 1 }),
    ask: async (_state, ctx) => ({ log: [await ctx.interrupt('Sure?')] }),
  }),
  lineAgent(
    'asks-both',
    {
      ask: async (_state, ctx) => ({
        log: await Promise.all([ctx.interrupt('INTERNAL question'), ctx.interrupt('Which order?', { to: 'user' })]),
      }),
    },
    { endUsers: true },
  ),
  lineAgent('asks-twice', {
    first: async (_state, ctx) => ({ log: [await ctx.interrupt('First?')] }),
    second: async (_state, ctx) => ({ log: [await ctx.interrupt('Second?')] }),
  }),
  lineAgent('personal', { work: () => {} }, { requiresUser: true }),
  lineAgent(
    'drafts',
    {
      draft: () => ({
        key: 'INTERNAL draft',
        messages: [{ id: 'reply', role: 'assistant', content: 'INTERNAL reply' }],
      }),
      finish: ({ n }) => ({
        n: n + 1,
        key: `final ${n + 1}`,
        messages: [{ id: 'reply', role: 'assistant', content: 'Done.' }],
      }),
    },
    { output: ['key'], endUsers: true },
  ),
  lineAgent('sleeps', { sleep: (_state, ctx) => ctx.sleep(3_600_000) }),
  lineAgent('fails', { fail: () => Promise.reject(new Error('INTERNAL error')) }, { endUsers: true }),
];
export const settings = { env: { ...model.env, HOLDPOINT_JWT_SECRET: JWT_SECRET }, config: { agents } };
