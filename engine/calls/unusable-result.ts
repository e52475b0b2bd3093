import { z } from 'zod';
import { GraphError, messageOf } from '../../graph/errors.ts';
import { ToolError } from '../../sdk/errors.ts';
import type { Execution } from '../execution.ts';
import { mustNotRepeat } from '../replay/matching.ts';
import { askPerson } from './send-call.ts';

/** After this many more results, the fault is taken to be the node's own. */
const MAX_ASKS = 2;

/**
 * A tool with no `output` lets a person record any result, and its node may be unable to read it. The effect has happened,
 * so that must not end as a failure: the person is asked again, and told what the node missed.
 */
export async function askAgainIfUnusable(execution: Execution, path: string, error: unknown): Promise<void> {
  const { callLog, host } = execution;
  // A result that a later effect rests on cannot be changed any more.
  const last = callLog?.calls.findLast((call) => call.scope === path && mustNotRepeat(call) && call.attempts > 0);
  const resolved = callLog?.calls.findLast((call) => call.scope === path && call.isResolved);
  if (resolved?.status !== 'succeeded' || (last && last.position > resolved.position) || host.isEnding) return;
  if (host.agent.tools.get(resolved.name)?.definition.output || !isMisreading(error)) return;
  if (resolved.revisions >= MAX_ASKS) return;
  const message = `A person recorded that this happened, but the node cannot use the result that they gave. ${messageOf(error)}`;
  Object.assign(resolved, { revisions: resolved.revisions + 1, error: { code: 'RESULT_UNUSABLE', message } });
  await askPerson(execution, resolved);
}

function isMisreading(error: unknown): boolean {
  if (error instanceof ToolError) return error.code === 'INVALID_ARGUMENTS';
  // By name, since the runtime's own errors may be of another realm. One with a cause is a failed `fetch`.
  const { name, cause } = Object(error) as Partial<Error>;
  return (name === 'TypeError' && cause === undefined) || error instanceof z.ZodError || error instanceof GraphError;
}
