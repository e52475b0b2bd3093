/**
 * A key names a call's place in its run. A run that is restored from a backup has the same keys as before, but what it has
 * read since may lead it to put another payment in a place, or the same payment in another.
 */
import type { Execution } from '../execution.ts';
import { isWatch, type Call } from '../journal.ts';

function isRead(call: Pick<Call, 'kind' | 'name' | 'effect'>): boolean {
  return call.kind === 'once' || (call.kind === 'tool' && call.effect === null) || isWatch(call);
}

/** Whether this effect may have been sent under another key before the restore. */
export async function mayHaveAnotherKey(execution: Execution, call: Call): Promise<boolean> {
  const { sinceBackup } = execution.host;
  if (!sinceBackup) return false;
  const { calls, isBranch } = await execution.record(sinceBackup);
  if (!calls.some(({ id }) => id === call.id)) return false;
  // A model may take any way.
  if (calls.some(({ kind }) => kind === 'model')) return true;
  if (!calls.some(isRead)) return false;
  // Within a step, the author's `key` tells the calls of a tool apart in whatever order they come.
  const toldApart = new Set(call.key === null ? [call.id] : execution.callLog?.calls.map(({ id }) => id));
  return isBranch || calls.some(({ id, name }) => name === call.name && !toldApart.has(id));
}
