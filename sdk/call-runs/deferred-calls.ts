/**
 * Lets a tool loop go on while a call waits for its approval. The call becomes a run of `<agent>.call`. A cancelled run
 * cannot speak, so a run of `<agent>.report` waits for that one, and brings its outcome back to the conversation.
 */
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { HoldpointError } from '../../graph/errors.ts';
import type { JsonObject } from '../../graph/json.ts';
import type { NewMessage } from '../../graph/messages.ts';
import { END, START } from '../../graph/routing.ts';
import type { Agent } from '../agent.ts';
import type { Context } from '../context.ts';
import { invalidDefinition, ToolError } from '../errors.ts';
import { StateGraph } from '../state-graph.ts';
import { resultMessage, toldFailure, toldSuccess, type Told } from '../tool-loop/results.ts';
import type { Tool } from '../tool.ts';
import { callAgent, callFields, internalAgent, type AskedCall } from './call-agent.ts';
import { comparableArguments, outcomeOf, type CallOutcome } from './outcome.ts';

/** So that one conversation cannot flood the approvers. */
const MAX_PENDING = 10;

const NOT_DONE_YET = 'Its result will reach you by itself, so do not call it again, and do not say that it is done.';
const PENDING = pending(`This call waits for a person to approve it. ${NOT_DONE_YET}`);
const ASKED_BEFORE = pending(
  'The same call was asked for earlier in this conversation, and is not made twice. You are given its result once, as call_result.',
);

function pending(message: string): Told {
  return { content: JSON.stringify({ status: 'pending', message }) };
}

/** Makes the call now if it needs no person. Otherwise returns what to tell the model meanwhile. */
export async function callOrDefer(
  tool: Tool,
  args: unknown,
  key: string,
  ctx: Context,
): Promise<{ result: unknown } | Told> {
  const metadata = { conversation: ctx.threadId };
  const own = comparableArguments(tool, args);
  const live = await ctx.listRuns({ metadata, live: true, limit: 200 });
  // A call counts until its outcome has been told, or the model could ask again for what has just been paid.
  const untold = live.filter(({ agent }) => agent.startsWith(`${ctx.agent}.`)).map(({ input }) => input);
  if (untold.some((asked) => asked.tool === tool.name && isSameArguments(tool, asked.args, own))) return ASKED_BEFORE;
  try {
    return { result: await ctx.call(tool, args, { key, waitForApproval: false }) };
  } catch (error) {
    if (!(error instanceof ToolError && error.code === 'APPROVAL_NEEDED')) throw error;
  }
  if (new Set(untold.map((asked) => JSON.stringify([asked.tool, asked.args]))).size >= MAX_PENDING) {
    throw new ToolError('TOO_MANY_PENDING', `${MAX_PENDING} calls wait for approval already, so this was not asked.`);
  }
  await ctx.startRun({ agent: `${ctx.agent}.call`, input: { tool: tool.name, args }, metadata });
  return PENDING;
}

function isSameArguments(tool: Tool, earlier: unknown, own: unknown): boolean {
  // A deploy may have changed the schema since.
  return tool.input.safeParse(earlier).success && isDeepStrictEqual(comparableArguments(tool, earlier), own);
}

/** The two agents that see the deferred calls of this one through. */
export function deferringAgents(agent: Agent, maxResultLength: number | undefined): Agent[] {
  const { name, version, tools, graph, definition } = agent;
  if (!graph.schema.messageFields.includes('messages') || definition.input?.includes('messages') === false) {
    throw invalidDefinition(
      `Agent "${name}" has a tool loop that does not wait for approvals, so it must take "messages" as input: that is how a result comes back.`,
    );
  }
  const reporter = reportAgent(agent, maxResultLength);
  function startReport(asked: AskedCall, ctx: Context): Promise<unknown> {
    const { parent } = ctx;
    const input = { ...asked, askedBy: parent?.runId };
    return ctx.startRun({ agent: reporter.name, input, metadata: { conversation: parent?.threadId } });
  }
  const description = `Makes the calls of "${name}" that wait for an approval.`;
  return [
    callAgent({ name: `${name}.call`, version, description, undoOn: definition.undoOn }, tools, startReport),
    reporter,
  ];
}

/** What a new run must be given again: the required fields, and those that each run resets. */
function inputToRepeat({ graph, definition }: Agent, input: JsonObject): JsonObject {
  const repeats = ([name]: [string, unknown]): boolean => {
    const rules = graph.schema.fields.get(name)?.rules;
    return Boolean(rules?.isPerRun ?? (definition.input && rules?.value.safeParse(undefined).error));
  };
  return Object.fromEntries(Object.entries(input).filter(repeats));
}

function reportAgent(agent: Agent, maxResultLength: number | undefined): Agent {
  const { name, version, tools } = agent;
  /** A call and its result, since a model takes a result only after a call. */
  function resultMessages(asked: AskedCall, outcome: CallOutcome, id: string): NewMessage[] {
    const call = { id, type: 'function', function: { name: 'call_result', arguments: JSON.stringify(asked) } } as const;
    const [told, editedArgs] =
      'error' in outcome
        ? [toldFailure(outcome.error)]
        : [toldSuccess(tools.get(asked.tool), outcome.result), outcome.editedArgs];
    return [
      { id, role: 'assistant', tool_calls: [call] },
      resultMessage({ key: `${id}#0`, call }, told, editedArgs, maxResultLength),
    ];
  }

  const graph = new StateGraph({ ...callFields, askedBy: z.string() })
    .addNode('report', async ({ tool, args, askedBy }, ctx) => {
      const call = await ctx.waitForRun(ctx.parent?.runId ?? '');
      const asker = await ctx.getRun(askedBy);
      if (!asker) throw new HoldpointError('NOT_FOUND', 'The conversation has been erased.');
      const { threadId } = asker;
      const outcome = outcomeOf(call);
      const messages = resultMessages({ tool, args }, outcome, `call_${call.id.replaceAll('-', '')}`);
      const telling = await ctx.startRun({
        agent: name,
        threadId,
        input: { ...inputToRepeat(agent, asker.input), messages },
      });
      if ((await ctx.waitForRun(telling.id)).status === 'succeeded') return;
      // The model could not tell it, and the user must still hear.
      const content = `Your request that was waiting for approval ${'error' in outcome ? 'did not go through' : 'has been carried out'}.`;
      await ctx.postMessage({ threadId, content });
    })
    .addEdge(START, 'report')
    .addEdge('report', END)
    .compile();
  const description = `Brings the outcome of a call back to the conversation of "${name}" that asked for it.`;
  return internalAgent({ name: `${name}.report`, version, description, graph, output: [] });
}
