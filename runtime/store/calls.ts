import type { Failure } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { isFinished, type CacheHit, type Call, type CallKind, type Effect, type Usage } from '../../sdk/journal.ts';
import type { Actor } from './audit.ts';
import { isHeldBy, StepLost, type Fence } from './claims.ts';
import { instant, json, jsonText, requiredJson, type Sql, type Write } from './database.ts';
import { Prisma } from './generated/client.ts';

export interface CallOwner extends Fence {
  tenant: string;
  agent: string;
  node: string;
}

/** Includes the one approval of a call that counts: a withdrawn one is as if it had never been asked for. */
export const WITH_APPROVAL = {
  approvals: {
    where: { status: { not: 'withdrawn' } },
    include: { decisions: { where: { isApproval: false }, select: { comment: true } } },
  },
} as const satisfies Prisma.CallInclude;

export function callOf(row: Prisma.CallGetPayload<{ include: typeof WITH_APPROVAL }>): Call {
  const { id, position, scope, name, digest, status, attempts, inputTokens, outputTokens, costUsd } = row;
  const [approval] = row.approvals;
  return {
    id,
    position,
    scope,
    name,
    digest,
    status,
    attempts,
    key: row.key === null ? null : (JSON.parse(row.key) as string),
    kind: row.kind as CallKind,
    effect: row.effect as Effect | null,
    args: row.args as Json,
    result: row.result as Json,
    error: row.error as Failure | null,
    usage: inputTokens === null ? null : { inputTokens, outputTokens: outputTokens ?? 0, costUsd },
    cacheHit: row.cacheMatch
      ? { match: row.cacheMatch as CacheHit['match'], savedTokens: row.savedTokens ?? 0 }
      : undefined,
    createdAt: row.createdAt.getTime(),
    firstAttemptAt: row.firstAttemptAt?.getTime() ?? null,
    notBefore: row.notBefore?.getTime() ?? null,
    finishedAt: row.finishedAt?.getTime() ?? null,
    approval: !approval
      ? null
      : {
          id: approval.id,
          status: approval.status,
          args: approval.args as Json,
          expiresAt: approval.expiresAt?.getTime() ?? null,
          comment: (approval.decisions[0]?.comment ?? null) as string | null,
        },
  };
}

export async function callsOfStep(sql: Sql, stepId: string): Promise<Call[]> {
  return (await sql.call.findMany({ where: { stepId }, include: WITH_APPROVAL })).map(callOf);
}

export async function toolCallsByKey(sql: Sql, threadId: string, keys: string[]): Promise<Call[]> {
  const where = { run: { threadId }, kind: 'tool', key: { in: keys.map((key) => JSON.stringify(key)) } };
  return (await sql.call.findMany({ where, include: WITH_APPROVAL, orderBy: { id: 'asc' } })).map(callOf);
}

/** A `Usage`, summed over rows of calls. One of unknown price, or an answer with no usage, makes the cost unknown. */
export const USAGE = Prisma.sql`json_build_object(
  'inputTokens', coalesce(sum(input_tokens), 0), 'outputTokens', coalesce(sum(output_tokens), 0),
  'costUsd', CASE WHEN count(*) FILTER (WHERE input_tokens IS NOT NULL OR (kind = 'model' AND status = 'succeeded')) = count(cost_usd)
                  THEN coalesce(sum(cost_usd), 0) END)`;

export async function usageOfRun(sql: Sql, runId: string): Promise<Usage> {
  const [row] = await sql.$queryRaw<
    [{ usage: Usage }]
  >`SELECT ${USAGE} AS usage FROM calls WHERE run_id = ${runId}::uuid`;
  return row.usage;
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

/** Stores a call and its audit record, if the step is still ours. Returns false if it is settling and `unlessSettling` is set. */
export async function saveCall(
  { sql }: Write,
  owner: CallOwner,
  call: Call,
  { unlessSettling = false } = {},
): Promise<boolean> {
  const { actor, action } = auditOf(call, owner.node);
  const detail = { callId: call.id, attempt: call.attempts, code: call.error?.code, approvalId: call.approval?.id };
  const [step] = await sql.$queryRaw<{ isAllowed: boolean }[]>`
    WITH step AS (
      SELECT id, run_id, NOT (is_settling AND ${unlessSettling}::boolean) AS is_allowed FROM steps s
      WHERE id = ${owner.stepId}::uuid AND ${isHeldBy(Prisma.sql`${owner.token}::uuid`)} FOR NO KEY UPDATE
    ), saved AS (
      INSERT INTO calls (id, run_id, step_id, position, scope, key, kind, name, digest, args, effect, status, attempts, result, error,
                         input_tokens, output_tokens, cost_usd, created_at, first_attempt_at, not_before, finished_at,
                         tenant, agent, node, cache_match, saved_tokens)
      SELECT ${call.id}::uuid, run_id, id, ${call.position}::int, ${call.scope}, ${jsonText(call.key)}, ${call.kind}, ${call.name},
             ${call.digest}, ${requiredJson(call.args)}, ${call.effect}, ${call.status}::call_status, ${call.attempts}::int,
             ${json(call.result)}, ${json(call.error)}, ${call.usage?.inputTokens ?? null}::int, ${call.usage?.outputTokens ?? null}::int,
             ${call.usage?.costUsd ?? null}::float8, ${instant(call.createdAt)}, ${instant(call.firstAttemptAt)},
             ${instant(call.notBefore)}, ${instant(call.finishedAt)}, ${owner.tenant}, ${owner.agent}, ${owner.node},
             ${call.cacheHit?.match ?? null}::text, ${call.cacheHit?.savedTokens ?? null}::int
      FROM step WHERE is_allowed
      ON CONFLICT (id) DO UPDATE SET
        status = excluded.status, attempts = excluded.attempts, result = excluded.result, error = excluded.error,
        digest = excluded.digest, args = CASE WHEN calls.digest = excluded.digest THEN calls.args ELSE excluded.args END,
        input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, cost_usd = excluded.cost_usd,
        cache_match = excluded.cache_match, saved_tokens = excluded.saved_tokens,
        first_attempt_at = excluded.first_attempt_at, not_before = excluded.not_before, finished_at = excluded.finished_at
      -- An answer from a person is never written over by an execution that began before it.
      WHERE calls.finished_at IS NULL OR calls.digest <> excluded.digest
      RETURNING run_id, step_id
    ), recorded AS (
      INSERT INTO audit_records (tenant, run_id, step_id, actor, action, detail)
      SELECT ${owner.tenant}, run_id, step_id, ${actor}, ${action}::text, ${json(detail)} FROM saved WHERE ${action}::text IS NOT NULL
        -- This sees the call as it was before. A write that is repeated because its answer was lost is not news.
        AND NOT EXISTS (
          SELECT FROM calls WHERE id = ${call.id}::uuid AND status = ${call.status}::call_status AND digest = ${call.digest}
            AND attempts = ${call.attempts}::int AND not_before IS NOT DISTINCT FROM ${instant(call.notBefore)})
    )
    SELECT is_allowed AS "isAllowed" FROM step`;
  if (!step) throw new StepLost();
  return step.isAllowed;
}
