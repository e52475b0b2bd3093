// Agents that each make one mistake, beside the honest ones of the rig.
import { readFile } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Context, defineAgent, defineConfig, defineTool, END, START, StateGraph, z } from 'holdpoint';
import rig from '../rig/config.ts';

const never = () => new Promise<never>(() => {});
function boom(): never {
  throw new Error('Boom.');
}
function spin(): never {
  for (;;) Math.random();
}

const forNothing = { description: '', input: z.object({}) };
const throwing = defineTool({ ...forNothing, name: 'throwing', run: () => (setTimeout(boom, 5), never()) });
const spinning = defineTool({ ...forNothing, name: 'spinning', effect: 'idempotent', run: spin });
const quick = defineTool({ ...forNothing, name: 'quick', run: () => 1 });

const MISTAKES: Record<string, (ctx: Context) => unknown> = {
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
  loop: spin,
  'loop-after-call': async (ctx) => (await ctx.call(quick, {}), spin()),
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
  .addNode('culprit', async ({ mistake }, ctx) => {
    await MISTAKES[mistake]?.(ctx);
  })
  .addEdge(START, 'culprit')
  .addConditionalEdges('culprit', ({ mistake }) => (mistake === 'loop-in-router' ? spin() : END), [END])
  .compile();

// Made before any node runs, so it is nobody's but the process's.
process.on('SIGUSR2', boom);

export default defineConfig({
  agents: [...rig.agents, defineAgent({ name: 'careless', graph, tools: [throwing, spinning, quick] })],
});
