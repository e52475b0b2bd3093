import { PGlite } from '@electric-sql/pglite';
import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { statementsOf } from '../../runtime/db/migrations/files.ts';
import { migrate } from '../../runtime/db/migrations/migrate.ts';
import { migrationsOf } from '../support/migrations.ts';

const db = await PGlite.create();
afterAll(() => db.close());
beforeEach(() => db.exec('DROP SCHEMA public CASCADE; CREATE SCHEMA public'));

const apply = (...scripts: string[]): Promise<void> =>
  migrate(
    { script: (sql) => db.exec(sql), query: (sql, values) => db.query(sql, values) },
    { migrations: migrationsOf(...scripts) },
  );
const column = async (sql: string): Promise<unknown[]> =>
  (await db.query<unknown[]>(sql, [], { rowMode: 'array' })).rows.flat();
const finished = (): Promise<unknown[]> =>
  column('SELECT migration_name FROM _prisma_migrations WHERE finished_at IS NOT NULL ORDER BY 1');
const indexes = (): Promise<unknown[]> =>
  column(`SELECT indexrelid::regclass || ' ' || indisvalid FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1`);

const TABLE = 'CREATE TABLE t (n int); INSERT INTO t VALUES (1), (1)';

test('a migration that fails leaves nothing behind, and those before it stay', async () => {
  await expect(apply(TABLE, 'DELETE FROM t; SELECT 1 / 0')).rejects.toThrow(/"0002" failed: division by zero/);
  expect(await column('SELECT migration_name FROM _prisma_migrations')).toEqual(['0001']);
  expect(await column('SELECT n FROM t')).toEqual([1, 1]);
});

test('an index migration goes on where it failed, and rebuilds the invalid index', async () => {
  const script = `
    CREATE INDEX CONCURRENTLY draft ON t (n);
    ALTER INDEX draft RENAME TO plain;
    CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS "One" ON t (n);
    DROP INDEX CONCURRENTLY already_gone;`;
  await expect(apply(TABLE, script)).rejects.toThrow(/"0002" failed: could not create unique index/);
  expect([await indexes(), await finished()]).toEqual([['"One" false', 'plain true'], ['0001']]);
  await db.exec('DELETE FROM t');
  await apply(TABLE, script);
  expect(await indexes()).toEqual(['"One" true', 'plain true']);
  expect(await finished()).toEqual(['0001', '0002']);
});

test('an index that was built but not recorded is kept', async () => {
  await apply(TABLE);
  await db.exec('CREATE INDEX plain ON t (n)');
  const before = await column(`SELECT 'plain'::regclass::oid`);
  await apply(TABLE, 'CREATE INDEX CONCURRENTLY plain ON t (n)');
  expect(await column(`SELECT 'plain'::regclass::oid`)).toEqual(before);
});

test('refuses an unknown or a changed migration before it applies a missing one', async () => {
  await apply(TABLE, 'SELECT 2');
  await expect(apply(TABLE, 'SELECT 3', 'DELETE FROM t')).rejects.toThrow(/different migration "0002".*Keep the data/);
  await db.exec(`UPDATE _prisma_migrations SET migration_name = '0009' WHERE migration_name = '0002'`);
  await expect(apply(TABLE, 'DELETE FROM t')).rejects.toThrow(/newer format.*"0009"/);
  expect(await column('SELECT n FROM t')).toEqual([1, 1]);
});

test('applies again a migration that Prisma has marked as rolled back', async () => {
  await apply(TABLE, 'INSERT INTO t VALUES (2)');
  await db.exec(
    `UPDATE _prisma_migrations SET finished_at = NULL, rolled_back_at = now() WHERE migration_name = '0002'`,
  );
  await apply(TABLE, 'INSERT INTO t VALUES (3)');
  expect(await column('SELECT n FROM t')).toEqual([1, 1, 2, 3]);
  expect(await finished()).toEqual(['0001', '0002']);
});

test('a semicolon in a comment, a string, a name or a function body ends no statement', () => {
  const statements = [`SELECT 'a;''--', E'\\';', "b;"`, 'DO $x$ BEGIN PERFORM $$;$$; END $x$', 'SELECT 1'];
  expect(statementsOf(`-- it's; one\n${statements.join('; /* ; */\n')}`)).toEqual(statements);
});
