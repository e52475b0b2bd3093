import { endedAwaitedRuns } from '../../runtime/runs/awaited-runs.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { SWEEP_BATCH } from './chore.ts';

/** Wakes the runs that wait for one that has ended, and cancels a cancelled run's children, where a process died before it could. */
export async function followAwaitedRuns({ db, writer }: Runtime): Promise<boolean> {
  const ended = await endedAwaitedRuns(db, SWEEP_BATCH);
  await Promise.all(ended.map((runId) => writer.wakeWatchers(runId)));
  const marks = await db.childCancel.findMany({ orderBy: { runId: 'desc' }, take: SWEEP_BATCH });
  await writer.cancelChildren(marks);
  return ended.length === SWEEP_BATCH || marks.length === SWEEP_BATCH;
}
