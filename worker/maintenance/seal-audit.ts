import { Sealer } from '../../runtime/audit/seal.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { sweepPause, type Chore } from './chore.ts';

/** Throws if this process has the wrong audit secret: it could seal nothing, and so would send no webhook. */
export async function startSealer(runtime: Runtime): Promise<Chore> {
  const { db, auditSecret, writer } = runtime;
  const sealer = new Sealer(db, auditSecret, (work) => writer.transaction('upkeep', ({ sql }) => work(sql)));
  await sealer.open();
  return { name: 'seal audit records', everyMs: sweepPause(runtime), run: () => sealer.seal() };
}
