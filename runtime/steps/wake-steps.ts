import { JOB_COLUMNS, jobCheckTime, type Sql, type StepJob, type Write } from '../db/database.ts';

/**
 * Gives parked steps a job. Waking is always safe: the node replays, and parks again if it must. A step that is
 * running is only marked, so that it looks again in place of parking.
 */
export async function wakeSteps(write: Write, stepIds: string[]): Promise<void> {
  if (stepIds.length === 0) return;
  const jobs = await write.sql.$queryRaw<StepJob[]>`
    WITH locked AS (
      SELECT id, agent, version, status FROM runs
      WHERE id = ANY(ARRAY(SELECT run_id FROM steps WHERE id = ANY(${stepIds}::uuid[]))) ORDER BY id FOR NO KEY UPDATE
    ), s AS (
      UPDATE steps SET is_woken = status = 'ready', dispatch = dispatch + (status <> 'ready')::int, status = 'ready', waits = NULL,
                       due_at = CASE WHEN status = 'ready' THEN due_at ELSE ${jobCheckTime(write)} END
      WHERE id = ANY(${stepIds}::uuid[]) AND status IN ('ready', 'delayed', 'waiting') AND run_id IN (SELECT id FROM locked)
      RETURNING id, run_id, node, dispatch, is_woken
    ), resumed AS (
      -- The status is read from the locked row, since this statement's snapshot may be older. An update goes through that older
      -- row, and could deadlock with others that wait there, so it is made only when needed.
      UPDATE runs SET status = 'running'
      WHERE id = ANY(ARRAY(SELECT id FROM locked WHERE status = 'waiting' INTERSECT SELECT run_id FROM s))
    )
    SELECT ${JOB_COLUMNS} FROM s JOIN locked r ON r.id = s.run_id WHERE NOT s.is_woken`;
  write.after.jobs.push(...jobs);
  for (const { runId } of jobs) write.after.announce(runId, 'status');
}

/** Parked steps whose time has come, or that were granted a slot and never told. */
export async function stepsToWake(sql: Sql, limit: number): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    (SELECT id FROM steps WHERE due_at <= now() AND status IN ('delayed', 'waiting') ORDER BY due_at LIMIT ${limit}::int)
    UNION
    (SELECT s.id FROM slots JOIN steps s ON s.id = slots.step_id
     WHERE slots.state = 'granted' AND s.status IN ('delayed', 'waiting') LIMIT ${limit}::int)`;
  return rows.map(({ id }) => id);
}
