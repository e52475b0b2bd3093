import { linesWithHeldRuns } from '../../runtime/queue/backlog.ts';
import type { Runtime } from '../../runtime/runtime.ts';

/** Gives jobs to the held runs of every backlog that has room for them. */
export async function advanceLines({ db, writer }: Runtime): Promise<void> {
  for (const line of await linesWithHeldRuns(db)) await writer.advanceLine(line);
}
