// Small agents, each for one kind of work. They call on the test's shop, which can see them there and hold them up.
import { randomUUID } from 'node:crypto';
import { appended, type Context, defineAgent, defineConfig, defineTool, END, START, StateGraph, z } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import './trap.ts';

const { SHOP_URL: url = '', VERSIONS: versions = '1', WORDING: wording = '' } = process.env;
const shop = httpShop({ url });

const visit = async ({ runId }: { runId: string }) => (await fetch(`${url}/visits/${runId}`)).status;
const payment = (orderId: string) => ({ orderId, amount: 100, currency: 'USD', reason: '' });
const forOrder = { description: '', input: z.object({ orderId: z.string() }) };

const look = defineTool({ ...forOrder, name: 'look', run: (_args, ctx) => visit(ctx) });
const lookAlone = defineTool({ ...forOrder, name: 'look_alone', concurrency: 1, run: (_args, ctx) => visit(ctx) });
const pay = defineTool({
  ...forOrder,
  name: 'pay',
  effect: 'idempotent',
  run: ({ orderId }, ctx) => shop.refund(payment(orderId), ctx),
});
/** It has a new key each time, so the shop pays every request. */
const wire = defineTool({
  ...forOrder,
  name: 'wire',
  effect: 'at-most-once',
  async run({ orderId }, ctx) {
    await shop.refund(payment(orderId), { ...ctx, idempotencyKey: randomUUID() });
  },
});

const signed = defineTool({
  description: '',
  input: z.object({ orderId: z.string(), wording: z.string() }),
  name: 'signed',
  effect: 'idempotent',
  approval: true,
  run: ({ orderId }, ctx) => shop.refund(payment(orderId), ctx),
});

const allowed = defineTool({
  ...forOrder,
  name: 'allowed',
  effect: 'idempotent',
  approval: true,
  money: () => ({ amount: 100, currency: 'USD' }),
  allowance: { each: { USD: 100 }, total: { USD: 100 }, perMs: 3_600_000, key: ({ orderId }) => orderId },
  // The shop has no way to take a payment back, so a second one stands for that.
  undo: { tool: pay, args: (order) => order },
  run: ({ orderId }, ctx) => shop.refund(payment(orderId), ctx),
});

const fields = { orderId: z.string().default(''), log: appended(z.string()) };

/** Does the work, and then goes on to a second node. The log shows how often each was committed. */
function agent(name: string, work: (ctx: Context, order: { orderId: string }) => unknown, version = 1) {
  const graph = new StateGraph(fields)
    .addNode('work', async ({ orderId }, ctx) => (await work(ctx, { orderId }), { log: ['work'] }))
    .addNode('after', () => ({ log: [version === 1 ? 'after' : `after, in version ${version}`] }))
    .addEdge(START, 'work')
    .addEdge('work', 'after')
    .addEdge('after', END)
    .compile();
  return defineAgent({ name, version, graph, tools: [look, lookAlone, pay, wire, signed, allowed] });
}

/** A run's first node is claimed from its start. Here another comes first, so the work has no claim until it makes a call. */
function unclaimed(name: string, work: Parameters<typeof agent>[1]) {
  const graph = new StateGraph(fields)
    .addNode('begin', () => ({}))
    .addNode('work', async ({ orderId }, ctx) => (await work(ctx, { orderId }), { log: ['work'] }))
    .addNode('after', () => ({ log: ['after'] }))
    .addEdge(START, 'begin')
    .addEdge('begin', 'work')
    .addEdge('work', 'after')
    .addEdge('after', END)
    .compile();
  return defineAgent({ name, graph, tools: [pay] });
}

const fanOut = new StateGraph(fields)
  .addNode('left', () => ({ log: ['left'] }))
  .addNode('right', () => ({ log: ['right'] }))
  .addNode('join', () => ({ log: ['join'] }))
  .addEdge(START, 'left')
  .addEdge(START, 'right')
  .addEdge(['left', 'right'], 'join')
  .addEdge('join', END)
  .compile();

async function failIfShopIsBroken(ctx: Context) {
  if ((await visit(ctx)) === 500) throw new Error('The shop is broken.');
}

const wireBesideFragile = new StateGraph(fields)
  .addNode('wire', async ({ orderId }, ctx) => (await ctx.call(wire, { orderId }), {}))
  .addNode('fragile', (_state, ctx) => failIfShopIsBroken(ctx))
  .addEdge(START, 'wire')
  .addEdge(START, 'fragile')
  .addEdge('wire', END)
  .addEdge('fragile', END)
  .compile();

const broken = new StateGraph(fields)
  .addNode('fail', () => Promise.reject(new Error('A bug.')))
  .addEdge(START, 'fail')
  .addEdge('fail', END)
  .compile();

const die = () => process.kill(process.pid, 'SIGKILL');

export default defineConfig({
  agents: [
    ...afterSales({ shop, approval: ({ reason }) => (reason === 'ignore' ? { expiresMs: 500 } : {}) }),
    defineAgent({ name: 'fan-out', graph: fanOut }),
    unclaimed('visit', (ctx) => visit(ctx)),
    unclaimed('visit-then-pay', async (ctx, order) => (await visit(ctx), ctx.call(pay, order))),
    agent('look', (ctx, order) => ctx.call(look, order)),
    agent('look-alone', (ctx, order) => ctx.call(lookAlone, order)),
    agent('pay', (ctx, order) => ctx.call(pay, order)),
    agent('pay-then-ask', async (ctx, order) => (await ctx.call(pay, order), ctx.interrupt('More?'))),
    agent('wire', (ctx, order) => ctx.call(wire, order)),
    agent('worded', (ctx, order) => ctx.call(signed, { ...order, wording })),
    agent('sleep', (ctx) => ctx.sleep(300)),
    agent('parcel', (ctx, { orderId }) => ctx.waitForEvent('parcel', { key: orderId })),
    agent('parent', async (ctx) => ctx.waitForRun((await ctx.startRun({ agent: 'ask' })).id)),
    agent('allowed-then-ask', async (ctx, order) => (await ctx.call(allowed, order), ctx.interrupt('More?'))),
    agent('hand-off', (ctx) => ctx.handOff({ reason: 'ASKED', summary: 'They asked for a person.' })),
    agent('fragile', failIfShopIsBroken),
    defineAgent({ name: 'wire-beside-fragile', graph: wireBesideFragile, tools: [wire] }),
    defineAgent({
      name: 'broken',
      graph: broken,
      breaker: { failures: 1, windowMs: 60_000, cooldownMs: 600_000 },
      fallback: 'A person will help.',
    }),
    unclaimed('crash', async (ctx) => (await visit(ctx), die())),
    ...versions.split(',').map((version) => agent('ask', (ctx) => ctx.interrupt('Go on?'), Number(version))),
  ],
});
