import { messageOf } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import type { RunIdentity } from '../context.ts';
import { ToolError } from '../errors.ts';
import type { Call } from '../journal.ts';
import { guardsOf } from '../policies.ts';
import { parseResult, type Tool, type ToolContext } from '../tool.ts';
import { UnusableResult, type Operation } from './attempts.ts';
import { traceTool } from './spans.ts';

const DEFAULT_TIMEOUT_MS = 30_000;

/** The arguments that are sent: those that were signed, where the call needed an approval. */
export function sentArguments({ approval, args }: Pick<Call, 'approval' | 'args'>): Json {
  return approval?.status === 'approved' ? approval.args : args;
}

export function toolOperation(tool: Tool, call: Call, identity: RunIdentity): Operation {
  const { lock, check, run, timeoutMs = DEFAULT_TIMEOUT_MS, retry = {} } = tool.definition;
  const label = `Tool "${tool.name}"`;
  // Each use gets a copy, so that nothing the tool does can change what was approved and recorded.
  const args = (): Json => JSON.parse(JSON.stringify(sentArguments(call))) as Json;
  const context = (signal: AbortSignal): ToolContext => ({
    ...identity,
    idempotencyKey: call.id,
    attempt: call.attempts,
    signal,
  });
  return {
    label,
    timeoutMs,
    retry,
    guards: { ...guardsOf(`tool:${tool.name}`, tool.definition, args()), lock: lock && String(lock(args())) },
    check: check && ((signal) => check(args(), context(signal))),
    async send(signal) {
      const returned = await traceTool(tool.name, call.id, () => run(args(), context(signal)));
      try {
        return { result: parseResult(tool, returned) };
      } catch (error) {
        throw new UnusableResult('TOOL_FAILED', `${label} returned an invalid result. ${messageOf(error)}`);
      }
    },
    classify: (thrown) => new ToolError('TOOL_FAILED', `${label} failed: ${messageOf(thrown)}`, { transient: true }),
  };
}
