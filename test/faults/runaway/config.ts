// Agents that each make one mistake, beside the honest ones of the rig.
import { EventEmitter } from 'node:events';
import { readFile, writeSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Context, defineAgent, defineConfig, defineTool, END, START, StateGraph, z } from 'holdpoint';
import { httpShop } from 'holdpoint/agents';
import { Pool } from 'pg';
import rig from '../rig/config.ts';

const never = () => new Promise<never>(() => {});
function boom(): never {
  throw new Error('Boom.');
}
function spin(): never {
  for (;;) Math.random();
}
function compute(ms: number) {
  for (const end = performance.now() + ms; performance.now() < end;) Math.random();
}

const forNothing = { description: '', input: z.object({}) };
const throwing = defineTool({ ...forNothing, name: 'throwing', run: () => (setTimeout(boom, 5), never()) });
const spinning = defineTool({ ...forNothing, name: 'spinning', effect: 'idempotent', run: spin });
const spinningRead = defineTool({ ...forNothing, name: 'spinning_read', run: spin });
const quick = defineTool({ ...forNothing, name: 'quick', run: () => 1 });

let openToAll!: () => void;
const allHaveMet = new Promise<void>((resolve) => (openToAll = resolve));
let arrivals = 0;
/** Answers three runs at once, when the shop has answered each. */
const meeting = defineTool({
  ...forNothing,
  name: 'meeting',
  async run(_args, { runId }) {
    await fetch(`${process.env.SHOP_URL}/visits/${runId}`);
    if (++arrivals === 3) openToAll();
    await allHaveMet;
  },
});

/** Its time is up before a loop is cut off. */
const hasty = defineTool({
  ...forNothing,
  name: 'hasty',
  effect: 'at-most-once',
  timeoutMs: 3000,
  input: z.object({ orderId: z.string() }),
  run: ({ orderId }, ctx) =>
    httpShop({ url: process.env.SHOP_URL ?? '' }).refund({ orderId, amount: 100, currency: 'USD', reason: '' }, ctx),
});

/** For longer than the shop keeps an idle connection open. */
const computing = defineTool({ ...forNothing, name: 'computing', effect: 'at-most-once', run: () => compute(7000) });

const described = defineTool({ ...forNothing, name: 'described', approval: true, describe: spin, run: () => 1 });

// These are made as the config loads, and shared by all nodes.
const pool = new Pool({ connectionString: process.env.DATABASE_URL, max: 1 });
const clock = new EventEmitter();
setInterval(() => clock.emit('tick'), 50).unref();
const gate = new EventEmitter().setMaxListeners(0);
let waitingAtGate = 0;

const MISTAKES: Record<string, (ctx: Context, orderId: string) => unknown> = {
  timer: () => (setTimeout(boom, 5), never()),
  immediate: () => (setImmediate(boom), never()),
  tick: () => (process.nextTick(boom), never()),
  callback: () => (readFile(process.execPath + '.none', boom), never()),
  rejection: () => (void Promise.resolve().then(boom), never()),
  'timer-of-tool': (ctx) => ctx.call(throwing, {}),
  'late-timer': () => void setTimeout(boom, 200),
  async 'late-await'(ctx) {
    const refused = ctx.startRun({ agent: 'nobody' });
    const child = refused.then(({ id }) => id);
    await refused.catch(() => nextTurn());
    await child.catch(() => {});
  },
  listener: (ctx) => (ctx.signal.addEventListener('abort', boom), setTimeout(boom, 5), never()),
  'shared-listener': () => void clock.once('tick', boom),
  async 'none-but-opens-the-pool'(ctx) {
    await pool.query('SELECT 1');
    await fetch(`${process.env.SHOP_URL}/visits/${ctx.runId}`);
  },
  'shared-connection': () => pool.query('SELECT 1', () => JSON.parse('a secret')),
  'own-connection': () => (new Pool({ connectionString: process.env.DATABASE_URL }).query('SELECT 1', boom), never()),
  async 'none-but-computes-in-a-crowd'() {
    if (++waitingAtGate === 40) setTimeout(() => gate.emit('open'));
    if (waitingAtGate > 40) return;
    await new Promise((resolve) => gate.once('open', resolve));
    compute(900);
  },
  'none-but-pays-in-haste': (ctx, orderId) => ctx.call(hasty, { orderId }),
  async 'none-but-computes-and-pays'(ctx, orderId) {
    await (await fetch(`${process.env.SHOP_URL}/visits/${ctx.runId}`)).text();
    await Promise.all([ctx.call(computing, {}), ctx.call(hasty, { orderId })]);
  },
  'loop-in-describe': (ctx) => ctx.call(described, {}),
  'loop-in-fallback': () => Promise.reject(new Error('Spin in "culprit".')),
  loop: spin,
  'loop-after-call': async (ctx) => (await ctx.call(quick, {}), spin()),
  'loop-after-meeting': async (ctx) => (await ctx.call(meeting, {}), spin()),
  'loop-in-timer-after-meeting': async (ctx) => (await ctx.call(meeting, {}), setTimeout(spin, 200), never()),
  async 'loop-after-visit'({ runId }) {
    await fetch(`${process.env.SHOP_URL}/visits/${runId}`);
    writeSync(2, 'Spinning.\n');
    spin();
  },
  'loop-in-abort-listener-too': (ctx) => (ctx.signal.addEventListener('abort', spin), spin()),
  'loop-in-tool-and-abort-listener': (ctx) => (ctx.signal.addEventListener('abort', spin), ctx.call(spinningRead, {})),
  'loop-in-timer': () => (setTimeout(spin, 5), never()),
  'loop-in-immediate': () => (setImmediate(spin), never()),
  'loop-in-callback': () => (readFile(process.execPath + '.none', spin), never()),
  async 'loop-of-awaits'() {
    for (;;) await Promise.resolve();
  },
  async 'loop-of-work-and-awaits'() {
    for (;;) {
      for (let n = 0; n < 100_000; n++) Math.random();
      await Promise.resolve();
    }
  },
  'loop-in-regex': () => /^(a+)+$/.test(`${'a'.repeat(60)}!`),
  'loop-in-tool': (ctx) => ctx.call(spinning, {}),
  'loop-in-router': () => {},
  never,
};

const graph = new StateGraph({ orderId: z.string(), mistake: z.string() })
  .addNode('culprit', async ({ mistake, orderId }, ctx) => {
    await MISTAKES[mistake]?.(ctx, orderId);
  })
  .addEdge(START, 'culprit')
  .addConditionalEdges('culprit', ({ mistake }) => (mistake === 'loop-in-router' ? spin() : END), [END])
  .compile();

// It throws with no author's code on the stack.
process.on('SIGUSR2', JSON.parse);

const fallback = (_state: unknown, { message }: { message: string }) => (message.includes('Spin') ? spin() : 'Sorry.');

export default defineConfig({
  agents: [
    ...rig.agents,
    defineAgent({
      name: 'careless',
      graph,
      tools: [throwing, spinning, spinningRead, quick, meeting, hasty, computing, described],
      fallback,
    }),
  ],
});
