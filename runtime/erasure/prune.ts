import { fromNow, instant, type Sql, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { deleteThreads } from './delete-threads.ts';

/**
 * Whether a row `t` of threads may be pruned: its last run ended long enough ago, and nothing waits on it or will write to it. Its forks and the
 * threads that it opened go before it, since an erasure finds them only through it.
 */
function isDone(retentionMs: number): Prisma.Sql {
  return Prisma.sql`t.active_turn IS NULL AND coalesce(t.labelled_at, t.created_at) <= ${fromNow(-retentionMs)}
    AND NOT EXISTS (SELECT FROM handoffs WHERE thread_id = t.id AND coalesce(released_at, now()) > ${fromNow(-retentionMs)})
    AND NOT EXISTS (SELECT FROM threads WHERE forked_from = t.id)
    AND NOT EXISTS (
      SELECT FROM runs WHERE parent_thread_id = t.id AND (turn = 1 OR coalesce(finished_at, now()) > ${fromNow(-retentionMs)}))
    AND NOT EXISTS (
      SELECT FROM runs r WHERE thread_id = t.id AND (coalesce(finished_at, now()) > ${fromNow(-retentionMs)}
        OR (SELECT finished_at IS NULL FROM runs WHERE id = r.parent_run_id)
        OR (SELECT true FROM deliveries WHERE run_id = r.id AND status = 'pending' LIMIT 1)))`;
}

export interface ThreadCursor {
  tenant: string;
  createdAt: Date;
  id: string;
}

/** The next threads that were made long enough ago to be done. */
export function oldThreads(
  sql: Sql,
  after: ThreadCursor,
  retentionMs: number,
  limit: number,
): Promise<(ThreadCursor & { isDone: boolean })[]> {
  return sql.$queryRaw`
    SELECT tenant, created_at AS "createdAt", id, ${isDone(retentionMs)} AS "isDone" FROM threads t
    WHERE (tenant, created_at, id) > (${after.tenant}, ${instant(after.createdAt)}, ${after.id}::uuid)
      AND created_at <= ${fromNow(-retentionMs)}
    ORDER BY tenant, created_at, id LIMIT ${limit}::int`;
}

/** Erases those of the threads that are still done once they are locked, and returns them. */
export async function pruneThreads(write: Write, ids: string[], retentionMs: number): Promise<string[]> {
  const { sql } = write;
  await sql.$executeRaw`SELECT FROM runs WHERE thread_id = ANY(${ids}::uuid[]) ORDER BY id FOR UPDATE`;
  await sql.$executeRaw`SELECT FROM threads WHERE id = ANY(${ids}::uuid[]) ORDER BY id FOR UPDATE`;
  const byTenant = await sql.$queryRaw<{ tenant: string; threadIds: string[]; runIds: string[] }[]>`
    WITH done AS (
      SELECT tenant, array_agg(id) AS ids FROM threads t WHERE id = ANY(${ids}::uuid[]) AND ${isDone(retentionMs)} GROUP BY tenant
    )
    SELECT tenant, to_json(ids) AS "threadIds", to_json(ARRAY(SELECT id FROM runs WHERE thread_id = ANY(ids))) AS "runIds" FROM done`;
  const pruned = byTenant.flatMap(({ threadIds }) => threadIds);
  // What is remembered of a user has a lifetime of its own.
  await sql.$executeRaw`UPDATE memories SET thread_id = NULL WHERE thread_id = ANY(${pruned}::uuid[])`;
  for (const { tenant, ...toDelete } of byTenant) await deleteThreads(write, toDelete, tenant, 'system');
  return pruned;
}
