/** What a tenant's runs, approvals and model calls add up to over a period. */
import { instant, type Sql } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

/** From `start`, in epoch milliseconds, until now. */
export interface Period {
  tenant: string;
  start: number;
  bucketMs: number;
}

interface Timed {
  /** Counts from the period's start. Null for the whole period. */
  bucket: number | null;
  /** The median and the 95th percentile. */
  ms: [number, number] | null;
}

export interface RunFigures extends Timed {
  succeeded: number;
  failed: number;
  retried: number;
  cancelled: number;
}

export interface ApprovalFigures extends Timed {
  decided: number;
}

export interface Spending {
  agent: string;
  node: string;
  model: string;
  calls: number;
  unpricedCalls: number;
  inputTokens: number;
  outputTokens: number;
  knownCostUsd: number;
}

export interface OpenWork {
  queued: number;
  running: number;
  waiting: number;
  pendingApprovals: number;
}

const PERCENTILES = Prisma.sql`percentile_disc(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY ms)`;

/** `date_part` gives a float, where `extract` gives a much slower numeric. */
function timing({ start, bucketMs }: Period, end: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`
    floor((round(date_part('epoch', ${end}) * 1000) - ${start}::float8) / ${bucketMs}::float8)::int AS bucket,
    round(date_part('epoch', ${end} - created_at) * 1000) AS ms`;
}

export function runFigures(sql: Sql, period: Period): Promise<RunFigures[]> {
  return sql.$queryRaw`
    SELECT bucket, ${PERCENTILES} FILTER (WHERE status <> 'cancelled') AS ms,
      count(*) FILTER (WHERE status = 'succeeded')::int AS succeeded, count(*) FILTER (WHERE status = 'failed')::int AS failed,
      count(*) FILTER (WHERE is_retried)::int AS retried, count(*) FILTER (WHERE status = 'cancelled')::int AS cancelled
    FROM (SELECT status, false AS is_retried, ${timing(period, Prisma.sql`finished_at`)} FROM runs
          WHERE tenant = ${period.tenant} AND finished_at >= ${instant(period.start)} AND NOT is_post
          UNION ALL SELECT 'failed', true, ${timing(period, Prisma.sql`failed_at`)} FROM retried_failures f JOIN runs ON id = run_id
          WHERE f.tenant = ${period.tenant} AND failed_at >= ${instant(period.start)}) ended
    GROUP BY ROLLUP (bucket)`;
}

export function approvalFigures(sql: Sql, period: Period): Promise<ApprovalFigures[]> {
  return sql.$queryRaw`
    SELECT bucket, ${PERCENTILES} AS ms, count(*)::int AS decided
    FROM (SELECT ${timing(period, Prisma.sql`settled_at`)} FROM approvals
          WHERE tenant = ${period.tenant} AND settled_at >= ${instant(period.start)} AND status IN ('approved', 'rejected')) decided
    GROUP BY ROLLUP (bucket)`;
}

/** An answer that was cut off or refused was paid for. One that reported no usage has an unknown price. */
export function spending(sql: Sql, { tenant, start }: Period): Promise<Spending[]> {
  return sql.$queryRaw`
    SELECT agent, node, name AS model, count(*)::int AS calls, (count(*) - count(cost_usd))::int AS "unpricedCalls",
      coalesce(sum(input_tokens), 0)::float8 AS "inputTokens", coalesce(sum(output_tokens), 0)::float8 AS "outputTokens",
      coalesce(sum(cost_usd), 0) AS "knownCostUsd"
    FROM calls WHERE tenant = ${tenant} AND finished_at >= ${instant(start)}
      AND kind = 'model' AND (status = 'succeeded' OR input_tokens IS NOT NULL)
    GROUP BY 1, 2, 3`;
}

export async function openWork(sql: Sql, tenant: string): Promise<OpenWork> {
  const [row] = await sql.$queryRaw<[OpenWork]>`
    SELECT count(*) FILTER (WHERE status = 'queued')::int AS queued, count(*) FILTER (WHERE status = 'running')::int AS running,
      count(*) FILTER (WHERE status = 'waiting')::int AS waiting,
      (SELECT count(*)::int FROM approvals WHERE tenant = ${tenant} AND status = 'pending') AS "pendingApprovals"
    FROM runs WHERE tenant = ${tenant} AND status IN ('queued', 'running', 'waiting') AND NOT is_post`;
  return row;
}
