import { finishTreeCancel } from '../../runtime/runs/cancel-tree.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Chore } from './chore.ts';

/** Cancels the rest of a tree of runs, where the process that was asked to has died. Helping a live one does no harm. */
export function treeCancelsChore(runtime: Runtime): Chore {
  return {
    name: 'finish tree cancels',
    everyMs: runtime.leaseMs / 2,
    isLong: true,
    async run() {
      for (const mark of await runtime.db.treeCancel.findMany()) await finishTreeCancel(runtime, mark);
    },
  };
}
