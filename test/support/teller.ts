import { defineAgent, defineConfig, defineTool, END, messages, START, StateGraph, z, type Context } from 'holdpoint';

const input = z.object({ note: z.string() });
const run = () => 'done';
const tools = {
  look: defineTool({ name: 'look', description: 'Reads.', input, run }),
  pay: defineTool({ name: 'pay', description: 'Pays.', input, effect: 'idempotent', approval: true, run }),
  rush: defineTool({
    name: 'rush',
    description: 'Pays, if someone is quick.',
    input,
    effect: 'idempotent',
    approval: { remindMs: 1, escalateMs: 2, expiresMs: 3000 },
    run,
  }),
  wire: defineTool({
    name: 'wire',
    description: 'Never says whether it worked.',
    input,
    effect: 'at-most-once',
    breaker: { failures: 100, cooldownMs: 1000 },
    run: (): string => {
      throw new Error('The line went dead.');
    },
  }),
};

/** An agent that does the one thing that its input names. `more` adds things. */
export function tellerConfig(more: Record<string, (ctx: Context, note: string) => Promise<unknown>> = {}) {
  const graph = new StateGraph({ task: z.string().default(''), note: z.string().default(''), messages: messages() })
    .addNode('work', async ({ task, note }, ctx) => {
      if (task in tools) await ctx.call(tools[task as 'look'], { note });
      if (task === 'handOff') await ctx.handOff({ reason: 'asked', summary: note });
      if (task === 'fail') throw new Error(note);
      await more[task]?.(ctx, note);
      return {};
    })
    .addEdge(START, 'work')
    .addEdge('work', END)
    .compile();
  return defineConfig({
    agents: [defineAgent({ name: 'teller', graph, tools: Object.values(tools), endUsers: true })],
  });
}

export function teller(task: string, note = '', more = {}) {
  return { agent: 'teller', input: { task, note }, ...more };
}
