import { afterEach, describe, expect, test } from '@jest/globals';
import { Client } from 'pg';
import { migrateServer } from '../../runtime/backends/migrate-server.ts';
import { migrationsOf } from '../support/migrations.ts';
import { startPgBouncer } from '../support/servers.ts';
import { newStorage } from '../support/storage.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';
import { until } from '../support/until.ts';

const TABLE = 'CREATE TABLE t (n int); INSERT INTO t VALUES (1)';
const INDEX = 'CREATE INDEX CONCURRENTLY by_n ON t (n)';
const WAITING = `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
const IS_VALID = `SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_n'::regclass`;

/** A connection that gives the values of a query's rows, as one list. */
type Session = (sql: string) => Promise<unknown[]>;

interface Database {
  session: () => Promise<Session>;
  apply: (scripts: string[], lockTimeoutMs?: number) => Promise<void>;
}

const cleanUps: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function newDatabase(isPooled: boolean): Promise<Database> {
  const direct = (await newStorage()).env.DATABASE_URL!;
  const bouncer = isPooled ? await startPgBouncer(direct) : undefined;
  if (bouncer) cleanUps.push(() => bouncer.stop());
  return {
    async session() {
      const client = new Client(direct);
      await client.connect();
      cleanUps.push(() => client.end());
      return async (text) => [await client.query({ text, rowMode: 'array' })].flat().flatMap(({ rows }) => rows.flat());
    },
    apply: (scripts, lockTimeoutMs) =>
      migrateServer(bouncer ? `${bouncer.url}?pgbouncer=true` : direct, {
        migrations: migrationsOf(...scripts),
        lockTimeoutMs,
      }),
  };
}

const waitingPid = (session: Session): Promise<number> =>
  until(async () => Number((await session(WAITING))[0]), 'a statement to wait for a lock');

describe.each([
  ['directly', false],
  ['through PgBouncer', true],
])('%s', (_how, isPooled) => {
  test('gives way to writers while a table is locked, names the blocker, and succeeds once it is gone', async () => {
    const { session, apply } = await newDatabase(isPooled);
    const [blocker, writer] = [await session(), await session()];
    const scripts = [TABLE, 'ALTER TABLE t ADD COLUMN m int'];
    await apply([TABLE]);
    const [pid] = await blocker('BEGIN; SELECT pg_backend_pid() FROM t');
    const failure = apply(scripts, 200).catch(String);
    await waitingPid(writer);
    await writer('INSERT INTO t VALUES (2)');
    expect(await failure).toMatch(new RegExp(`"0002" could not get a lock.*pid ${Number(pid)} .*pg_terminate_backend`));

    const second = apply(scripts, 500);
    await waitingPid(writer);
    await until(async () => (await writer(WAITING)).length === 0, 'the first try to time out');
    await blocker('COMMIT');
    await second;
    expect(await writer('SELECT m FROM t')).toEqual([null, null]);
  });

  test("an index build blocks no writer, and is not stopped by a process that waits for Prisma's lock", async () => {
    const { session, apply } = await newDatabase(isPooled);
    const [slow, writer] = [await session(), await session()];
    await apply([TABLE]);
    await slow('BEGIN; INSERT INTO t VALUES (2)');
    const building = apply([TABLE, INDEX]);
    await waitingPid(writer);
    await writer(`SET lock_timeout = '5s'; INSERT INTO t VALUES (3); SELECT pg_advisory_xact_lock(72707369)`);
    expect(await writer(IS_VALID)).toEqual([false]);
    await slow('COMMIT');
    await building;
    expect(await writer(IS_VALID)).toEqual([true]);
  });

  test('eight processes that start together apply each migration once, whatever the default isolation', async () => {
    const { session, apply } = await newDatabase(isPooled);
    const sql = await session();
    const [name] = await sql('SELECT current_database()');
    await sql(`ALTER DATABASE ${String(name)} SET default_transaction_isolation = 'repeatable read'`);
    const rows = 'INSERT INTO t SELECT generate_series(2, 100000)';
    const scripts = [TABLE, rows, `${INDEX}; INSERT INTO t VALUES (0)`, 'INSERT INTO t VALUES (0)'];
    await Promise.all(Array.from({ length: 8 }, () => apply(scripts)));
    expect(await sql(`SELECT count(*)::int FROM t; ${IS_VALID}`)).toEqual([100_002, true]);
    expect(await sql('SELECT finished_at IS NOT NULL FROM _prisma_migrations')).toEqual([true, true, true, true]);
  });

  test('rebuilds the index of a build that was cut short', async () => {
    const { session, apply } = await newDatabase(isPooled);
    const [slow, sql] = [await session(), await session()];
    await apply([TABLE]);
    await slow('BEGIN; INSERT INTO t VALUES (2)');
    const failure = apply([TABLE, INDEX]).catch(String);
    await sql(`SELECT pg_terminate_backend(${await waitingPid(sql)})`);
    expect(await failure).toMatch(/"0002" failed/);
    await slow('COMMIT');
    expect(await sql(IS_VALID)).toEqual([false]);
    await apply([TABLE, INDEX]);
    expect(await sql(IS_VALID)).toEqual([true]);
  });
});

test('waits for a build that PostgreSQL carries on for a dead process, and keeps its index', async () => {
  const { session, apply } = await newDatabase(false);
  const [slow, orphan, sql] = [await session(), await session(), await session()];
  await apply([TABLE]);
  await slow('BEGIN; INSERT INTO t VALUES (2)');
  const orphaned = orphan(INDEX);
  await waitingPid(sql);
  const before = await sql(`SELECT 'by_n'::regclass::oid`);
  const applying = apply([TABLE, INDEX]);
  const looking = `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT indisvalid%'`;
  await until(async () => (await sql(looking)).length, 'the migration to find the index');
  await slow('COMMIT');
  await Promise.all([orphaned, applying]);
  expect(await sql(`SELECT 'by_n'::regclass::oid; ${IS_VALID}`)).toEqual([...before, true]);
});

test('gives up on a connection that goes silent, frees its lock, and lets a slow statement finish', async () => {
  const proxy = await startTcpProxy((await newStorage()).env.DATABASE_URL!);
  cleanUps.push(async () => proxy.close());
  const options = { migrations: migrationsOf(`${TABLE}; SELECT pg_sleep(2)`), deadlineMs: 500 };
  let sightings = 0;
  proxy.judge = (piece) => (piece.includes(TABLE) && ++sightings === 1 ? 'silence' : undefined);
  await expect(migrateServer(proxy.url, options)).rejects.toThrow(/"0001" failed/);
  // Nor does it wait for a goodbye, which is the message "X".
  proxy.judge = (piece, from) => (from === 'client' && piece.toString('latin1', 0, 1) === 'X' ? 'silence' : undefined);
  await migrateServer(proxy.url, options);
});
