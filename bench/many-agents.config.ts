import { setTimeout as delay } from 'node:timers/promises';
import { defineAgent, defineConfig, END, START, StateGraph, z } from 'holdpoint';

const busy = new StateGraph({ ms: z.number() })
  .addNode('busy', ({ ms }) => delay(ms))
  .addEdge(START, 'busy')
  .addEdge('busy', END)
  .compile();

export default defineConfig({
  agents: Array.from({ length: 20 }, (_, n) => defineAgent({ name: `agent-${n}`, graph: busy })),
});
