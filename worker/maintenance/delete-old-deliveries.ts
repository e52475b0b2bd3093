import type { Runtime } from '../../runtime/runtime.ts';
import { deleteOldDeliveries } from '../../runtime/webhooks/deliveries.ts';
import type { Chore } from './chore.ts';

const HOUR_MS = 3_600_000;
const KEPT_MS = 30 * 24 * HOUR_MS;
const BATCH = 5000;

export function oldDeliveriesChore({ db }: Runtime): Chore {
  const run = async (): Promise<boolean> => (await deleteOldDeliveries(db, KEPT_MS, BATCH)) === BATCH;
  return { name: 'delete old deliveries', everyMs: HOUR_MS, run };
}
