import { setTimeout as delay } from 'node:timers/promises';
import { appended, defineAgent, defineConfig, defineTool, END, messages, START, StateGraph, z } from 'holdpoint';
import { payload } from './job.ts';

const jobState = {
  seed: z.string().default(''),
  steps: z.number().default(0),
  bytes: z.number().default(0),
  log: appended(z.string()),
};

const append = new StateGraph(jobState)
  .addNode('append', (job) => ({ log: [payload(job, job.log.length)] }))
  .addEdge(START, 'append')
  .addConditionalEdges('append', ({ log, steps }) => (log.length < steps ? 'append' : END), ['append', END])
  .compile();

const stepOfJob = z.object({ seed: z.string(), bytes: z.number(), step: z.number() });
const giving = { description: 'Gives the payload of a step.', input: stepOfJob };
const read = defineTool({ name: 'read', ...giving, run: (job) => payload(job, job.step) });
const write = defineTool({ name: 'write', ...giving, effect: 'idempotent', run: (job) => payload(job, job.step) });

const calls = new StateGraph(jobState)
  .addNode('calls', async ({ seed, steps, bytes }, ctx) => {
    const log: string[] = [];
    for (let step = 0; step < steps; step++)
      log.push(await ctx.call(step < steps - 1 ? read : write, { seed, bytes, step }));
    return { log };
  })
  .addEdge(START, 'calls')
  .addEdge('calls', END)
  .compile();

const sleep = new StateGraph({ until: z.number() })
  .addNode('sleep', async ({ until }, ctx) => ctx.sleep(await ctx.once(() => Math.max(until - Date.now(), 1))))
  .addEdge(START, 'sleep')
  .addEdge('sleep', END)
  .compile();

/** It sends the model a fixed window, so that what grows with the thread is only Holdpoint's own work. */
const chat = new StateGraph({ messages: messages() })
  .addNode('reply', async (state, ctx) => ({ messages: [await ctx.model({ messages: state.messages.slice(-5) })] }))
  .addEdge(START, 'reply')
  .addEdge('reply', END)
  .compile();

const think = new StateGraph({ messages: messages() })
  .addNode('think', async (state, ctx) => ({ messages: [await ctx.model({ messages: state.messages })] }))
  .addEdge(START, 'think')
  .addConditionalEdges('think', (state) => (state.messages.length <= 3 ? 'think' : END), ['think', END])
  .compile();

const pay = defineTool({
  name: 'pay',
  description: 'Waits for an approval that nobody gives.',
  input: z.object({}),
  effect: 'idempotent',
  approval: { expiresMs: 72 * 3_600_000 },
  run: () => 'paid',
});

const ask = new StateGraph({ result: z.string().default('') })
  .addNode('ask', async (_state, ctx) => ({ result: await ctx.call(pay, {}) }))
  .addEdge(START, 'ask')
  .addEdge('ask', END)
  .compile();

const slow = defineTool({
  name: 'slow',
  description: 'Serves five calls a second.',
  input: z.object({}),
  concurrency: 5,
  run: () => delay(1000, 'done'),
});

const wait = new StateGraph({ result: z.string().default('') })
  .addNode('wait', async (_state, ctx) => ({ result: await ctx.call(slow, {}) }))
  .addEdge(START, 'wait')
  .addEdge('wait', END)
  .compile();

const parcel = new StateGraph({ key: z.string() })
  .addNode('parcel', ({ key }, ctx) => ctx.waitForEvent('parcel', { key, timeoutMs: 72 * 3_600_000 }).then(() => {}))
  .addEdge(START, 'parcel')
  .addEdge('parcel', END)
  .compile();

export default defineConfig({
  agents: [
    defineAgent({ name: 'append', graph: append, limits: { rounds: 1000 } }),
    defineAgent({ name: 'calls', graph: calls, tools: [read, write] }),
    defineAgent({ name: 'sleep', graph: sleep }),
    defineAgent({ name: 'chat', graph: chat }),
    defineAgent({ name: 'think', graph: think }),
    defineAgent({ name: 'ask', graph: ask, tools: [pay] }),
    defineAgent({ name: 'parcel', graph: parcel }),
    defineAgent({ name: 'wait', graph: wait, tools: [slow] }),
  ],
});
