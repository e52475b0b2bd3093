import { START } from '../../graph/routing.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import {
  hasDueSteps,
  nodeLabel,
  redispatch,
  strandStep,
  takeDueSteps,
  type DueStep,
  type Sweep,
} from '../../runtime/steps/recover-steps.ts';
import type { Heartbeat } from '../heartbeat.ts';
import { SWEEP_BATCH } from './chore.ts';

/**
 * Gives a new job to each ready step that has lost its worker or its job, and sets aside one that no live worker can run.
 * With `isAlone`, no other process exists, so a job that was started is a job that crashed.
 */
export async function recoverSteps(
  { db, queues, writer }: Runtime,
  heartbeat: Heartbeat,
  { isAlone = false } = {},
): Promise<boolean> {
  // Asked each time, since the process may stand still between the two statements.
  const sweep = (): Sweep => ({ limit: SWEEP_BATCH, takesLeases: isAlone || heartbeat.hasHadTimeToRenew });
  if (!(await hasDueSteps(db, sweep()))) return false;
  const { unclaimed, count } = await writer.statement('step.recover', (write) => takeDueSteps(write, sweep()));
  const canRun = ({ agent, version, node, isSettling }: DueStep): boolean =>
    heartbeat.anyWorkerHas(nodeLabel(agent, version, isSettling ? START : node));
  if (!unclaimed.every(canRun)) await heartbeat.announce();
  for (const step of unclaimed.filter((each) => !canRun(each)))
    await writer.transaction('step.strand', (write) => strandStep(write, step));

  const found = await Promise.all(
    unclaimed.filter(canRun).map(async (step) => ({ step, job: await queues.find(step) })),
  );
  const lost = found.flatMap(({ step, job }) => {
    const isDead = isAlone && job?.processedOn !== undefined;
    return job && !job.finishedOn && !isDead ? [] : [{ ...step, hasCrashed: isDead || Boolean(job?.failedReason) }];
  });
  if (lost.length > 0) await writer.statement('step.recover', (write) => redispatch(write, lost));
  // A queue that never empties would never reach its low-priority jobs. One is raised each sweep, so a flood still waits.
  const passedOver = found.find(({ job }) => job?.priority && !job.processedOn)?.job;
  await passedOver?.changePriority({ priority: 0 });
  return count === SWEEP_BATCH;
}
