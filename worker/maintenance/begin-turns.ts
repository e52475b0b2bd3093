import type { Runtime } from '../../runtime/runtime.ts';
import { beginNextTurn, threadsBetweenTurns } from '../../runtime/threads/turns.ts';
import { SWEEP_BATCH } from './chore.ts';

/** Starts a thread's next run, where the process that ended the last one died before it could. */
export async function beginTurns({ db, writer }: Runtime): Promise<boolean> {
  const threadIds = await threadsBetweenTurns(db, SWEEP_BATCH);
  for (const id of threadIds) await writer.transaction('turn.begin', (write) => beginNextTurn(write, id));
  return threadIds.length === SWEEP_BATCH;
}
