import { jest } from '@jest/globals';
import { defineAgent, defineTool, END, START, StateGraph, ToolError, z } from 'holdpoint';
import type { Context, Tool, ToolContext } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import type { AgentDefinition } from '../../sdk/agent.ts';
import type { NodePolicy } from '../../sdk/state-graph.ts';
import type { ToolDefinition } from '../../sdk/tool.ts';
import type { TestKitOptions } from '../../testing/test-kit.ts';

const input = z.object({ amount: z.int().positive() });
export const fields = { result: z.unknown().optional() };

type Run = (args: z.output<typeof input>, ctx: ToolContext) => unknown;

/** A tool whose `sent` records every attempt that reached it. By default it only reads, and returns the amount. */
export function aTool(name: string, options: Partial<ToolDefinition<typeof input, unknown>> = {}) {
  const sent = jest.fn<Run>(options.run ?? (({ amount }) => amount));
  return {
    ...defineTool({ name, description: '', input, ...options, run: sent }),
    sent,
    amounts: () => sent.mock.calls.map(([args]) => args.amount),
    keys: () => sent.mock.calls.map(([, ctx]) => ctx.idempotencyKey),
  };
}

export const anEffect: typeof aTool = (name, options) => aTool(name, { effect: 'idempotent', ...options });

export function down(): never {
  throw new Error('Connection reset.');
}

export function refuse(): never {
  throw new ToolError('DECLINED', 'The card was declined.');
}

export const hang = () => new Promise<never>(() => {});
export const codeOf = (error: unknown) => (error as ToolError).code;

interface Setup extends Pick<TestKitOptions, 'model'> {
  tools?: Tool[];
  node?: Partial<NodePolicy> & { onError?: 'mend' };
  agent?: Pick<AgentDefinition<typeof fields>, 'limits' | 'fallback'>;
}

type Body = (ctx: Context) => unknown;

/** A graph whose `result` is what `body` returns or, by the error route `mend`, the error. */
export function graphOf(
  body: Body | { shape: ReturnType<StateGraph<{}>['compile']>['shape'] },
  node: Setup['node'] = {},
) {
  const graph = new StateGraph(fields)
    .addNode(
      'work',
      typeof body === 'function' ? async (_, ctx) => ({ result: (await body(ctx)) ?? null }) : body,
      node,
    )
    .addEdge(START, 'work')
    .addEdge('work', END);
  if (node.onError) graph.addNode('mend', (_state, ctx) => ({ result: ctx.error })).addEdge('mend', END);
  return graph.compile();
}

export function agentOf(body: Parameters<typeof graphOf>[0], { tools, node, agent }: Setup = {}) {
  return defineAgent({ name: 'tested', graph: graphOf(body, node), tools, ...agent });
}

export async function start(body: Parameters<typeof graphOf>[0], setup: Setup = {}) {
  const kit = testKit(agentOf(body, setup), { model: setup.model });
  return Object.assign(await kit.run(), { kit });
}
