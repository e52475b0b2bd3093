/** Stores a run's failure or cancel. `engine/step/end-run.ts` has the rules by which a run ends. */
import { keepsApproved, owesEffect, planCancel } from '../../engine/step/end-run.ts';
import type { Failure } from '../../graph/errors.ts';
import type { HandoffRequest, UndoReport } from '../../sdk/runs.ts';
import { withdrawApprovals } from '../approvals/request-approval.ts';
import { audit, type Actor } from '../audit/record.ts';
import { callOf, WITH_APPROVAL } from '../calls/read-calls.ts';
import { fromNow, json, openStepsOf, type Write } from '../db/database.ts';
import { Prisma, type ChildCancel } from '../db/generated/client.ts';
import { releaseSlots } from '../guards/slots.ts';
import { lockStep } from '../steps/claims.ts';
import type { StepWork } from '../steps/commit-steps.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { endTurn } from '../threads/turns.ts';
import { markAwaitedChildren } from './awaited-runs.ts';
import { hasOpenSteps, lockRun, refreshStatus, type LockedRun } from './lock-run.ts';
import { openUndoStep, saveUndoReport } from './undo-step.ts';

/** With `unlessSent`, a run that may have sent an effect is left to finish. Returns whether the run is cancelled with none sent. */
export async function cancelRun(
  write: Write,
  runId: string,
  actor: Actor,
  { unlessSent = false } = {},
): Promise<boolean> {
  const run = await lockRun(write, runId);
  // With the steps locked, no effect can start between this look and the cancel.
  const open = await lockOpenSteps(write, run);
  const recorded = await write.sql.call.count({
    where: { runId, effect: { not: null }, status: { in: ['started', 'unknown', 'succeeded'] } },
  });
  // A run that came from a backup may have sent what the backup does not show.
  const mayHaveSent = recorded > 0 || run.isRestored;
  const target = { isOpen: open.length > 0, ending: run.ending, mayHaveSent, isUndoing: run.hasBegunUndo };
  const { action, isStopped } = planCancel(target, unlessSent);
  if (action === 'withdraw') {
    await withdrawApprovals(write, run, { stepIds: open, actor, because: 'run_ended' });
    await wakeSteps(write, open);
  } else if (action === 'cancel') {
    await write.sql.run.updateMany({ where: { id: runId }, data: { ending: 'cancelled' } });
    await audit(write, { tenant: run.tenant, runId, actor, action: 'run.cancel_requested' });
    await markAwaitedChildren(write, runId, actor);
    await stopSteps(write, { ...run, ending: 'cancelled' }, open, { actor, keepsApproved: false });
  }
  return isStopped;
}

/** Cancels a run whose parent was cancelled while it waited for it. */
export async function cancelChild(write: Write, { runId, actor }: ChildCancel): Promise<void> {
  const { count } = await write.sql.childCancel.deleteMany({ where: { runId } });
  if (count > 0 && (await write.sql.run.count({ where: { id: runId } }))) await cancelRun(write, runId, actor as Actor);
}

export async function failStep(
  write: Write,
  work: StepWork,
  failure: Failure,
  reply: string | undefined,
  alongside?: (write: Write) => Promise<void>,
): Promise<void> {
  const { sql } = write;
  const { step, token } = work;
  const run = await lockRun(write, step.runId);
  await lockStep(write, { stepId: step.id, runId: run.id, token });
  if (alongside) {
    // It takes a guard, which comes after slots in the order of locks.
    await releaseSlots(write, { stepIds: [step.id] });
    await alongside(write);
  }
  // The step that meets the round limit never ran.
  const startedAt = failure.code === 'ROUND_LIMIT' && !token ? null : fromNow(-work.elapsedMs);
  await sql.$executeRaw`
    UPDATE steps SET status = 'delayed', is_claimed = false, crashes = 0, revision = ${work.revision},
      error = ${json(run.ending ? null : failure)}, started_at = coalesce(started_at, ${startedAt})
    WHERE id = ${step.id}::uuid`;
  if (run.ending) return wakeSteps(write, [step.id]);

  await sql.$executeRaw`
    UPDATE runs SET ending = 'failed', error = ${json(failure)}, reply = coalesce(${json(reply)}, reply) WHERE id = ${run.id}::uuid`;
  const actor: Actor = `node:${step.node}`;
  await audit(write, {
    tenant: run.tenant,
    runId: run.id,
    stepId: step.id,
    actor,
    action: 'step.failed',
    detail: { code: failure.code },
  });
  await stopSteps(write, { ...run, ending: 'failed' }, await lockOpenSteps(write, run), {
    actor: 'system',
    keepsApproved: keepsApproved(failure),
  });
}

/** Closes a step of an ending run, once its effects have settled. */
export async function closeSettledStep(write: Write, { step, token }: StepWork): Promise<void> {
  const run = await lockRun(write, step.runId);
  await lockStep(write, { stepId: step.id, runId: run.id, token });
  await withdrawApprovals(write, run, { stepIds: [step.id], actor: 'system', because: 'run_ended' });
  await closeSteps(write, run, [step.id]);
}

export async function closeUndoStep(
  write: Write,
  { step, token }: StepWork,
  report: UndoReport,
  handoff: HandoffRequest | undefined,
): Promise<void> {
  const run = await lockRun(write, step.runId);
  await lockStep(write, { stepId: step.id, runId: run.id, token });
  await withdrawApprovals(write, run, { stepIds: [step.id], actor: 'system', because: 'run_ended' });
  await releaseSlots(write, { stepIds: [step.id] });
  await saveUndoReport(write, run, step.id, report, handoff);
  await finishRun(write, run);
}

async function lockOpenSteps({ sql }: Write, run: LockedRun): Promise<string[]> {
  const steps = await sql.$queryRaw<{ id: string }[]>`
    SELECT id FROM steps WHERE ${openStepsOf(Prisma.sql`${run.id}::uuid`)} FOR NO KEY UPDATE`;
  return steps.map(({ id }) => id);
}

async function stopSteps(
  write: Write,
  run: LockedRun,
  stepIds: string[],
  how: { actor: Actor; keepsApproved: boolean },
): Promise<void> {
  await withdrawApprovals(write, run, { stepIds, ...how, because: 'run_ended' });
  const steps = await write.sql.step.findMany({
    where: { id: { in: stepIds } },
    select: { id: true, status: true, calls: { where: { effect: { not: null } }, include: WITH_APPROVAL } },
  });
  const { isRestored } = run;
  const owing = steps
    .filter(({ status, calls }) => owesEffect(calls.map(callOf), { isReady: status === 'ready', isRestored }))
    .map(({ id }) => id);
  await write.sql.step.updateMany({ where: { id: { in: owing } }, data: { isSettling: true } });
  await wakeSteps(write, owing);
  await closeSteps(
    write,
    run,
    stepIds.filter((id) => !owing.includes(id)),
  );
  write.after.stopped.push(run.id);
}

async function closeSteps(write: Write, run: LockedRun, stepIds: string[]): Promise<void> {
  const { sql } = write;
  await sql.$executeRaw`
    UPDATE steps SET status = (CASE WHEN error IS NULL THEN 'cancelled' ELSE 'failed' END)::step_status,
      is_claimed = false, due_at = NULL, waits = NULL, finished_at = now()
    WHERE id = ANY(${stepIds}::uuid[])`;
  await releaseSlots(write, { stepIds });
  const goesOn = (await hasOpenSteps(write, run.id)) || (await openUndoStep(write, run));
  await (goesOn ? refreshStatus(write, run.id) : finishRun(write, run));
}

async function finishRun(write: Write, run: LockedRun): Promise<void> {
  const [{ agent, status, isPost, isAwaited }] = await write.sql.$queryRaw<
    [{ agent: string; status: string; isPost: boolean; isAwaited: boolean }]
  >`
    UPDATE runs SET status = ending, finished_at = now() WHERE id = ${run.id}::uuid
    RETURNING agent, status::text, is_post AS "isPost", is_awaited AS "isAwaited"`;
  if (isAwaited) write.after.awaited.push(run.id);
  if (!isPost) write.after.ended.push({ agent, status });
  await audit(write, { tenant: run.tenant, runId: run.id, actor: 'system', action: `run.${status}` });
  await endTurn(write, run);
  write.after.announce(run.id, 'status');
}
