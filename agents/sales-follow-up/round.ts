import { defineAgent, END, START, StateGraph, z, type Agent, type Context } from 'holdpoint';
import type { SalesTools } from './tools.ts';

const fields = { started: z.array(z.string()).default([]), skipped: z.array(z.string()).default([]) };

/** What a schedule submits each morning. Each client gets a run on a thread of their own, so none holds up another. */
export function roundAgent({ listDueClients }: SalesTools, lacks: string[]): Agent {
  async function startFollowUps(_state: unknown, ctx: Context): Promise<{ started: string[]; skipped: string[] }> {
    const started: string[] = [];
    const skipped: string[] = [];
    for (const clientId of new Set(await ctx.call(listDueClients, {}))) {
      const thread = { agent: 'sales-follow-up', threadKey: clientId };
      const isUnderWay = (await ctx.listRuns({ ...thread, live: true, limit: 1 })).length > 0;
      if (!isUnderWay) await ctx.startRun({ ...thread, input: { clientId } });
      (isUnderWay ? skipped : started).push(clientId);
    }
    return { started, skipped };
  }

  return defineAgent({
    name: 'sales-round',
    description: 'Starts a follow-up for each client who is due and has none under way.',
    graph: new StateGraph(fields)
      .addNode('start_follow_ups', startFollowUps)
      .addEdge(START, 'start_follow_ups')
      .addEdge('start_follow_ups', END)
      .compile(),
    tools: [listDueClients],
    input: [],
    requiresModel: true,
    lacks,
  });
}
