import { DeltaValue, END, ReducedValue, START, StateGraph, StateSchema } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { z } from 'zod';
import { payload, type Engine } from '../job.ts';

export async function langGraph(databaseUrl: string, { usesDeltas }: { usesDeltas: boolean }): Promise<Engine> {
  const checkpointer = PostgresSaver.fromConnString(databaseUrl);
  await checkpointer.setup();
  const list = z.array(z.string()).default(() => []);
  const state = new StateSchema({
    seed: z.string(),
    steps: z.number(),
    bytes: z.number(),
    log: usesDeltas
      ? new DeltaValue(list, { reducer: (log, writes) => log.concat(...writes) })
      : new ReducedValue(list, { reducer: (log, added) => log.concat(added) }),
  });
  const graph = new StateGraph(state)
    .addNode('append', (job) => ({ log: [payload(job, job.log.length)] }))
    .addEdge(START, 'append')
    .addConditionalEdges('append', ({ log, steps }) => (log.length < steps ? 'append' : END))
    .compile({ checkpointer });
  return {
    async run(job) {
      const configurable = { thread_id: job.seed };
      await graph.invoke(job, { configurable, durability: 'sync', recursionLimit: job.steps + 1 });
      return job.seed;
    },
    read: async (id) => ((await graph.getState({ configurable: { thread_id: id } })).values as { log: string[] }).log,
  };
}
