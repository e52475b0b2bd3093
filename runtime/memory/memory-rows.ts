import { hash } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import type { Json, JsonObject } from '../../graph/json.ts';
import type { Embedding } from '../../sdk/memory/store.ts';
import { termsOfNote, type Terms } from '../../sdk/memory/terms.ts';
import { fromNow, requiredJson, type Sql, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { realArray, sketchOf } from './vectors.ts';

export interface Owner {
  tenant: string;
  userId: string;
}

export interface NewMemory {
  /** A fact has one, and a note has none. */
  name?: string;
  content: Json;
  ttlMs?: number | undefined;
  embedding?: Embedding | undefined;
}

export const IS_LIVE = Prisma.sql`(expires_at IS NULL OR expires_at > now())`;

export function isOwnedBy({ tenant, userId }: Owner): Prisma.Sql {
  return Prisma.sql`tenant = ${tenant} AND user_id = ${userId}`;
}

function digestOf(...parts: Json[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, 32);
}

/** Stands for the tenant and the user in an index, in few bytes. */
export function ownerKey({ tenant, userId }: Owner): Prisma.Sql {
  return Prisma.sql`${digestOf(tenant, userId)}::uuid`;
}

/** Each term is hashed with its owner, so that the one index is in effect a separate index for every user. */
export function termKeys({ tenant, userId }: Owner, { words, pieces }: Terms): Prisma.Sql {
  return Prisma.sql`ARRAY(
    SELECT hashtextextended(${digestOf(tenant, userId)}::text || term, 0)
    FROM unnest(tsvector_to_array(to_tsvector('english', ${words.join(' ')}::text)) || string_to_array(${pieces.join(' ')}::text, ' ')) AS term)`;
}

/** Replaces the owner's fact of this name, or note of this text. Returns its id. */
export async function putMemory(
  { sql }: Pick<Write, 'sql'>,
  source: Owner & { threadId: string; runId: string },
  { name, content, ttlMs, embedding }: NewMemory,
): Promise<string> {
  const { tenant, userId, threadId, runId } = source;
  const text = name === undefined ? (content as string) : undefined;
  const [{ id }] = await sql.$queryRaw<[{ id: string }]>`
    INSERT INTO memories (id, tenant, user_id, owner, key, thread_id, run_id, name, content, terms, embedded_by, embedding, sketch, expires_at)
    VALUES (${uuid()}::uuid, ${tenant}, ${userId}, ${ownerKey(source)}, ${digestOf(tenant, userId, name ?? [content])}::uuid,
            ${threadId}::uuid, ${runId}::uuid, ${name ?? null}::text, ${requiredJson(content)},
            ${text === undefined ? Prisma.sql`NULL` : termKeys(source, termsOfNote(text))},
            ${text === undefined ? null : (embedding?.model ?? '')}::text, ${realArray(embedding?.vector)},
            ${sketchOf(embedding?.vector)}, ${ttlMs === undefined ? Prisma.sql`NULL` : fromNow(ttlMs)})
    ON CONFLICT (key) DO UPDATE SET
      thread_id = excluded.thread_id, run_id = excluded.run_id, content = excluded.content, embedded_by = excluded.embedded_by,
      embedding = excluded.embedding, sketch = excluded.sketch, expires_at = excluded.expires_at, written_at = now()
    RETURNING id`;
  return id;
}

export async function factsOf(sql: Sql, owner: Owner): Promise<JsonObject> {
  const rows = await sql.$queryRaw<{ name: string; content: Json }[]>`
    SELECT name, content /* never null: name */ FROM memories
    WHERE owner = ${ownerKey(owner)} AND name IS NOT NULL AND ${isOwnedBy(owner)} AND ${IS_LIVE} ORDER BY name`;
  return Object.fromEntries(rows.map(({ name, content }) => [name, content]));
}

export async function unsetFact({ sql }: Write, owner: Owner, name: string): Promise<void> {
  await sql.memory.deleteMany({ where: { key: digestOf(owner.tenant, owner.userId, name) } });
}

export async function deleteNote({ sql }: Write, owner: Owner, id: string): Promise<boolean> {
  const deleted = await sql.$executeRaw`
    DELETE FROM memories WHERE id = ${id}::uuid AND name IS NULL AND ${isOwnedBy(owner)} AND ${IS_LIVE}`;
  return deleted > 0;
}

export async function deleteMemoriesOf({ sql }: Write, { tenant, userId }: Owner): Promise<number> {
  return (await sql.memory.deleteMany({ where: { tenant, userId } })).count;
}

export async function setEmbedding({ sql }: Write, owner: Owner, id: string, embedding: Embedding): Promise<void> {
  const { model, vector } = embedding;
  await sql.$executeRaw`
    UPDATE memories SET embedded_by = ${model}, embedding = ${realArray(vector)}, sketch = ${sketchOf(vector)}
    WHERE id = ${id}::uuid AND ${isOwnedBy(owner)}`;
}

/** The audit record of a call's write, which commits with it, and so is the proof that it has happened. */
export async function earlierWrite(sql: Sql, runId: string, callId: string): Promise<JsonObject | undefined> {
  const rows = await sql.auditRecord.findMany({
    where: { runId, action: { startsWith: 'memory.' } },
    select: { detail: true },
  });
  return rows.map(({ detail }) => detail as JsonObject | null).find((detail) => detail?.callId === callId) ?? undefined;
}

export function dropExpiredMemories({ sql }: Write, limit: number): Promise<number> {
  return sql.$executeRaw`
    WITH dropped AS (
      DELETE FROM memories WHERE id = ANY(ARRAY(
        SELECT id FROM memories WHERE expires_at <= now() ORDER BY expires_at LIMIT ${limit}::int FOR UPDATE SKIP LOCKED))
      RETURNING id, tenant, run_id
    )
    INSERT INTO audit_records (tenant, run_id, actor, action, detail)
    SELECT tenant, run_id, 'system', 'memory.expired', json_build_object('memoryId', id) FROM dropped`;
}
