/** A tool call as a run of its own, which can wait for its approval while whoever asked for it goes on. */
import { z } from 'zod';
import { perRun, type Fields } from '../../graph/fields.ts';
import { END, START } from '../../graph/routing.ts';
import { defineAgent, type Agent, type AgentDefinition } from '../agent.ts';
import { ToolError } from '../errors.ts';
import { StateGraph } from '../state-graph.ts';
import type { Tool } from '../tool.ts';

export const callFields = { tool: z.string(), args: z.unknown() };

export interface AskedCall {
  tool: string;
  args: unknown;
}

type Naming = Pick<AgentDefinition<Fields>, 'name' | 'version' | 'description' | 'undoOn'>;

/** Its name has a dot, which no author's agent may have. */
export function internalAgent<F extends Fields>(definition: AgentDefinition<F>): Agent {
  const { name } = definition;
  const agent = defineAgent({ ...definition, name: 'internal' });
  return { ...agent, name, isInternal: true, definition: { ...agent.definition, name } };
}

export function isCallAgent(name: string): boolean {
  return name.endsWith('.call');
}

export function callAgent(
  naming: Naming,
  tools: ReadonlyMap<string, Tool>,
  options: { minApprovers?: number } = {},
): Agent {
  const outcomeFields = { result: perRun(z.unknown().default(null)), editedArgs: perRun(z.unknown().default(null)) };
  const graph = new StateGraph({ ...callFields, ...outcomeFields })
    .addNode('call', async ({ tool: name, args }, ctx) => {
      const tool = tools.get(name);
      if (!tool) throw new ToolError('UNKNOWN_TOOL', `There is no longer a tool "${name}".`);
      let editedArgs: unknown = null;
      const result = await ctx.call(tool, args, { ...options, key: 'call', onEdit: (edited) => (editedArgs = edited) });
      return { result, editedArgs };
    })
    .addEdge(START, 'call')
    .addEdge('call', END)
    .compile();
  return { ...internalAgent({ ...naming, graph, input: ['tool', 'args'], output: ['result', 'editedArgs'] }), tools };
}
