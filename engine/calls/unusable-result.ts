import { z } from 'zod';
import { GraphError, messageOf } from '../../graph/errors.ts';
import type { Execution } from '../execution.ts';
import { askPerson } from './send-call.ts';

/**
 * A tool with no `output` lets a person record any result, and its node may be unable to read it. The effect has happened,
 * so that must not end as a failure: the person is asked again, and told what the node missed.
 */
export async function askAgainIfUnusable(execution: Execution, path: string, error: unknown): Promise<void> {
  const last = execution.callLog?.calls.findLast((call) => call.scope === path && call.kind !== 'attempt');
  if (!last?.isResolved || last.status !== 'succeeded' || execution.host.isEnding) return;
  if (execution.host.agent.tools.get(last.name)?.definition.output) return;
  // By name, since the runtime's own errors may be of another realm.
  const isMisread =
    (error as Error | null)?.name === 'TypeError' || error instanceof z.ZodError || error instanceof GraphError;
  if (!isMisread) return;
  const message = `A person recorded that this happened, but the node cannot use the result that they gave. ${messageOf(error)}`;
  Object.assign(last, { result: null, error: { code: 'RESULT_UNUSABLE', message } });
  await askPerson(execution, last);
}
