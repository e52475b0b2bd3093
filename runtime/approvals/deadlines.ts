/** What the passing of time does to a pending approval. */
import type { Wait } from '../../engine/journal.ts';
import { audit, type Actor } from '../audit/record.ts';
import { json, type Sql, type Write } from '../db/database.ts';
import { invalid } from '../requests/refusal.ts';
import { lockRun } from '../runs/lock-run.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { lockPendingApproval, type ApprovalRef } from './request-approval.ts';

export function dueApprovals(sql: Sql, limit: number): Promise<ApprovalRef[]> {
  return sql.$queryRaw`
    SELECT id, run_id AS "runId" FROM approvals WHERE status = 'pending' AND expires_at <= now() ORDER BY expires_at LIMIT ${limit}::int`;
}

/** Silence is never consent: the call is refused, as for a rejection. */
export async function expireApproval(write: Write, { id, runId }: ApprovalRef): Promise<void> {
  const { tenant } = await lockRun(write, runId);
  const [expired] = await write.sql.$queryRaw<{ stepId: string }[]>`
    UPDATE approvals a SET status = 'expired', settled_at = now() FROM calls c
    WHERE a.id = ${id}::uuid AND a.status = 'pending' AND a.expires_at <= now() AND c.id = a.call_id
    RETURNING c.step_id AS "stepId"`;
  if (!expired) return;
  await audit(write, {
    tenant,
    runId,
    stepId: expired.stepId,
    actor: 'system',
    action: 'approval.expired',
    detail: { approvalId: id },
  });
  await wakeSteps(write, [expired.stepId]);
}

/** Records each reminder and escalation that is due, once. Returns how many approvals had one. */
export async function markOverdue({ sql }: Write, limit: number): Promise<number> {
  const rows = await sql.$queryRaw<unknown[]>`
    WITH due AS (
      SELECT id, tenant, run_id, remind_at <= now() AS reminds, escalate_at <= now() AS escalates FROM approvals
      WHERE status = 'pending' AND (remind_at <= now() OR escalate_at <= now()) LIMIT ${limit}::int FOR NO KEY UPDATE SKIP LOCKED
    ), marked AS (
      UPDATE approvals SET overdue = greatest(overdue, CASE WHEN escalate_at <= now() THEN 2 ELSE 1 END),
        remind_at = CASE WHEN remind_at > now() THEN remind_at END, escalate_at = CASE WHEN escalate_at > now() THEN escalate_at END
      WHERE id = ANY(ARRAY(SELECT id FROM due))
    ), recorded AS (
      INSERT INTO audit_records (tenant, run_id, actor, action, detail)
      SELECT tenant, run_id, 'system', action, json_build_object('approvalId', id)
      FROM due, LATERAL (VALUES ('approval.reminded', reminds), ('approval.escalated', escalates)) AS event(action, is_due)
      WHERE is_due
    )
    SELECT id FROM due`;
  return rows.length;
}

export async function extendApproval(write: Write, ref: ApprovalRef, expiresAt: Date, actor: Actor): Promise<void> {
  const { sql } = write;
  const { id, runId, tenant, stepId, ...approval } = await lockPendingApproval(write, ref);
  if (!approval.expiresAt) throw invalid('expiresAt: this approval does not expire.');
  if (expiresAt <= approval.expiresAt) throw invalid(`expiresAt: must be after ${approval.expiresAt.toISOString()}.`);
  const until = expiresAt.getTime();
  await sql.approval.updateMany({ where: { id }, data: { expiresAt } });
  const step = await sql.step.findUniqueOrThrow({ where: { id: stepId }, select: { waits: true } });
  const waits = (step.waits as Wait[] | null)?.map((wait) => (wait.id === id ? { ...wait, until } : wait));
  await sql.$executeRaw`UPDATE steps SET waits = ${json(waits)} WHERE id = ${stepId}::uuid`;
  const detail = { approvalId: id, expiresAt: expiresAt.toISOString() };
  await audit(write, { tenant, runId, stepId, actor, action: 'approval.extended', detail });
  write.after.announce(runId, 'status');
}
