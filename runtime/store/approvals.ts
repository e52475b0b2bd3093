import type { Json } from '../../graph/json.ts';
import type { ApprovalTerms, Call } from '../../sdk/journal.ts';
import { conflict } from '../refusal.ts';
import { audit, type Actor } from './audit.ts';
import { databaseTime, instant, json, requiredJson, type Sql, type Write } from './database.ts';
import { lockRun, type LockedRun } from './runs.ts';
import { wakeSteps } from './wake-steps.ts';

interface Request {
  stepId: string;
  call: Call;
  terms: ApprovalTerms;
  expiresAt: number | null;
}

export async function requestApproval(
  write: Write,
  run: LockedRun,
  { stepId, call, terms, expiresAt }: Request,
): Promise<void> {
  const approvalId = call.approval?.id ?? null;
  await write.sql.$executeRaw`
    INSERT INTO approvals (id, tenant, run_id, call_id, tool, args, summary, required, expires_at)
    VALUES (${approvalId}::uuid, ${run.tenant}, ${run.id}::uuid, ${call.id}::uuid, ${call.name}, ${requiredJson(call.args)},
            ${json(terms.summary)}, ${terms.required}::int, ${instant(expiresAt)})`;
  const detail = { approvalId, callId: call.id, args: call.args, required: terms.required };
  await audit(write, {
    tenant: run.tenant,
    runId: run.id,
    stepId,
    actor: `tool:${call.name}`,
    action: 'approval.requested',
    detail,
  });
}

/** Voids the approvals of these steps' calls that were never sent: the pending ones and, unless kept, the approved. */
export async function withdrawApprovals(
  { sql }: Write,
  run: LockedRun,
  { stepIds, actor, keepsApproved }: { stepIds: string[]; actor: Actor; keepsApproved: boolean },
): Promise<void> {
  await sql.$executeRaw`
    WITH withdrawn AS (
      UPDATE approvals a SET status = 'withdrawn', settled_at = now() FROM calls c
      WHERE c.id = a.call_id AND c.step_id = ANY(${stepIds}::uuid[]) AND c.status = 'pending'
        AND (a.status = 'pending' OR (a.status = 'approved' AND NOT ${keepsApproved}::boolean))
      RETURNING a.id, c.step_id
    )
    INSERT INTO audit_records (tenant, run_id, step_id, actor, action, detail)
    SELECT ${run.tenant}, ${run.id}::uuid, step_id, ${actor}, 'approval.withdrawn', json_build_object('approvalId', id) FROM withdrawn`;
}

export interface Decision {
  by: string;
  isApproval: boolean;
  comment: string | undefined;
  /** The revision that the person was looking at. */
  revision: number | undefined;
  /** Gives the new revision, or nothing if the arguments are to stay as they are. */
  edit: ((current: Json) => { args: Json; terms: ApprovalTerms } | undefined) | undefined;
}

/** Decisions on a run's approvals are made one at a time, under its lock, so the first to settle one is the only one. */
export async function decideApproval(
  write: Write,
  { id, runId }: { id: string; runId: string },
  decision: Decision,
): Promise<void> {
  const { sql } = write;
  const { by, isApproval, comment } = decision;
  const run = await lockRun(write, runId);
  const approval = await sql.approval.findUniqueOrThrow({
    where: { id },
    include: { decisions: true, call: { select: { stepId: true } } },
  });
  const isOverdue = approval.expiresAt !== null && approval.expiresAt.getTime() <= (await databaseTime(sql));
  if (approval.status !== 'pending' || isOverdue) {
    throw conflict(
      'APPROVAL_SETTLED',
      `This approval is already ${approval.status === 'pending' ? 'expired' : approval.status}.`,
    );
  }
  if ((decision.revision ?? 1) !== approval.revision) {
    throw conflict(
      'STALE_REVISION',
      `The arguments are at revision ${approval.revision}. Read them again, and send that "revision".`,
    );
  }
  const signatures = approval.decisions.filter(({ revision }) => revision === approval.revision);
  if (signatures.some((signature) => signature.by === by))
    throw conflict('ALREADY_DECIDED', 'You have already decided this revision.');

  const entry = { tenant: run.tenant, runId, stepId: approval.call.stepId, actor: `person:${by}` } as const;
  const edited = decision.edit?.(approval.args as Json);
  const revision = approval.revision + (edited ? 1 : 0);
  if (edited) {
    await sql.$executeRaw`
      UPDATE approvals SET args = ${requiredJson(edited.args)}, summary = ${json(edited.terms.summary)},
        required = ${edited.terms.required}::int, revision = ${revision}::int
      WHERE id = ${id}::uuid`;
    await audit(write, {
      ...entry,
      action: 'approval.edited',
      detail: { approvalId: id, revision, args: edited.args },
    });
  }
  await sql.$executeRaw`
    INSERT INTO decisions (approval_id, revision, by, is_approval, comment)
    VALUES (${id}::uuid, ${revision}::int, ${by}, ${isApproval}::boolean, ${json(comment)})`;

  const isComplete = edited ? edited.terms.required === 1 : signatures.length + 1 >= approval.required;
  const result = !isApproval ? 'rejected' : isComplete ? 'approved' : 'signed';
  await audit(write, {
    ...entry,
    action: `approval.${result}`,
    detail: { approvalId: id, revision, comment: comment ?? null },
  });
  if (result === 'signed') return;
  await sql.$executeRaw`UPDATE approvals SET status = ${result}::approval_status, settled_at = now() WHERE id = ${id}::uuid`;
  await wakeSteps(write, [approval.call.stepId]);
}

export function dueApprovals(sql: Sql, limit: number): Promise<{ id: string; runId: string }[]> {
  return sql.$queryRaw`
    SELECT id, run_id AS "runId" FROM approvals WHERE status = 'pending' AND expires_at <= now() ORDER BY expires_at LIMIT ${limit}::int`;
}

/** Silence is never consent: the call is refused, as for a rejection. */
export async function expireApproval(write: Write, { id, runId }: { id: string; runId: string }): Promise<void> {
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
