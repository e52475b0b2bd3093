import { within } from '../engine/within.ts';
import { messageOf } from '../graph/errors.ts';
import type { Runtime } from './runtime.ts';

const PROBE_MS = 2000;

/** Why each server takes no write from this process, or null where it does. */
export async function probeServers({ db, queues }: Runtime): Promise<Record<'database' | 'queue', string | null>> {
  // It changes nothing, but a read-only server refuses it.
  const write = db.$executeRaw`DELETE FROM workers WHERE false`;
  const [database, queue] = await Promise.all([faultOf(write), faultOf(queues.probe())]);
  return { database, queue };
}

function faultOf(probe: Promise<unknown>): Promise<string | null> {
  // Prisma puts the call that failed before the cause.
  const fault = probe.then(
    () => null,
    (error: unknown) => messageOf(error).trim().split('\n').at(-1) ?? '',
  );
  return within(PROBE_MS, fault, () => `No answer within ${PROBE_MS} ms.`);
}
