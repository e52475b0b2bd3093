import { messageOf } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { ToolError } from '../../sdk/errors.ts';
import { INTERNALS, type Internals } from '../../sdk/memory/access.ts';
import type { Embedding } from '../../sdk/memory/store.ts';
import { guardsOf } from '../../sdk/policies.ts';
import { moneyOf, parseResult, type Tool, type ToolContext } from '../../sdk/tool.ts';
import type { Execution } from '../execution.ts';
import { sentArguments, type Call } from '../journal.ts';
import { traceCheck, traceparentOf, traceTool } from '../spans.ts';
import { unsupervised } from '../supervision.ts';
import { embed } from './embed.ts';
import { isInDoubt, UnusableResult, type Operation } from './send-call.ts';
import { undoArguments, undoPlanOf } from './undo-plan.ts';

const DEFAULT_TIMEOUT_MS = 30_000;

/** Notes on a call that has yet to be sent what the ledger and an undo will need of it. */
export async function describeEffect(execution: Execution, tool: Tool, call: Call): Promise<void> {
  const { agent, supervision } = execution.host;
  const author = execution.authorAt(call.scope, tool.name);
  call.money = tool.definition.money ? await supervision.enter(author, () => moneyOf(tool, sentArguments(call))) : null;
  Object.assign(call, { byAllowance: false, undo: undoPlanOf(agent, tool, call) });
}

export function toolOperation(tool: Tool, call: Call, execution: Execution): Operation {
  const { host } = execution;
  const { identity, tracing } = host;
  const { check, run, backup, timeoutMs = DEFAULT_TIMEOUT_MS, retry = {} } = tool.definition;
  const label = `Tool "${tool.name}"`;
  // Each use gets a copy, so that nothing the tool does can change what was approved and recorded.
  const args = (): Json => JSON.parse(JSON.stringify(sentArguments(call))) as Json;
  const embedTexts: Internals['embed'] = (texts, signal) =>
    host.supervision.leave(() => embed(host, call, texts, signal));
  const context = (signal: AbortSignal): ToolContext => ({
    ...identity,
    idempotencyKey: call.id,
    attempt: call.attempts + (isInDoubt(execution, call) ? 1 : 0),
    signal,
    traceparent: traceparentOf() ?? tracing?.traceparent,
    embed: (texts) => embedTexts(texts, signal),
  });
  const internals: Internals = {
    memoryOf: (userId) => unsupervised(host.supervision, host.memoryOf(userId)),
    embed: host.searchesVectors ? embedTexts : async (): Promise<Embedding[]> => [],
  };
  async function runTool(signal: AbortSignal): Promise<Json> {
    const returned = await run(args(), Object.defineProperty(context(signal), INTERNALS, { value: internals }));
    try {
      return parseResult(tool, returned);
    } catch (error) {
      throw new UnusableResult('TOOL_FAILED', `${label} returned an invalid result. ${messageOf(error)}`);
    }
  }
  return {
    label,
    timeoutMs,
    retry,
    guards: {
      ...guardsOf(`tool:${tool.name}`, tool.definition, args()),
      locks: locksOf(execution, tool, call, args()),
    },
    hasBackupEffect: backup?.effect !== undefined,
    check: check && ((signal) => traceCheck({ call, signal, tracing }, () => check(args(), context(signal)))),
    send: async (signal) => ({
      result: await traceTool({ call, signal, tracing }, sentArguments(call), () => runTool(signal)),
    }),
    undoArguments: () =>
      host.supervision.enter(execution.authorAt(call.scope, tool.name), () => undoArguments(tool, call)),
    classify: (thrown) => new ToolError('TOOL_FAILED', `${label} failed: ${messageOf(thrown)}`, { transient: true }),
  };
}

/** A backup does its tool's work, so it takes that tool's lock as well as its own. */
function locksOf(execution: Execution, tool: Tool, call: Call, args: Json): string[] {
  const { lock } = tool.definition;
  const inherited = [...execution.host.agent.tools.values()]
    .filter(({ definition }) => definition.backup?.name === tool.name)
    .flatMap((primary) => {
      const failed = execution.callLog?.calls.find(
        ({ name, scope, digest, status }) =>
          name === primary.name && scope === call.scope && digest === call.digest && status === 'failed',
      );
      return failed ? locksOf(execution, primary, failed, failed.args) : [];
    });
  return [...new Set(lock ? [String(lock(args)), ...inherited] : inherited)].toSorted();
}

/** A deploy may have changed what the tool declares. Once the call is sent, the stricter of the two holds. */
export function effectNow(call: Call, { effect }: Tool): Call['effect'] {
  if (call.status === 'pending') return effect ?? null;
  if (call.effect === effect) return effect;
  // It was sent with no promise that a repeat would be recognised, or has none now.
  return (call.effect ?? effect) ? 'at-most-once' : null;
}
