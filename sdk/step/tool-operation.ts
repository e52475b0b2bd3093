import { messageOf } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { ToolError } from '../errors.ts';
import type { Call } from '../journal.ts';
import { INTERNALS } from '../memory/access.ts';
import { guardsOf } from '../policies.ts';
import { parseResult, type Tool, type ToolContext } from '../tool.ts';
import { UnusableResult, type Operation } from './attempts.ts';
import type { Host } from './execution.ts';
import { traceCheck, traceparentOf, traceTool } from './spans.ts';

const DEFAULT_TIMEOUT_MS = 30_000;

/** The arguments that are sent: those that were signed, where the call needed an approval. */
export function sentArguments({ approval, args }: Pick<Call, 'approval' | 'args'>): Json {
  return approval?.status === 'approved' ? approval.args : args;
}

export function toolOperation(tool: Tool, call: Call, host: Host): Operation {
  const { identity, tracing } = host;
  const { lock, check, run, timeoutMs = DEFAULT_TIMEOUT_MS, retry = {} } = tool.definition;
  const label = `Tool "${tool.name}"`;
  // Each use gets a copy, so that nothing the tool does can change what was approved and recorded.
  const args = (): Json => JSON.parse(JSON.stringify(sentArguments(call))) as Json;
  const context = (signal: AbortSignal): ToolContext => ({
    ...identity,
    idempotencyKey: call.id,
    attempt: call.attempts,
    signal,
    traceparent: traceparentOf() ?? tracing?.traceparent,
  });
  async function runTool(signal: AbortSignal): Promise<Json> {
    const returned = await run(args(), Object.defineProperty(context(signal), INTERNALS, { value: { host, call } }));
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
    guards: { ...guardsOf(`tool:${tool.name}`, tool.definition, args()), lock: lock && String(lock(args())) },
    check: check && ((signal) => traceCheck({ call, signal, tracing }, () => check(args(), context(signal)))),
    send: async (signal) => ({
      result: await traceTool({ call, signal, tracing }, sentArguments(call), () => runTool(signal)),
    }),
    classify: (thrown) => new ToolError('TOOL_FAILED', `${label} failed: ${messageOf(thrown)}`, { transient: true }),
  };
}
