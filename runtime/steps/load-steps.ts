import { IS_PAUSED } from '../agents/pause-agent.ts';
import { listOf, type RawSql } from '../db/database.ts';
import type { ReadyStep } from './ready-step.ts';

/** Those of the steps that are ready and unclaimed. */
export function loadSteps(sql: RawSql, ids: string[]): Promise<ReadyStep[]> {
  return sql.$queryRaw<ReadyStep[]>`
    SELECT s.id, r.id AS "runId", r.thread_id AS "threadId", r.tenant, r.agent, r.version, r.user_id AS "userId",
           r.parent_run_id AS "parentRunId", r.parent_thread_id AS "parentThreadId", r.is_post AS "isPost", r.is_fork AS "isFork",
           coalesce(r.key_seed, r.id::text) AS "keySeed", r.restored_from AS "restoredFrom", r.depth, ${IS_PAUSED} AS "isPaused",
           r.traceparent, r.ending::text, r.error AS "runError", s.node, s.round, s.position, s.round_size AS "roundSize", s.task, s.joins,
           coalesce(s.checkpoint, (SELECT max(seq) FROM checkpoints WHERE thread_id = r.thread_id), 0) AS checkpoint,
           s.dispatch, s.token IS NOT NULL AS "wasClaimed", s.crashes, s.worked_ms AS "workedMs", s.error IS NOT NULL AS "hasFailed",
           s.token IS NOT NULL AND coalesce(
             (SELECT true FROM slots WHERE step_id = s.id LIMIT 1),
             (SELECT true FROM calls c JOIN approvals ON call_id = c.id WHERE step_id = s.id AND c.status = 'pending' LIMIT 1),
             false) AS "hasLeftovers",
           CASE WHEN s.round = 0 THEN json_build_object(
             'input', r.input,
             'isHandedOff', EXISTS (SELECT FROM handoffs WHERE thread_id = r.thread_id AND released_at IS NULL AND run_id <> r.id)
           ) END AS opening
    FROM steps s JOIN runs r ON r.id = s.run_id
    WHERE s.id = ANY(${listOf(ids, 'uuid')}) AND s.status = 'ready' AND NOT s.is_claimed`;
}

/** Whether a step is still open, and has had at most one job of its own. */
export async function isOnFirstJob(sql: RawSql, id: string): Promise<boolean> {
  const rows = await sql.$queryRaw<
    unknown[]
  >`SELECT 1 AS open FROM steps WHERE id = ${id}::uuid AND status = 'ready' AND dispatch <= 1`;
  return rows.length > 0;
}
