import { messages, type NewMessage } from '../../graph/messages.ts';
import { END, Send, START, type Destinations } from '../../graph/routing.ts';
import type { Context } from '../context.ts';
import { conversationSummary, conversationWindow, type Windowed } from '../memory/window.ts';
import { callsTools } from '../models/history.ts';
import { StateGraph, type Graph } from '../state-graph.ts';
import type { Tool } from '../tool.ts';
import { keyedCalls } from './history.ts';
import { settingsOf, type Conversation, type ToolLoopOptions, type Wiring } from './options.ts';
import type { KeyedCall } from './results.ts';
import { batchesOf, runTool } from './run-tool.ts';
import { takeTurn } from './take-turn.ts';

export interface ToolLoopNodes<State extends Conversation> {
  model: (state: State, ctx: Context) => Promise<{ messages: NewMessage[] }>;
  tool: (call: KeyedCall, ctx: Context) => Promise<{ messages: NewMessage[] }>;
  /** Leaves both nodes. */
  route: (state: State) => Destinations;
  /** For the options of the tool node. */
  tools: readonly Tool[];
  /** For `compile`, plus the rounds of your own nodes. */
  rounds: number;
}

/** An agent that asks a model, makes the calls that it asks for, and asks again until it replies. */
export function toolLoop(options: ToolLoopOptions = {}): Graph<{ messages: ReturnType<typeof messages> }> {
  const { model, tool, route, tools, rounds } = toolLoopNodes(options);
  const fields = { messages: messages() };
  return new StateGraph<typeof fields>({ ...fields, ...(options.memory && { summary: conversationSummary() }) })
    .addNode('model', model)
    .addNode('tool', tool, { tools })
    .addEdge(START, 'model')
    .addConditionalEdges('model', route, ['tool', END])
    .addConditionalEdges('tool', route, ['tool', 'model'])
    .compile({ rounds });
}

/** The parts of `toolLoop`, for a graph of your own that has a `messages` field. */
export function toolLoopNodes<State extends Conversation = Conversation>(
  options: ToolLoopOptions<State> & Wiring = {},
): ToolLoopNodes<State> {
  const { modelNode = 'model', toolNode = 'tool', next = END, ...rest } = options;
  const loop = settingsOf(rest);

  /** A route sees only its own step's result, so the last call of each batch is the one that starts the next. */
  function route({ messages: history }: State): Destinations {
    const last = history.at(-1);
    if (!last || (last.role !== 'tool' && !callsTools(last))) return next;
    const batches = batchesOf(keyedCalls(history.findLast(callsTools)), loop.tools);
    const finished = batches.findIndex((batch) => batch.at(-1)?.key === last.id);
    if (last.role === 'tool' && finished < 0) return [];
    return batches[finished + 1]?.map((call) => new Send(toolNode, call)) ?? modelNode;
  }

  const tool: ToolLoopNodes<State>['tool'] = async (call, ctx) => ({ messages: [await runTool(call, loop, ctx)] });
  return {
    async model(state, ctx) {
      const window = loop.window && (await conversationWindow(state as State & Windowed, ctx, loop.window));
      return { ...window?.update, messages: await takeTurn(loop, state, window?.messages ?? state.messages, ctx) };
    },
    tool: Object.assign(tool, !loop.waitForApproval && { deferral: { maxResultLength: loop.maxResultLength } }),
    route,
    tools: loop.asking.tools,
    rounds: loop.rounds,
  };
}
