import { NIL } from 'uuid';
import { oldThreads, pruneThreads, type ThreadCursor } from '../../runtime/erasure/prune.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Chore } from './chore.ts';

/** Small, so that no transaction holds its locks for long. */
const BATCH = 100;
const MAX_PAUSE_MS = 3_600_000;
const BEGINNING: ThreadCursor = { tenant: '', createdAt: new Date(0), id: NIL };

/** Erases threads that are past their retention. It reads all old threads each time: an index of idle ones would cost every run. */
export function retentionChore({ db, writer, states }: Runtime, retentionMs: number): Chore {
  let after = BEGINNING;
  return {
    name: 'prune old threads',
    everyMs: Math.min(retentionMs / 10, MAX_PAUSE_MS),
    isLong: true,
    async run() {
      const old = await oldThreads(db, after, retentionMs, BATCH);
      after = old[BATCH - 1] ?? BEGINNING;
      const ids = old.filter(({ isDone }) => isDone).map(({ id }) => id);
      if (ids.length > 0)
        states.forget(await writer.transaction('upkeep', (write) => pruneThreads(write, ids, retentionMs)));
      return after !== BEGINNING;
    },
  };
}
