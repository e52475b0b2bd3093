import type { Sql } from '../db/database.ts';

/**
 * False only if no sweep would find anything. Each part reads one end of an index: without ORDER BY, the planner may
 * read the table in the hope of an early match.
 */
export async function mayNeedSweeping(sql: Sql): Promise<boolean> {
  const [{ isDue }] = await sql.$queryRaw<[{ isDue: boolean | null }]>`
    SELECT least(
        (SELECT min(due_at) FROM steps),
        (SELECT min(expires_at) FROM approvals WHERE status = 'pending'),
        (SELECT min(remind_at) FROM approvals WHERE status = 'pending'),
        (SELECT min(escalate_at) FROM approvals WHERE status = 'pending')
      ) <= now()
      OR (SELECT min(line) FROM steps WHERE status IN ('ready', 'delayed')) IS NOT NULL
      OR (SELECT true FROM steps WHERE status = 'stranded' ORDER BY id LIMIT 1)
      OR (SELECT true FROM slots WHERE state = 'granted' ORDER BY step_id LIMIT 1)
      OR (SELECT true FROM runs WHERE is_awaited AND finished_at IS NOT NULL ORDER BY id LIMIT 1)
      OR (SELECT true FROM child_cancels ORDER BY run_id LIMIT 1)
      OR (SELECT true FROM threads WHERE is_between ORDER BY id LIMIT 1) AS "isDue"`;
  return isDue === true;
}
