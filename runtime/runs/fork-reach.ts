import type { Sql } from '../db/database.ts';

/**
 * Whether a run is, or descends from, a fork that has carried out an effect in place of a run that this thread started.
 * A person approved that effect, and the thread would otherwise never hear of it.
 */
export async function forkHasActedFor(sql: Sql, runId: string, threadId: string): Promise<boolean> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE line AS (
      SELECT id, parent_run_id, parent_thread_id FROM runs WHERE id = ${runId}::uuid
      UNION ALL SELECT r.id, r.parent_run_id, r.parent_thread_id FROM line JOIN runs r ON r.id = line.parent_run_id
    )
    SELECT id FROM line WHERE parent_run_id IS NULL AND parent_thread_id = ${threadId}::uuid
      AND EXISTS (SELECT FROM calls WHERE run_id = line.id AND effect IS NOT NULL AND status = 'succeeded')`;
  return rows.length > 0;
}
