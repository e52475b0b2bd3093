import type { Cached } from '../../sdk/cache.ts';
import { fromNow, requiredJson, type Sql, type Write } from './database.ts';

export async function findCached(sql: Sql, tenant: string, key: string): Promise<Cached | undefined> {
  const [entry] = await sql.$queryRaw<Cached[]>`
    SELECT value, tokens FROM cache_entries WHERE tenant = ${tenant} AND key = ${key} AND expires_at > now()`;
  return entry;
}

/** Stores nothing for a thread that has been erased. */
export async function keepCached(
  { sql }: Write,
  threadId: string,
  { key, value, tokens, ttlMs }: Cached & { key: string; ttlMs: number },
): Promise<void> {
  await sql.$executeRaw`
    INSERT INTO cache_entries (tenant, key, thread_id, value, tokens, expires_at)
    SELECT tenant, ${key}, id, ${requiredJson(value)}, ${tokens}::int, ${fromNow(ttlMs)}
    FROM threads WHERE id = ${threadId}::uuid FOR KEY SHARE
    ON CONFLICT (tenant, key) DO UPDATE SET
      thread_id = excluded.thread_id, value = excluded.value, tokens = excluded.tokens, expires_at = excluded.expires_at`;
}

export function dropExpiredCache({ sql }: Write, limit: number): Promise<number> {
  return sql.$executeRaw`
    DELETE FROM cache_entries WHERE (tenant, key) IN (
      SELECT tenant, key FROM cache_entries WHERE expires_at <= now() LIMIT ${limit}::int FOR UPDATE SKIP LOCKED)`;
}
