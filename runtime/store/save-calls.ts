import { isFinished, type Call } from '../../sdk/journal.ts';
import type { Actor } from './audit.ts';
import { alone, IF_LOCKED, isHeldBy, type Fence, type Locking } from './claims.ts';
import { jsonText, rowsOf, type Write } from './database.ts';
import { Prisma } from './generated/client.ts';

export interface CallOwner extends Fence {
  tenant: string;
  agent: string;
  node: string;
}

export interface CallSave {
  owner: CallOwner;
  call: Call;
  unlessSettling?: boolean;
}

const COLUMNS = `n int, run_id uuid, step_id uuid, token uuid, unless_settling boolean, tenant text, agent text, node text,
  id uuid, position int, scope text, key text, kind text, name text, digest text, args text, effect text, status call_status,
  attempts int, result text, error text, input_tokens int, output_tokens int, cost_usd float8, cache_match text,
  saved_tokens int, created_ms float8, first_attempt_ms float8, not_before_ms float8, finished_ms float8, actor text,
  action text, detail text`;

function rowOf({ owner, call, unlessSettling = false }: CallSave, n: number): object {
  return {
    n,
    run_id: owner.runId,
    step_id: owner.stepId,
    token: owner.token,
    unless_settling: unlessSettling,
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
    created_ms: call.createdAt,
    first_attempt_ms: call.firstAttemptAt,
    not_before_ms: call.notBefore,
    finished_ms: call.finishedAt,
    ...auditOf(call, owner.node),
    detail: jsonText({
      callId: call.id,
      attempt: call.attempts,
      code: call.error?.code,
      approvalId: call.approval?.id,
    }),
  };
}

function auditOf(call: Call, node: string): { actor: Actor; action: string | null } {
  const { kind, name, status } = call;
  if (kind === 'interrupt')
    return { actor: `node:${node}`, action: isFinished(call) ? 'interrupt.timed_out' : 'interrupt.asked' };
  if (kind !== 'tool' && kind !== 'model') return { actor: `node:${node}`, action: null };
  if (call.notBefore !== null) return { actor: `${kind}:${name}`, action: call.error && `${kind}.retrying` };
  // The start of a read is not a change to anything.
  const isQuiet = status === 'pending' || (status === 'started' && !call.effect);
  return { actor: `${kind}:${name}`, action: isQuiet ? null : `${kind}.${call.cacheHit ? 'cached' : status}` };
}

/**
 * Stores calls and their audit records. Each result is false if the step is settling and `unlessSettling` is set, and
 * undefined if the step is no longer its owner's, or was skipped.
 */
export async function saveCalls({ sql }: Write, saves: CallSave[], locking: Locking): Promise<(boolean | undefined)[]> {
  const rows = await sql.$queryRaw<{ n: number; isAllowed: boolean }[]>`
    WITH b AS (
      SELECT *, to_timestamp(created_ms / 1000) AS created_at, to_timestamp(first_attempt_ms / 1000) AS first_attempt_at,
             to_timestamp(not_before_ms / 1000) AS not_before, to_timestamp(finished_ms / 1000) AS finished_at
      FROM ${rowsOf(saves.map(rowOf), COLUMNS)}
    ), r AS (
      -- A new call's foreign key takes this lock anyway, but only after the step's, and it would always wait for an erasure.
      SELECT id FROM runs WHERE id = ANY(ARRAY(SELECT run_id FROM b)) FOR KEY SHARE ${IF_LOCKED[locking]}
    ), held AS (
      SELECT b.*, NOT (s.is_settling AND unless_settling) AS is_allowed FROM b JOIN r ON r.id = b.run_id JOIN steps s ON s.id = b.step_id
      WHERE s.id = ANY(ARRAY(SELECT step_id FROM b)) AND ${isHeldBy(Prisma.sql`b.token`)} FOR NO KEY UPDATE OF s ${IF_LOCKED[locking]}
    ), saved AS (
      INSERT INTO calls (id, run_id, step_id, position, scope, key, kind, name, digest, args, effect, status, attempts, result, error,
                         input_tokens, output_tokens, cost_usd, created_at, first_attempt_at, not_before, finished_at,
                         tenant, agent, node, cache_match, saved_tokens)
      SELECT id, run_id, step_id, position, scope, key, kind, name, digest, args::json, effect, status, attempts, result::json, error::json,
             input_tokens, output_tokens, cost_usd, created_at, first_attempt_at, not_before, finished_at,
             tenant, agent, node, cache_match, saved_tokens
      FROM held WHERE is_allowed
      ON CONFLICT (id) DO UPDATE SET
        status = excluded.status, attempts = excluded.attempts, result = excluded.result, error = excluded.error,
        digest = excluded.digest, args = CASE WHEN calls.digest = excluded.digest THEN calls.args ELSE excluded.args END,
        input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, cost_usd = excluded.cost_usd,
        cache_match = excluded.cache_match, saved_tokens = excluded.saved_tokens,
        first_attempt_at = excluded.first_attempt_at, not_before = excluded.not_before, finished_at = excluded.finished_at
      -- An answer from a person is never written over by an execution that began before it.
      WHERE calls.finished_at IS NULL OR calls.digest <> excluded.digest
      RETURNING id
    ), recorded AS (
      INSERT INTO audit_records (tenant, run_id, step_id, actor, action, detail)
      SELECT tenant, run_id, step_id, actor, action, detail::json FROM held h JOIN saved USING (id) WHERE action IS NOT NULL
        -- This sees the call as it was before. A write that is repeated because its answer was lost is not news.
        AND (SELECT (status, digest, attempts, not_before) IS NOT DISTINCT FROM (h.status, h.digest, h.attempts, h.not_before)
             FROM calls WHERE id = h.id) IS NOT TRUE
      ORDER BY n
    )
    SELECT n, is_allowed AS "isAllowed" FROM held`;
  const allowed = new Map(rows.map(({ n, isAllowed }) => [n, isAllowed]));
  return saves.map((_, n) => allowed.get(n));
}

export function saveCall(write: Write, save: CallSave): Promise<boolean> {
  return alone(write, saveCalls, save);
}
