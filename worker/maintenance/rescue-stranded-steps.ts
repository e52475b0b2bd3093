import type { Runtime } from '../../runtime/runtime.ts';
import { rescuableSteps, rescueStep } from '../../runtime/steps/recover-steps.ts';
import type { Heartbeat } from '../heartbeat.ts';
import { SWEEP_BATCH } from './chore.ts';

/** Queues the steps that were set aside for want of a worker with their node, if this worker has it. */
export async function rescueStrandedSteps({ db, writer }: Runtime, heartbeat: Heartbeat): Promise<boolean> {
  const steps = await rescuableSteps(db, heartbeat.ownNodes, SWEEP_BATCH);
  for (const step of steps) await writer.transaction('step.rescue', (write) => rescueStep(write, step));
  return steps.length === SWEEP_BATCH;
}
