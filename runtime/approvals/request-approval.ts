import type { Call } from '../../engine/journal.ts';
import type { ApprovalTerms } from '../../sdk/approval-policy.ts';
import { keyMakersOf } from '../access/key-makers.ts';
import { audit, type Actor } from '../audit/record.ts';
import { databaseTime, instant, json, requiredJson, type Write } from '../db/database.ts';
import type { Approval } from '../db/generated/client.ts';
import { conflict } from '../requests/refusal.ts';
import { lockRun, type LockedRun } from '../runs/lock-run.ts';

export interface ApprovalRef {
  id: string;
  runId: string;
}

interface Request {
  stepId: string;
  call: Call;
  terms: ApprovalTerms;
  now: number;
}

export async function requestApproval(
  write: Write,
  run: LockedRun,
  { stepId, call, terms, now }: Request,
): Promise<void> {
  const approvalId = call.approval?.id ?? null;
  const after = (ms: number | null): number | null => (ms === null ? null : now + ms);
  const { barred, keyMakers } = await barredPeople(write, run.id, terms);
  await write.sql.$executeRaw`
    INSERT INTO approvals (id, tenant, run_id, call_id, tool, args, summary, facts, required, roles, groups, barred, key_makers, remind_at, escalate_at, expires_at)
    VALUES (${approvalId}::uuid, ${run.tenant}, ${run.id}::uuid, ${call.id}::uuid, ${call.name}, ${requiredJson(call.args)},
            ${json(terms.summary)}, ${json(terms.facts)}, ${terms.required}::int, ${terms.roles}::text[]::role[], ${terms.groups}::text[], ${barred},
            ${keyMakers}::text[], ${instant(after(terms.remindMs))}, ${instant(after(terms.escalateMs))}, ${instant(after(terms.expiresMs))})`;
  const detail = { approvalId, callId: call.id, args: call.args, summary: terms.summary, required: terms.required };
  await audit(write, {
    tenant: run.tenant,
    runId: run.id,
    stepId,
    actor: `tool:${call.name}`,
    action: 'approval.requested',
    detail,
  });
}

/** Whom these terms forbid to approve: whoever submitted the run, or the run that it descends from, and who made their keys. */
export async function barredPeople(
  { sql }: Write,
  runId: string,
  terms: ApprovalTerms,
): Promise<Pick<Approval, 'barred' | 'keyMakers'>> {
  const nobody = { barred: null, keyMakers: [] };
  if (terms.requesterMayApprove) return nobody;
  const [requester] = await sql.$queryRaw<{ tenant: string; name: string }[]>`
    WITH RECURSIVE ancestors AS (
      SELECT tenant, parent_run_id, requested_by FROM runs WHERE id = ${runId}::uuid
      UNION ALL SELECT r.tenant, r.parent_run_id, r.requested_by FROM ancestors JOIN runs r ON r.id = ancestors.parent_run_id
    )
    SELECT tenant, substring(requested_by FROM '^person:(.*)') AS name FROM ancestors WHERE requested_by LIKE 'person:%'`;
  if (!requester) return nobody;
  return { barred: requester.name, keyMakers: await keyMakersOf(sql, requester.tenant, requester.name) };
}

/** Locks the approval's run, and refuses unless the approval is still open. */
export async function lockPendingApproval(
  write: Write,
  { id, runId }: ApprovalRef,
): Promise<Approval & { stepId: string }> {
  const { sql } = write;
  await lockRun(write, runId);
  const { call, ...approval } = await sql.approval.findUniqueOrThrow({
    where: { id },
    include: { call: { select: { stepId: true } } },
  });
  const { status, expiresAt } = approval;
  if (status !== 'pending' || (expiresAt !== null && expiresAt.getTime() <= (await databaseTime(sql)))) {
    throw conflict('APPROVAL_SETTLED', `This approval is already ${status === 'pending' ? 'expired' : status}.`);
  }
  return { ...approval, stepId: call.stepId };
}

export const WITHDRAWAL_REASONS = ['arguments_changed', 'run_ended', 'not_needed', 'expired'] as const;

interface Withdrawal {
  stepIds: string[];
  /** Only this call's. */
  callId?: string;
  actor: Actor;
  because: (typeof WITHDRAWAL_REASONS)[number];
  keepsApproved?: boolean;
}

/** Voids the approvals of these steps' calls that were never sent: the pending ones and, unless kept, the approved. */
export async function withdrawApprovals(
  { sql }: Write,
  run: LockedRun,
  { stepIds, callId, actor, because, keepsApproved = false }: Withdrawal,
): Promise<void> {
  await sql.$executeRaw`
    WITH withdrawn AS (
      UPDATE approvals a SET status = 'withdrawn', withdrawn_because = ${because}, settled_at = now() FROM calls c
      WHERE c.id = a.call_id AND c.step_id = ANY(${stepIds}::uuid[]) AND c.id = coalesce(${callId ?? null}::uuid, c.id)
        AND (c.status = 'pending' OR (${callId !== undefined}::boolean AND c.sent_args IS NULL))
        AND (a.status = 'pending' OR (a.status = 'approved' AND NOT ${keepsApproved}::boolean))
      RETURNING a.id, c.step_id
    )
    INSERT INTO audit_records (tenant, run_id, step_id, actor, action, detail)
    SELECT ${run.tenant}, ${run.id}::uuid, step_id, ${actor}, 'approval.withdrawn',
           json_build_object('approvalId', id, 'because', ${because}::text)
    FROM withdrawn`;
}
