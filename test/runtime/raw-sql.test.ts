// The compiler takes a raw query's row type on trust. Here the database describes every raw statement in the source.
import { PGlite, protocol, type messages } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { afterAll, expect, test } from '@jest/globals';
import { openDemoStore } from '../../cli/demo/store.ts';
import { rawStatements, type RawStatement } from '../support/raw-statements.ts';
import { embeddedStorage } from '../support/storage.ts';

/** What Prisma makes of each type of column. A JSON column may hold anything. */
const KINDS: Record<string, string> = {
  bigint: 'bigint',
  boolean: 'boolean',
  'character varying': 'string',
  'double precision': 'number',
  'double precision[]': 'number[]',
  integer: 'number',
  smallint: 'number',
  text: 'string',
  'text[]': 'string[]',
  'timestamp with time zone': 'Date',
  uuid: 'string',
};

const statements = rawStatements();
const storage = await embeddedStorage();
const db = await PGlite.create(`${storage.env.HOLDPOINT_DATA_DIR}/database`, { extensions: { vector } });
afterAll(() => db.close().finally(() => storage.remove()));
await db.exec('CREATE EXTENSION vector');
// The demo makes its own table.
await openDemoStore({ $executeRawUnsafe: (sql: string) => db.exec(sql), $queryRaw: () => [] } as never);

async function columnsOf(sql: string): Promise<{ name: string; type: string; isNullable: boolean }[]> {
  const { serialize } = protocol;
  const request = [serialize.parse({ text: sql }), serialize.describe({ type: 'S' }), serialize.sync()];
  const answer = await db.execProtocolStream(Buffer.concat(request));
  const description = answer.find(({ name }) => name === 'rowDescription') as
    | messages.RowDescriptionMessage
    | undefined;
  const { rows } = await db.query<{ name: string; type: string; isNullable: boolean }>(
    `SELECT name, format_type("dataTypeID", NULL) AS type, attnotnull IS FALSE AS "isNullable"
     FROM json_to_recordset($1::text::json) AS field(name text, "dataTypeID" oid, "tableID" oid, "columnID" int)
     LEFT JOIN pg_attribute ON attrelid = "tableID" AND attnum = "columnID"`,
    [JSON.stringify(description?.fields ?? [])],
  );
  return rows;
}

/** Whether a value can be null is known only for a column that is selected as it is, and not for an expression. */
async function faultsOf({ sql, row }: RawStatement): Promise<string[]> {
  const columns = await columnsOf(sql).catch((error: Error) => error.message);
  if (typeof columns === 'string') return [columns];
  if (!row) return [];
  const missing = Object.keys(row).filter((field) => !columns.some(({ name }) => name === field));
  return [
    ...missing.map((field) => `"${field}" is not selected`),
    ...columns.flatMap(({ name, type, isNullable }) => {
      const field = row[name];
      if (!field) return `"${name}" is not in the row type`;
      if (isNullable && !field.isNullable && !sql.includes(`/* never null: ${name} */`))
        return `"${name}" may be null. If the statement rules that out, write /* never null: ${name} */ in it`;
      const fits = type.startsWith('json') || field.kinds.join() === KINDS[type];
      return fits ? [] : `"${name}" is ${type}, and not ${field.kinds.join(' | ')}`;
    }),
  ];
}

async function allFaults(): Promise<string[]> {
  const faults = new Set<string>();
  for (const statement of statements)
    for (const fault of await faultsOf(statement)) faults.add(`${statement.place}: ${fault}`);
  return [...faults];
}

test('every raw statement is valid, and gives the rows that its type says', async () => {
  expect(statements.filter(({ row }) => row).length).toBeGreaterThan(50);
  expect(await allFaults()).toEqual([]);
});

test.each([
  ['renamed', 'RENAME round_size TO width', /load-steps.* s\.round_size does not exist/],
  ['retyped', 'ALTER round_size TYPE bigint', /load-steps.*"roundSize" is bigint, and not number/],
  ['made nullable', 'ALTER round_size DROP NOT NULL', /load-steps.*"roundSize" may be null/],
])('a column that is %s is found', async (_change, change, fault) => {
  const loadSteps = statements.find(({ place }) => place.includes('load-steps'))!;
  await db.exec(`BEGIN; ALTER TABLE steps ${change}`);
  const faults = await faultsOf(loadSteps).finally(() => db.exec('ROLLBACK'));
  expect(`${loadSteps.place}: ${faults.join()}`).toMatch(fault);
});
