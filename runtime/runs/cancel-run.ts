import { findRun, type Caller } from '../access/ownership.ts';
import { conflict } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { cancelRun } from './end-run.ts';

/** Refused if the run has ended in another way. */
export async function cancel({ db, writer }: Runtime, caller: Caller, runId: string): Promise<void> {
  const { id } = await findRun(db, caller, runId);
  await writer.transaction('run.cancel', (write) => cancelRun(write, id, caller.actor));
  const { status } = await findRun(db, caller, id);
  if (status === 'succeeded' || status === 'failed') throw conflict('RUN_ENDED', `The run has already ${status}.`);
}
