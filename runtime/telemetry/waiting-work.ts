import { fromNow, type Sql } from '../db/database.ts';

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

/** Far more than are recorded between two steps of a fleet that moves. */
const LATEST_RECORDS = 1000;

/** How many steps a worker should be on, and how long ago any worker last recorded a step or a call. */
export async function readProgress(sql: Sql, leaseMs: number): Promise<{ dueSteps: number; idleSeconds: number }> {
  const [row] = await sql.$queryRaw<[{ dueSteps: number; idleSeconds: number }]>`
    SELECT (SELECT count(*)::int FROM steps
            WHERE due_at <= ${fromNow(leaseMs)} AND (due_at <= now() OR (status = 'ready' AND NOT is_claimed))) AS "dueSteps",
      coalesce(date_part('epoch', now() - coalesce(max(at) FILTER (WHERE actor ~ '^(node|tool|model):'), min(at))), 0) AS "idleSeconds"
    FROM (SELECT at, actor FROM audit_records ORDER BY id DESC LIMIT ${LATEST_RECORDS}::int) AS latest`;
  return row;
}
