// Copies every table that the catalog lists, so a new migration needs no change here. Both databases have had the same
// migrations. Each row travels in PostgreSQL's own text form, which keeps every type exactly, and JSON byte for byte.
import type { PGlite } from '@electric-sql/pglite';
import type { Sql } from '../../../runtime/db/database.ts';
import { Prisma } from '../../../runtime/db/generated/client.ts';

/** A batch ends with the row that takes it past this size. */
const BATCH_BYTES = 2 ** 21;
const BATCH_ROWS = 2000;

const IN_SCHEMA = Prisma.sql`quote_ident(current_schema())::regnamespace`;

/** Names are quoted for SQL. */
export const TABLES = Prisma.sql`
  SELECT quote_ident(relname) AS name, (
    SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
    WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') AS columns
  FROM pg_class WHERE relnamespace = ${IN_SCHEMA} AND relkind = 'r' AND relname <> '_prisma_migrations' ORDER BY relname`;

export interface Table {
  name: string;
  columns: string;
}

export function tablesOf(sql: Sql): Promise<Table[]> {
  return sql.$queryRaw<Table[]>`${TABLES}`;
}

/** `target` is a transaction. Returns the number of rows. */
export async function copyTables(source: PGlite, target: Sql, tables: Table[]): Promise<number> {
  // With the foreign keys out of the way, tables may come in any order. Adding them again checks every row.
  const keys = await target.$queryRaw<{ drop: string; add: string }[]>`
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS add
    FROM pg_constraint WHERE contype = 'f' AND connamespace = ${IN_SCHEMA}`;
  for (const { drop } of keys) await target.$executeRawUnsafe(drop);
  let count = 0;
  for (const { name, columns } of tables) {
    await target.$executeRawUnsafe(`ALTER TABLE ${name} DISABLE TRIGGER USER`);
    for await (const rows of batchesOf(source, name)) {
      count += await target.$executeRawUnsafe(
        `INSERT INTO ${name} (${columns}) OVERRIDING SYSTEM VALUE SELECT ${columns}
         FROM unnest(ARRAY(SELECT json_array_elements_text($1::text::json)::${name}))`,
        JSON.stringify(rows),
      );
    }
    await target.$executeRawUnsafe(`ALTER TABLE ${name} ENABLE TRIGGER USER; ANALYZE ${name}`);
  }
  for (const { add } of keys) await target.$executeRawUnsafe(add);

  const sequences = await source.query<{ name: string; last: string }>(`
    SELECT quote_ident(sequencename) AS name, last_value::text AS last FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL`);
  for (const { name, last } of sequences.rows)
    await target.$executeRaw`SELECT setval(${name}::text::regclass, ${last}::text::bigint)`;
  return count;
}

/** One cursor goes ahead and reads only sizes, so that the other never fetches many large rows at once. */
async function* batchesOf(source: PGlite, table: string): AsyncGenerator<string[]> {
  const fetch = async <Value>(count: number, cursor: string): Promise<Value[]> =>
    ((await source.exec(`FETCH ${count} FROM ${cursor}`))[0]?.rows ?? []).map(({ value }) => value as Value);
  await source.exec(`
    BEGIN READ ONLY; SET LOCAL synchronize_seqscans = off;
    DECLARE sizes NO SCROLL CURSOR FOR SELECT octet_length(ROW(t.*)::text) AS value FROM ${table} t;
    DECLARE texts NO SCROLL CURSOR FOR SELECT ROW(t.*)::text AS value FROM ${table} t`);
  try {
    for (let sizes: number[]; (sizes = await fetch<number>(BATCH_ROWS, 'sizes')).length > 0;) {
      let [count, bytes] = [0, 0];
      for (const [index, size] of sizes.entries()) {
        [count, bytes] = [count + 1, bytes + size];
        if (bytes < BATCH_BYTES && index < sizes.length - 1) continue;
        yield await fetch<string>(count, 'texts');
        [count, bytes] = [0, 0];
      }
    }
  } finally {
    await source.exec('ROLLBACK');
  }
}
