import type { Outcome } from '../../graph/planner.ts';
import { withdrawApprovals } from '../approvals/request-approval.ts';
import { audit } from '../audit/record.ts';
import { fromNow, json, type Write } from '../db/database.ts';
import { releaseSlots } from '../guards/slots.ts';
import { lockRun, refreshStatus } from '../runs/lock-run.ts';
import { lockStep, StepLost } from './claims.ts';
import { commitSteps, type Commit, type StepWork } from './commit-steps.ts';

/**
 * Finishes a step under its run's lock, where one statement will not do. The last step of a round calls `close` with all
 * the round's outcomes and commits the merge in the same transaction, so no round is ever left with nobody to close it.
 */
export async function finishStep(
  write: Write,
  work: StepWork,
  outcome: Outcome,
  close: (outcomes: Outcome[], workedMs: number) => Commit,
  alongside?: (write: Write) => Promise<void>,
): Promise<void> {
  const { sql } = write;
  const { step, token } = work;
  const run = await lockRun(write, step.runId);
  await lockStep(write, { stepId: step.id, runId: step.runId, token });
  if (run.ending !== step.ending) throw new StepLost();
  if (token) {
    await withdrawApprovals(write, run, { stepIds: [step.id], actor: 'system', because: 'not_needed' });
    await releaseSlots(write, { stepIds: [step.id] });
  }

  await alongside?.(write);

  const round = { runId: step.runId, round: step.round };
  const unfinished = await sql.step.findFirst({
    where: { ...round, id: { not: step.id }, status: { not: 'succeeded' } },
    select: { id: true },
  });
  if (!unfinished) {
    const steps = await sql.step.findMany({
      where: round,
      select: { id: true, outcome: true, workedMs: true },
      orderBy: { position: 'asc' },
    });
    const outcomes = steps.map((each) => (each.id === step.id ? outcome : (each.outcome as Outcome)));
    // Branches work side by side, so a round costs as much as its slowest.
    await commitSteps(write, [close(outcomes, Math.max(work.workedMs, ...steps.map((each) => each.workedMs)))]);
    return;
  }

  await sql.$executeRaw`
    WITH counted AS (UPDATE runs SET finished_steps = finished_steps + 1 WHERE id = ${step.runId}::uuid RETURNING finished_steps)
    UPDATE steps SET status = 'succeeded', is_claimed = false, due_at = NULL, outcome = ${json(outcome)}, ordinal = finished_steps,
      worked_ms = ${Math.round(work.workedMs)}::int, revision = ${work.revision}, finished_at = now(),
      started_at = coalesce(started_at, ${fromNow(-work.elapsedMs)})
    FROM counted WHERE id = ${step.id}::uuid`;
  await audit(write, {
    tenant: run.tenant,
    runId: run.id,
    stepId: step.id,
    actor: `node:${step.node}`,
    action: 'step.succeeded',
  });
  await refreshStatus(write, run.id);
}
