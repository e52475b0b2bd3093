import type { Json, JsonObject } from '../../graph/json.ts';
import { requiredJson, type Sql } from '../../runtime/db/database.ts';

/** Where the demo shop and the demo CRM keep what they were sent, so that it survives a restart. */
export interface DemoStore {
  /** Stores an entry once, and returns the first that was stored under this key. */
  record(key: string, entry: Json): Promise<Json>;
  entries(): Promise<Json[]>;
}

/** An erasure does not reach this table, so the shop keeps nothing of who wrote or what they said. */
export function withoutWords(request: JsonObject): JsonObject {
  const { reason: _reason, summary: _summary, customerId: _customerId, ...kept } = request;
  return kept;
}

export const HAS_DEMO_TABLE = `to_regclass(format('%I.demo_entries', current_schema())) IS NOT NULL`;

/** The table is in Holdpoint's database, so that all processes share one demo. It is no part of Holdpoint's schema. */
export async function openDemoStore(sql: Sql): Promise<DemoStore> {
  // Without the lock, one of two processes that start together would fail.
  // IF NOT EXISTS alone would need the right to create tables, even where this one exists.
  await sql.$executeRawUnsafe(`
    DO $$ BEGIN
      PERFORM pg_advisory_xact_lock(hashtextextended('demo_entries', 0));
      IF NOT ${HAS_DEMO_TABLE} THEN
        CREATE TABLE IF NOT EXISTS demo_entries (key text PRIMARY KEY, seq bigserial, entry json NOT NULL);
      END IF;
    END $$`);
  await dropStoredWords(sql);
  return {
    async record(key, entry) {
      const [first] = await sql.$queryRaw<[{ entry: Json }]>`
        INSERT INTO demo_entries (key, entry) VALUES (${key}, ${requiredJson(entry)})
        ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING entry`;
      return first.entry;
    },
    async entries() {
      const rows = await sql.$queryRaw<{ entry: Json }[]>`SELECT entry FROM demo_entries ORDER BY seq`;
      return rows.map(({ entry }) => entry);
    },
  };
}

/** An earlier release stored the shop's requests whole. */
async function dropStoredWords(sql: Sql): Promise<void> {
  const rows = await sql.$queryRaw<{ key: string; entry: { request: JsonObject } }[]>`
    SELECT key, entry FROM demo_entries WHERE key ~ '^/(refunds|tickets) ' AND entry::text ~ '"(reason|summary)":'`;
  for (const { key, entry } of rows) {
    const kept = requiredJson({ ...entry, request: withoutWords(entry.request) });
    await sql.$executeRaw`UPDATE demo_entries SET entry = ${kept} WHERE key = ${key}`;
  }
}
