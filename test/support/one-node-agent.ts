import { defineAgent, END, START, StateGraph, z, type Context, type Tool } from 'holdpoint';

/** An agent whose one node, `work`, turns the input's `given` into the output's `result`. */
export function oneNodeAgent(name: string, work: (ctx: Context, given: unknown) => unknown, tools: Tool[] = []) {
  const graph = new StateGraph({ given: z.unknown().default(null), result: z.unknown().default(null) })
    .addNode('work', async ({ given }, ctx) => ({ result: (await work(ctx, given)) ?? null }))
    .addEdge(START, 'work')
    .addEdge('work', END)
    .compile();
  return defineAgent({ name, graph, tools });
}

/** Holds whoever calls `pass` until the test calls `open`. */
export function newGate() {
  let release!: () => void;
  const opened = new Promise<void>((resolve) => (release = resolve));
  const gate = {
    arrivals: 0,
    open: () => release(),
    pass: () => {
      gate.arrivals++;
      return opened;
    },
  };
  return gate;
}
