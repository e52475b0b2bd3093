/** Finds what a crash, a lost job or the passing of time has left to do. Every worker sweeps, and all of it is safe twice. */
import { START } from '../../graph/routing.ts';
import { dueApprovals, expireApproval, markOverdue } from '../../runtime/approvals/deadlines.ts';
import { batched } from '../../runtime/db/batch.ts';
import { linesWithHeldRuns } from '../../runtime/queue/backlog.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { mayNeedSweeping } from '../../runtime/steps/due-work.ts';
import {
  hasDueSteps,
  nodeLabel,
  redispatch,
  rescuableSteps,
  rescueStep,
  strandStep,
  takeDueSteps,
  type DueStep,
} from '../../runtime/steps/recover-steps.ts';
import { stepsToWake, wakeSteps } from '../../runtime/steps/wake-steps.ts';
import { beginNextTurn, threadsBetweenTurns } from '../../runtime/threads/turns.ts';
import type { Fleet } from '../fleet.ts';
import { sweepPause, type Chore } from './chore.ts';
import { expiryChore } from './drop-expired.ts';

const BATCH = 200;

export function sweeperChores(runtime: Runtime, fleet: Fleet): Chore[] {
  const everyMs = sweepPause(runtime);
  // An idle worker asks this one question for all its sweeps.
  const isAnyDue = batched(async (names: string[]) => {
    const isDue = await mayNeedSweeping(runtime.db);
    return names.map(() => isDue);
  });
  const sweep = (name: string, run: (runtime: Runtime, fleet: Fleet) => Promise<boolean | void>): Chore => ({
    name,
    everyMs,
    run: async () => (await isAnyDue(name)) && run(runtime, fleet),
  });
  return [
    sweep('wake steps', wakeDueSteps),
    sweep('age approvals', ageApprovals),
    sweep('begin turns', beginTurns),
    sweep('advance lines', advanceLines),
    sweep('recover steps', recoverSteps),
    sweep('rescue steps', rescueSteps),
    expiryChore(runtime),
  ];
}

async function wakeDueSteps({ db, writer }: Runtime): Promise<boolean> {
  const stepIds = await stepsToWake(db, BATCH);
  if (stepIds.length > 0) await writer.statement('step.wake', (write) => wakeSteps(write, stepIds));
  return stepIds.length >= BATCH;
}

async function ageApprovals({ db, writer }: Runtime): Promise<boolean> {
  const overdue = await writer.statement('upkeep', (write) => markOverdue(write, BATCH));
  const due = await dueApprovals(db, BATCH);
  for (const approval of due) await writer.transaction('approval.expire', (write) => expireApproval(write, approval));
  return overdue === BATCH || due.length === BATCH;
}

async function beginTurns({ db, writer }: Runtime): Promise<boolean> {
  const threadIds = await threadsBetweenTurns(db, BATCH);
  for (const id of threadIds) await writer.transaction('turn.begin', (write) => beginNextTurn(write, id));
  return threadIds.length === BATCH;
}

async function advanceLines({ db, writer }: Runtime): Promise<void> {
  for (const line of await linesWithHeldRuns(db)) await writer.advanceLine(line);
}

/** With `isAlone`, no other process exists, so a job that was started is a job that crashed. */
export async function recoverSteps(
  { db, queues, writer }: Runtime,
  fleet: Fleet,
  { isAlone = false } = {},
): Promise<boolean> {
  const sweep = { limit: BATCH, takesLeases: isAlone || fleet.hasHadTimeToRenew };
  if (!(await hasDueSteps(db, sweep))) return false;
  const { unclaimed, count } = await writer.statement('step.recover', (write) => takeDueSteps(write, sweep));
  const canRun = ({ agent, version, node, isSettling }: DueStep): boolean =>
    fleet.has(nodeLabel(agent, version, isSettling ? START : node));
  if (!unclaimed.every(canRun)) await fleet.announce();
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
  // A queue that never empties would never get to its backlog. One at a time, so that no flood gets out this way.
  const passedOver = found.find(({ job }) => job?.priority && !job.processedOn)?.job;
  await passedOver?.changePriority({ priority: 0 });
  return count === BATCH;
}

async function rescueSteps({ db, writer }: Runtime, fleet: Fleet): Promise<boolean> {
  const steps = await rescuableSteps(db, fleet.ownNodes, BATCH);
  for (const step of steps) await writer.transaction('step.rescue', (write) => rescueStep(write, step));
  return steps.length === BATCH;
}
