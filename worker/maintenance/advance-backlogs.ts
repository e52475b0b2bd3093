import { backlogsWithHeldRuns } from '../../runtime/queue/backlog.ts';
import type { Runtime } from '../../runtime/runtime.ts';

/** Gives jobs to the held runs of every backlog that has room for them. */
export async function advanceBacklogs({ db, writer }: Runtime): Promise<void> {
  for (const backlog of await backlogsWithHeldRuns(db)) await writer.advanceBacklog(backlog);
}
