import type { Runtime } from '../../runtime/runtime.ts';
import { stepsToWake, wakeSteps } from '../../runtime/steps/wake-steps.ts';
import { SWEEP_BATCH } from './chore.ts';

/** Wakes the parked steps whose timer or backoff has run out, or that were granted a slot. */
export async function wakeDueSteps({ db, writer }: Runtime): Promise<boolean> {
  const stepIds = await stepsToWake(db, SWEEP_BATCH);
  if (stepIds.length > 0) await writer.statement('step.wake', (write) => wakeSteps(write, stepIds));
  return stepIds.length >= SWEEP_BATCH;
}
