import type { Cached, Meaning, NewEntry } from '../../sdk/cache.ts';
import { fromNow, requiredJson, type Sql, type Write } from '../db/database.ts';
import { realArray, similarityTo } from '../memory/vectors.ts';

/** Keeps a look-up far quicker than the model that it is to spare. */
const MOST_COMPARED = 1000;

export async function findCached(sql: Sql, tenant: string, key: string): Promise<Cached | undefined> {
  const [entry] = await sql.$queryRaw<Cached[]>`
    SELECT value, tokens FROM cache_entries WHERE tenant = ${tenant} AND key = ${key} AND expires_at > now()`;
  return entry;
}

export async function findSimilarCached(
  sql: Sql,
  tenant: string,
  { family, vector }: Meaning,
  leastSimilarity: number,
): Promise<Cached | undefined> {
  const [entry] = await sql.$queryRaw<Cached[]>`
    SELECT value, tokens FROM (
      SELECT value, tokens, ${similarityTo(vector)} AS similarity FROM cache_entries
      WHERE family = ${family} AND tenant = ${tenant} AND expires_at > now() ORDER BY expires_at DESC LIMIT ${MOST_COMPARED}::int
    ) AS newest
    WHERE similarity >= ${leastSimilarity}::float8 ORDER BY similarity DESC LIMIT 1`;
  return entry;
}

/** Stores nothing for a thread that has been erased. */
export async function keepCached({ sql }: Write, threadId: string, entry: NewEntry): Promise<void> {
  const { key, value, tokens, ttlMs, meaning } = entry;
  await sql.$executeRaw`
    INSERT INTO cache_entries (tenant, key, thread_id, value, tokens, family, embedding, expires_at)
    SELECT tenant, ${key}, id, ${requiredJson(value)}, ${tokens}::int, ${meaning?.family ?? null}::text,
           ${realArray(meaning?.vector)}, ${fromNow(ttlMs)}
    FROM threads WHERE id = ${threadId}::uuid FOR KEY SHARE
    ON CONFLICT (tenant, key) DO UPDATE SET
      thread_id = excluded.thread_id, value = excluded.value, tokens = excluded.tokens, family = excluded.family,
      embedding = excluded.embedding, expires_at = excluded.expires_at`;
}

export function dropExpiredCache({ sql }: Write, limit: number): Promise<number> {
  return sql.$executeRaw`
    DELETE FROM cache_entries WHERE (tenant, key) IN (
      SELECT tenant, key FROM cache_entries WHERE expires_at <= now() ORDER BY expires_at LIMIT ${limit}::int FOR UPDATE SKIP LOCKED)`;
}
