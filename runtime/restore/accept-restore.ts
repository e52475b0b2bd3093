import type { Caller } from '../access/ownership.ts';
import type { Runtime } from '../runtime.ts';
import { markRestored, type Restored } from './mark-restored.ts';

/** Readies a database that came from a backup. No other process may be running. It is safe to repeat. */
export async function acceptRestore({ db, queues, writer }: Runtime, { actor }: Caller): Promise<Restored> {
  // The queues are ahead of the database, and would take a step's next job for one that they have already done.
  const versions = await db.$queryRaw<{ agent: string; version: number }[]>`SELECT DISTINCT agent, version FROM runs`;
  for (const versioned of versions) await queues.of(versioned).obliterate({ force: true });
  return writer.transaction('upkeep', (write) => markRestored(write, actor));
}
