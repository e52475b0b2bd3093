import type { CacheHit, Call, CallKind, SinceBackup } from '../../engine/journal.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import type { Effect } from '../../sdk/tool.ts';
import type { Sql } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

/** Includes the one approval of a call that counts: one that is withdrawn, or was for other arguments, does not. */
export const WITH_APPROVAL = {
  approvals: {
    where: { status: { not: 'withdrawn' }, supersededArgs: { equals: Prisma.DbNull } },
    include: { decisions: { where: { isApproval: false }, select: { comment: true } } },
  },
} as const satisfies Prisma.CallInclude;

/** Of a row `c` of calls. The audit trail holds it for each effect, so its form can never change for a stored row. */
export const CALL_DIGEST = Prisma.sql`encode(sha256(convert_to(
  json_build_array(c.name, c.args, c.sent_args, c.result, c.status = 'succeeded')::text
  || coalesce(c.amount || ' ' || c.currency, '') || coalesce(' paid ' || c.paid, ''), 'UTF8')), 'hex')`;

/** The sum of a row `c` of calls. Of a payment that failed in part, only the rest counts. */
export const AMOUNT_PAID = Prisma.sql`coalesce(nullif(c.paid, 0) * sign(c.amount), c.amount)::float8`;

/** Whether a row `c` of calls is an effect that has been taken back. */
export const IS_UNDONE = Prisma.sql`(c.undo IS NOT NULL AND EXISTS (SELECT FROM calls WHERE undoes = c.id AND status = 'succeeded'))`;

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
    sentArgs: row.sentArgs as Json,
    revisions: row.revisions,
    isResolved: row.isResolved,
    result: row.result as Json,
    error: row.error as Failure | null,
    usage: inputTokens === null ? null : { inputTokens, outputTokens: outputTokens ?? 0, costUsd },
    cacheHit: row.cacheMatch
      ? { match: row.cacheMatch as CacheHit['match'], savedTokens: row.savedTokens ?? 0 }
      : undefined,
    money: row.currency === null ? null : { amount: Number(row.amount), currency: row.currency },
    paid: row.paid === null ? undefined : Number(row.paid),
    byAllowance: row.byAllowance,
    undo: row.undo as Call['undo'],
    undoes: row.undoes,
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

/** A list for each step, in the order given. */
export async function callsOfSteps(sql: Sql, stepIds: string[]): Promise<Call[][]> {
  const rows = await sql.call.findMany({ where: { stepId: { in: stepIds } }, include: WITH_APPROVAL });
  return stepIds.map((id) => rows.filter(({ stepId }) => stepId === id).map(callOf));
}

export async function callsSince(sql: Sql, runId: string, time: Date): Promise<SinceBackup['calls']> {
  const select = { id: true, kind: true, name: true, effect: true };
  const hasEndedSince = { name: { in: ['waitForEvent', 'waitForRun'] }, finishedAt: { gt: time } };
  const where = { runId, OR: [{ createdAt: { gt: time } }, hasEndedSince] };
  return (await sql.call.findMany({ where, select })) as SinceBackup['calls'];
}

export async function toolCallsByKey(sql: Sql, threadId: string, keys: string[]): Promise<Call[]> {
  const where = { run: { threadId }, kind: 'tool', key: { in: keys.map((key) => JSON.stringify(key)) } };
  return (await sql.call.findMany({ where, include: WITH_APPROVAL, orderBy: { createdAt: 'asc' } })).map(callOf);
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
