import { dropExpiredUses } from '../../runtime/allowances/allowance-rows.ts';
import { dropExpiredCache } from '../../runtime/calls/cache.ts';
import { dropExpiredEvents } from '../../runtime/events/event-rows.ts';
import { dropExpiredMemories } from '../../runtime/memory/memory-rows.ts';
import { dropExpiredReceipts } from '../../runtime/requests/receipts.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { sweepPause, type Chore } from './chore.ts';

const BATCH = 500;
/** No read returns what has expired, so deleting it is in no hurry. */
const SWEEPS_BETWEEN = 30;

export function expiryChore(runtime: Runtime): Chore {
  const { writer } = runtime;
  return {
    name: 'delete what has expired',
    everyMs: SWEEPS_BETWEEN * sweepPause(runtime),
    async run() {
      const counts: number[] = [];
      for (const drop of [
        dropExpiredCache,
        dropExpiredMemories,
        dropExpiredEvents,
        dropExpiredUses,
        dropExpiredReceipts,
      ])
        counts.push(await writer.statement('upkeep', (write) => drop(write, BATCH)));
      return counts.includes(BATCH);
    },
  };
}
