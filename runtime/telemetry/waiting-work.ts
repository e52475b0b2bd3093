import type { Sql } from '../db/database.ts';

/** What waits for a person, across tenants. */
export interface WaitingWork {
  pendingApprovals: number;
  oldestApprovalSeconds: number;
  unknownEffects: number;
  openHandoffs: number;
  strandedSteps: number;
}

/** Each count reads a partial index, so the cost follows what is open and not what is stored. */
export async function readWaitingWork(sql: Sql): Promise<WaitingWork> {
  const [row] = await sql.$queryRaw<[WaitingWork]>`
    SELECT count(*)::int AS "pendingApprovals", coalesce(date_part('epoch', now() - min(created_at)), 0) AS "oldestApprovalSeconds",
      (SELECT count(*)::int FROM calls WHERE status = 'unknown') AS "unknownEffects",
      (SELECT count(*)::int FROM handoffs WHERE released_at IS NULL) AS "openHandoffs",
      (SELECT count(*)::int FROM steps WHERE status = 'stranded') AS "strandedSteps"
    FROM approvals WHERE status = 'pending'`;
  return row;
}

/** A semaphore's keys are added up under the name of its tool, model or agent. */
export function semaphoreLoads(sql: Sql): Promise<{ name: string; held: number; waiting: number }[]> {
  return sql.$queryRaw`
    SELECT substring(name FROM ':([^:]+:[^:]+)') AS name, count(*) FILTER (WHERE state <> 'queued')::int AS held,
      count(*) FILTER (WHERE state = 'queued')::int AS waiting
    FROM slots WHERE NOT is_lock GROUP BY 1`;
}
