import type { Ask, Wait } from '../../engine/journal.ts';
import { requestApproval } from '../approvals/request-approval.ts';
import { saveCall } from '../calls/save-calls.ts';
import { databaseTime, instant, json, type Write } from '../db/database.ts';
import { hasGrant, releaseSlots } from '../guards/slots.ts';
import { lockRun, refreshStatus } from '../runs/lock-run.ts';
import { lockStep } from './claims.ts';
import type { StepWork } from './commit-steps.ts';
import { wakeSteps } from './wake-steps.ts';

/** A step with one of these waits goes on unaided, so its run is not `waiting`. */
const DELAYS: Wait['kind'][] = ['slot', 'retry'];

/**
 * Gives up a step's claim until something wakes it. Its approvals and questions are stored in the same transaction,
 * so an answer always finds it parked. With no waits, the step goes straight back to the queue.
 */
export async function parkStep(write: Write, work: StepWork, asked: Wait[], asks: Ask[]): Promise<void> {
  const { sql, after } = write;
  const { step } = work;
  const fence = { stepId: step.id, runId: step.runId, token: work.token };
  const run = await lockRun(write, step.runId);
  const { isWoken, isSettling } = await lockStep(write, fence);
  const now = await databaseTime(sql);

  const expiries = new Map<string | undefined, number>();
  for (const { call, terms } of isSettling ? [] : asks) {
    await saveCall(write, { owner: { ...fence, tenant: run.tenant, agent: step.agent, node: step.node }, call });
    if (!terms) continue;

    await requestApproval(write, run, { stepId: step.id, call, terms, now });
    if (terms.expiresMs !== null) expiries.set(call.approval?.id, now + terms.expiresMs);
  }
  const waits = asked.map((wait) => ({ ...wait, until: wait.until ?? expiries.get(wait.id) }));
  const unfinished = waits.flatMap(({ id }) => id ?? []);
  if (waits.length > 0 && step.wasClaimed) await dropQuestions(write, step.id, unfinished);
  const queued = waits.flatMap(({ kind, id }) => (kind === 'slot' && id) || []);
  await releaseSlots(write, { stepIds: [step.id], unfinished, queued });

  // An approval's expiry is fired from the approval, which then wakes the step.
  const dueAt = Math.min(...waits.map(({ kind, until }) => (kind === 'approval' ? Infinity : (until ?? Infinity))));
  const isDelayed = waits.length === 0 || waits.some(({ kind }) => DELAYS.includes(kind));
  await sql.$executeRaw`
    UPDATE steps SET status = ${isDelayed ? 'delayed' : 'waiting'}::step_status, is_claimed = false, waits = ${json(waits)}, crashes = 0,
      due_at = ${instant(dueAt === Infinity ? null : dueAt)}, worked_ms = ${Math.round(work.workedMs)}::int, revision = ${work.revision},
      pauses = CASE WHEN started_at IS NULL OR cardinality(pauses) % 2 = 1 THEN pauses ELSE pauses || now() END
    WHERE id = ${step.id}::uuid`;

  const hasMissedNews = isWoken || run.ending !== step.ending || (await hasGrant(write, step.id));
  if (waits.length === 0 || hasMissedNews) return wakeSteps(write, [step.id]);
  if (dueAt < Infinity) after.timers.push({ stepId: step.id, inMs: dueAt - now });
  await refreshStatus(write, run.id);
}

/** A question that the node no longer asks takes no answer. It is asked anew, should the node come back to it. */
async function dropQuestions({ sql }: Write, stepId: string, stillAsked: string[]): Promise<void> {
  await sql.$executeRaw`
    UPDATE calls SET attempts = 0, not_before = NULL
    WHERE step_id = ${stepId}::uuid AND kind = 'interrupt' AND status = 'pending' AND id <> ALL(${stillAsked}::uuid[])`;
}
