import type { Edit } from '../../engine/calls/approval-edit.ts';
import { SIGN_IN_REQUIRED, whyIneligible, type Eligibility, type Person } from '../../engine/calls/eligibility.ts';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import type { Json } from '../../graph/json.ts';
import { audit } from '../audit/record.ts';
import { json, requiredJson, type Write } from '../db/database.ts';
import { conflict, Refusal } from '../requests/refusal.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { barredPeople, lockPendingApproval, type ApprovalRef } from './request-approval.ts';

export interface Decision {
  by: Person & { via?: 'slack' };
  isApproval: boolean;
  comment: string | undefined;
  /** The revision that the person was looking at. */
  revision: number | undefined;
  /** Gives the new revision, or nothing if the arguments are to stay as they are. */
  edit: ((current: { args: Json; required: number; groups: string[] }) => Edit | undefined) | undefined;
}

export function objectionTo(person: Person, eligibility: Eligibility, isApproval: boolean): Refusal | undefined {
  const why = whyIneligible(person, eligibility, isApproval);
  return why && new Refusal('forbidden', why.code, why.message);
}

/** One signature for each person, and none of the barred one's. Stored signatures may spell one name in several ways. */
export function countedSignatures(signatures: { by: string }[], barred: string | null): { by: string }[] {
  return signatures
    .filter(({ by }) => barred === null || !isSamePerson(by, barred))
    .filter(({ by }, index, all) => all.findIndex((other) => isSamePerson(other.by, by)) === index);
}

function demandEligible({ by, isApproval }: Decision, eligibility: Eligibility): void {
  const objection = objectionTo(by, eligibility, isApproval);
  if (objection) throw objection;
}

/** Decisions on a run's approvals are made one at a time, under its lock, so the first to settle one is the only one. */
export async function saveDecision(write: Write, ref: ApprovalRef, decision: Decision): Promise<void> {
  const { sql } = write;
  const { by, isApproval, comment } = decision;
  const { id, runId, tenant, stepId, ...approval } = await lockPendingApproval(write, ref);
  const stored = await sql.decision.findMany({
    where: { approvalId: id, revision: approval.revision },
    select: { by: true },
  });
  const hasDecided = stored.some((signature) => isSamePerson(signature.by, by.name));
  if (!hasDecided) demandEligible(decision, approval);
  if ((decision.revision ?? 1) !== approval.revision) {
    throw conflict(
      'STALE_REVISION',
      `The arguments are at revision ${approval.revision}. Read them again, and send that "revision".`,
    );
  }
  if (hasDecided) throw conflict('ALREADY_DECIDED', 'You have already decided this revision.');
  const signatures = countedSignatures(stored, approval.barred);

  const entry = { tenant, runId, stepId, actor: `person:${by.name}` } as const;
  const edited = decision.edit?.({ args: approval.args as Json, required: approval.required, groups: approval.groups });
  const revision = approval.revision + (edited ? 1 : 0);
  const { required } = edited?.terms ?? approval;
  if (edited) {
    const { args, terms } = edited;
    const { barred, keyMakers } = approval.barred === null ? await barredPeople(write, runId, terms) : approval;
    const roles = terms.roles.filter((role) => approval.roles.includes(role));
    demandEligible(decision, { ...terms, barred, keyMakers });
    await sql.$executeRaw`
      UPDATE approvals SET args = ${requiredJson(args)}, summary = ${json(terms.summary)}, required = ${required}::int,
        facts = ${json({ ...(approval.facts as object), ...terms.facts })}, roles = ${roles}::text[]::role[], barred = ${barred},
        key_makers = ${keyMakers}::text[], groups = ${terms.groups}::text[], revision = ${revision}::int
      WHERE id = ${id}::uuid`;
    await audit(write, { ...entry, action: 'approval.edited', detail: { approvalId: id, revision, args } });
  }
  await sql.$executeRaw`
    INSERT INTO decisions (approval_id, revision, by, is_approval, comment)
    VALUES (${id}::uuid, ${revision}::int, ${by.name}, ${isApproval}::boolean, ${json(comment)})`;

  // The record must say by itself what was decided.
  const decided = edited
    ? { args: edited.args, summary: edited.terms.summary }
    : { args: approval.args as Json, summary: approval.summary as string | null };
  const isComplete = (edited ? 0 : signatures.length) + 1 >= required;
  const result = !isApproval ? 'rejected' : isComplete ? 'approved' : 'signed';
  await audit(write, {
    ...entry,
    action: `approval.${result}`,
    detail: {
      approvalId: id,
      revision,
      comment: comment ?? null,
      tool: approval.tool,
      ...decided,
      ...(by.via && { via: by.via }),
    },
  });
  if (result === 'signed') return;
  await sql.$executeRaw`UPDATE approvals SET status = ${result}::approval_status, settled_at = now() WHERE id = ${id}::uuid`;
  await wakeSteps(write, [stepId]);
}

/** The trail keeps the signature and its comment. An edit that the person made stays, with nobody's signature on it. */
export async function takeBackSignature(write: Write, ref: ApprovalRef, { name, isUnverified }: Person): Promise<void> {
  const { id, runId, tenant, stepId, revision } = await lockPendingApproval(write, ref);
  if (isUnverified) throw new Refusal('forbidden', SIGN_IN_REQUIRED.code, SIGN_IN_REQUIRED.message);
  const where = { approvalId: id, revision };
  const stored = await write.sql.decision.findMany({ where, select: { by: true } });
  const own = stored.map(({ by }) => by).filter((by) => isSamePerson(by, name));
  if (own.length === 0) throw conflict('NOT_SIGNED', 'This revision bears no signature of yours.');
  await write.sql.decision.deleteMany({ where: { ...where, by: { in: own } } });
  const detail = { approvalId: id, revision };
  await audit(write, { tenant, runId, stepId, actor: `person:${name}`, action: 'approval.unsigned', detail });
}
