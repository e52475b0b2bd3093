import type { Json } from '../../../graph/json.ts';
import { requiredJson, type Sql } from '../../../runtime/db/database.ts';
import type { Ledger } from './index.ts';

/** In Holdpoint's own database, so that all its processes share one demo shop. */
export function storedLedger(sql: Sql): Ledger {
  return {
    async record(key, entry) {
      const [first] = await sql.$queryRaw<[{ entry: Json }]>`
        INSERT INTO demo_entries (key, entry) VALUES (${key}, ${requiredJson(entry)})
        ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING entry`;
      return first.entry;
    },
    entries: async () => (await sql.demoEntry.findMany({ orderBy: { seq: 'asc' } })).map(({ entry }) => entry as Json),
  };
}
