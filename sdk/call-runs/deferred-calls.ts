/**
 * Lets a tool loop go on while a call waits for its approval. A run of `<agent>.report` has the call made, waits for it,
 * and brings its outcome back. The call is a run of its own, of `<agent>.call`, so that cancelling it leaves one to tell.
 */
import { isDeepStrictEqual } from 'node:util';
import { HoldpointError, type Failure } from '../../graph/errors.ts';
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
  const agent = `${ctx.agent}.report`;
  const metadata = { conversation: ctx.threadId };
  const own = comparableArguments(tool, args);
  // A call counts until its outcome has been told, or the model could ask again for what has just been paid.
  const untold = await ctx.listRuns({ agent, metadata, live: true, limit: MAX_PENDING });
  if (untold.some(({ input }) => input.tool === tool.name && isSameArguments(tool, input.args, own)))
    return ASKED_BEFORE;
  try {
    return { result: await ctx.call(tool, args, { key, waitForApproval: false }) };
  } catch (error) {
    if (!(error instanceof ToolError && error.code === 'APPROVAL_NEEDED')) throw error;
  }
  if (untold.length >= MAX_PENDING) {
    throw new ToolError('TOO_MANY_PENDING', `${MAX_PENDING} calls wait for approval already, so this was not asked.`);
  }
  await ctx.startRun({ agent, input: { tool: tool.name, args }, metadata });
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
  const description = `Makes the calls of "${name}" that wait for an approval.`;
  // The gate has said that a person is needed. On its new thread the call could otherwise find an allowance unused.
  const caller = callAgent({ name: `${name}.call`, version, description, undoOn: definition.undoOn }, tools, {
    minApprovers: 1,
  });
  return [caller, reportAgent(agent, maxResultLength)];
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

  /** Whether the agent has told the user. It has not if its model fails, or if staff have the thread. */
  async function letAgentTell(messages: NewMessage[], ctx: Context): Promise<boolean> {
    const asker = await ctx.getRun(ctx.parent?.runId ?? '');
    if (!asker) return false;
    const input = { ...inputToRepeat(agent, asker.input), messages };
    const telling = await ctx.startRun({ agent: name, threadId: asker.threadId, input }).catch(refusalOf);
    if (!('id' in telling)) return false;
    const { status, reply } = await ctx.waitForRun(telling.id);
    return status === 'succeeded' && reply !== null;
  }

  const graph = new StateGraph(callFields)
    .addNode('report', async (asked, ctx) => {
      const threadId = ctx.parent?.threadId ?? '';
      const request = { agent: `${name}.call`, input: asked, metadata: { conversation: threadId } };
      const call = await ctx.startRun(request).catch(refusalOf);
      const outcome = 'id' in call ? outcomeOf(await ctx.waitForRun(call.id)) : call;
      if (await letAgentTell(resultMessages(asked, outcome, `call_${ctx.runId.replaceAll('-', '')}`), ctx)) return;
      const content = `Your request that was waiting for approval ${'error' in outcome ? 'did not go through' : 'has been carried out'}.`;
      await ctx.postMessage({ threadId, content });
    })
    .addEdge(START, 'report')
    .addEdge('report', END)
    .compile();
  const description = `Brings the outcome of a call back to the conversation of "${name}" that asked for it.`;
  const limits = { depth: agent.limits.depth };
  return internalAgent({ name: `${name}.report`, version, description, graph, output: [], limits });
}

/** A run that cannot be started is an outcome that the user must still hear. */
function refusalOf(error: unknown): { error: Failure } {
  if (error instanceof HoldpointError) return { error: { code: error.code, message: error.message } };
  throw error;
}
