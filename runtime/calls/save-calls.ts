import { isFinished, isWatch, type Call } from '../../engine/journal.ts';
import type { Actor } from '../audit/record.ts';
import { jsonText, rowsOf, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { alone, IF_LOCKED, isHeldBy, type Fence, type Locking } from '../steps/claims.ts';
import { CALL_DIGEST } from './read-calls.ts';

export interface CallOwner extends Fence {
  tenant: string;
  agent: string;
  node: string;
}

export interface CallSave {
  owner: CallOwner;
  call: Call;
  /** The call is about to be sent for the first time, which its run and its approval must allow. */
  isFirstSend?: boolean;
  /** An ending run still owes this call, so it may be sent while its step settles. */
  isKeptApproval?: boolean;
  /** Its node has given it other arguments. */
  isRevision?: boolean;
}

const COLUMNS = `n int, run_id uuid, step_id uuid, token uuid, is_first_send boolean, is_kept_approval boolean, is_gated boolean,
  tenant text, agent text, node text,
  id uuid, position int, scope text, key text, kind text, name text, digest text, args text, sent_args text,
  revisions int, is_resolved boolean, effect text, status call_status,
  attempts int, result text, error text, input_tokens int, output_tokens int, cost_usd float8, cache_match text,
  saved_tokens int, created_ms float8, first_attempt_ms float8, not_before_ms float8, finished_ms float8,
  amount bigint, currency text, by_allowance boolean, undo text, undoes uuid, actor text,
  action text, detail text`;

function rowOf({ owner, call, isFirstSend = false, isKeptApproval = false, isRevision }: CallSave, n: number): object {
  return {
    n,
    run_id: owner.runId,
    step_id: owner.stepId,
    token: owner.token,
    is_first_send: isFirstSend,
    is_kept_approval: isKeptApproval,
    is_gated: call.approval !== null,
    tenant: owner.tenant,
    agent: owner.agent,
    node: owner.node,
    id: call.id,
    position: call.position,
    scope: call.scope,
    key: jsonText(call.key),
    kind: call.kind,
    name: call.name,
    digest: call.digest,
    args: JSON.stringify(call.args),
    sent_args: jsonText(call.sentArgs),
    revisions: call.revisions,
    is_resolved: call.isResolved,
    effect: call.effect,
    status: call.status,
    attempts: call.attempts,
    result: jsonText(call.result),
    error: jsonText(call.error),
    input_tokens: call.usage?.inputTokens,
    output_tokens: call.usage?.outputTokens,
    cost_usd: call.usage?.costUsd,
    cache_match: call.cacheHit?.match,
    saved_tokens: call.cacheHit?.savedTokens,
    ...call.money,
    by_allowance: call.byAllowance,
    undo: jsonText(call.undo),
    undoes: call.undoes,
    created_ms: call.createdAt,
    first_attempt_ms: call.firstAttemptAt,
    not_before_ms: call.notBefore,
    finished_ms: call.finishedAt,
    ...(isRevision ? { actor: `node:${owner.node}`, action: 'tool.revised' } : auditOf(call, owner.node)),
    detail: jsonText({
      callId: call.id,
      attempt: call.attempts,
      code: call.error?.code,
      approvalId: call.approval?.id,
      undoes: call.undoes ?? undefined,
      ...call.money,
      ...(call.kind === 'event' && { ...(call.args as object), eventId: foundBy(call).eventId }),
      ...(call.kind === 'run' && call.name === 'waitForRun' && { awaitedRunId: call.args }),
    }),
  };
}

/** What a wait for an event or a run has found. It is empty after a time-out. */
function foundBy({ result }: Call): { eventId?: string } {
  return (result ?? {}) as { eventId?: string };
}

function waitAction(call: Call): string {
  if (call.status !== 'succeeded') return call.status === 'failed' ? 'wait.refused' : 'wait.started';
  return Object.keys(foundBy(call)).length > 0 ? 'wait.ended' : 'wait.timed_out';
}

function auditOf(call: Call, node: string): { actor: Actor; action: string | null } {
  const { kind, name, status } = call;
  if (kind === 'interrupt')
    return { actor: `node:${node}`, action: isFinished(call) ? 'interrupt.timed_out' : 'interrupt.asked' };
  if (isWatch(call)) return { actor: `node:${node}`, action: waitAction(call) };
  if (kind !== 'tool' && kind !== 'model') return { actor: `node:${node}`, action: null };
  if (call.notBefore !== null) return { actor: `${kind}:${name}`, action: call.error && `${kind}.retrying` };
  // The start of a read is not a change to anything.
  const isQuiet = status === 'pending' || (status === 'started' && !call.effect);
  return { actor: `${kind}:${name}`, action: isQuiet ? null : `${kind}.${call.cacheHit ? 'cached' : status}` };
}

/**
 * Of a row `h` whose step is locked: an approval covers exactly what is sent, or the call needs none. Locking the approval
 * reads it as it is now, and not as it was when this statement began to wait for the step.
 */
const PASSES_GATE = Prisma.sql`CASE
  WHEN h.is_gated THEN EXISTS (
    SELECT FROM approvals WHERE call_id = h.id AND status = 'approved' AND superseded_args IS NULL
      AND args::text = coalesce(h.sent_args, 'null') FOR SHARE)
  WHEN h.effect IS NULL THEN true
  ELSE NOT h.is_fork AND NOT EXISTS (
    SELECT FROM approvals WHERE call_id = h.id AND status <> 'withdrawn' AND superseded_args IS NULL) END`;

export interface Saved {
  /** False if a first send is refused. */
  isAllowed: boolean;
  isSettling: boolean;
}

/** Stores calls and their audit records. A result is undefined if the step is no longer its owner's, or was skipped. */
export async function saveCalls(
  { direct }: Write,
  saves: CallSave[],
  locking: Locking,
): Promise<(Saved | undefined)[]> {
  const rows = await direct.$queryRaw<(Saved & { n: number })[]>`
    WITH b AS (
      SELECT *, to_timestamp(created_ms / 1000) AS created_at, to_timestamp(first_attempt_ms / 1000) AS first_attempt_at,
             to_timestamp(not_before_ms / 1000) AS not_before, to_timestamp(finished_ms / 1000) AS finished_at
      FROM ${rowsOf(saves.map(rowOf), COLUMNS)}
    ), r AS (
      -- A new call's foreign key takes this lock anyway, but only after the step's, and it would always wait for an erasure.
      SELECT id, is_fork FROM runs WHERE id = ANY(ARRAY(SELECT run_id FROM b)) FOR KEY SHARE ${IF_LOCKED[locking]}
    ), locked AS (
      SELECT b.*, s.is_settling, r.is_fork FROM b JOIN r ON r.id = b.run_id JOIN steps s ON s.id = b.step_id
      WHERE ${isHeldBy(Prisma.sql`b.token`)} FOR NO KEY UPDATE OF s ${IF_LOCKED[locking]}
    ), held AS (
      SELECT h.*, CASE WHEN is_first_send THEN (is_kept_approval OR NOT is_settling) AND ${PASSES_GATE} ELSE true END AS is_allowed
      FROM locked h
    ), saved AS (
      INSERT INTO calls AS c (id, run_id, step_id, position, scope, key, kind, name, digest, args, effect, status, attempts, result, error,
                         input_tokens, output_tokens, cost_usd, created_at, first_attempt_at, not_before, finished_at,
                         tenant, agent, node, cache_match, saved_tokens, sent_args, revisions, is_resolved,
                         amount, currency, by_allowance, undo, undoes, sent_at)
      SELECT id, run_id, step_id, position, scope, key, kind, name, digest, args::json, effect, status, attempts, result::json, error::json,
             input_tokens, output_tokens, cost_usd, created_at, first_attempt_at, not_before, finished_at,
             tenant, agent, node, cache_match, saved_tokens, sent_args::json, revisions, is_resolved,
             amount, currency, by_allowance, undo::json, undoes,
             CASE WHEN currency IS NOT NULL AND status IN ('started', 'unknown') THEN now() END
      FROM held WHERE is_allowed
      ON CONFLICT (id) DO UPDATE SET
        status = excluded.status, attempts = excluded.attempts, result = excluded.result, error = excluded.error,
        digest = excluded.digest, args = CASE WHEN c.digest = excluded.digest THEN c.args ELSE excluded.args END,
        effect = excluded.effect, sent_args = excluded.sent_args, revisions = excluded.revisions, is_resolved = excluded.is_resolved,
        input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, cost_usd = excluded.cost_usd,
        cache_match = excluded.cache_match, saved_tokens = excluded.saved_tokens,
        amount = excluded.amount, currency = excluded.currency, by_allowance = excluded.by_allowance, undo = excluded.undo,
        sent_at = CASE WHEN excluded.currency IS NULL THEN NULL
                       WHEN c.status = 'pending' AND excluded.sent_at IS NOT NULL THEN excluded.sent_at
                       WHEN c.digest = excluded.digest THEN c.sent_at END,
        first_attempt_at = excluded.first_attempt_at, not_before = excluded.not_before, finished_at = excluded.finished_at
      -- An answer from a person is never written over by an execution that began before it.
      WHERE c.finished_at IS NULL OR c.digest <> excluded.digest OR (excluded.is_resolved AND excluded.status = 'unknown')
      RETURNING id, CASE WHEN effect IS NOT NULL THEN ${CALL_DIGEST} END AS call_digest
    ), recorded AS (
      INSERT INTO audit_records (tenant, run_id, step_id, actor, action, detail)
      SELECT tenant, run_id, step_id, actor, action, coalesce(left(detail, -1) || ',"digest":"' || call_digest || '"}', detail)::json
      FROM held h JOIN saved USING (id) WHERE action IS NOT NULL
        -- This sees the call as it was before. A write that is repeated because its answer was lost is not news.
        AND (SELECT (status, digest, attempts, not_before) IS NOT DISTINCT FROM (h.status, h.digest, h.attempts, h.not_before)
             FROM calls WHERE id = h.id) IS NOT TRUE
      ORDER BY n
    )
    SELECT n, is_allowed AS "isAllowed", is_settling AS "isSettling" FROM held`;
  const saved = new Map(rows.map((row) => [row.n, row]));
  return saves.map((_, n) => saved.get(n));
}

export async function saveCall(write: Write, save: CallSave): Promise<boolean> {
  return (await alone(write, saveCalls, save)).isAllowed;
}
