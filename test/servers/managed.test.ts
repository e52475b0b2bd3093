import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { afterAll, expect, jest, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { readSettings } from '../../cli/boot/settings.ts';
import { checkPostgres, checkRedis } from '../../cli/commands/doctor/storage.ts';
import { DEMO_REQUEST } from '../../cli/demo/shop/index.ts';
import { postgresTarget, withPostgres } from '../../runtime/backends/postgres-url.ts';
import { checkRedisInfo } from '../../runtime/backends/redis-url.ts';
import { spawnHoldpoint } from '../support/holdpoint-process.ts';
import { useScratchFolders } from '../support/scratch-folder.ts';
import { freePort } from '../support/server-process.ts';
import { startPgBouncer, startPostgres, startRedis, type TestServer } from '../support/servers.ts';
import { startStack } from '../support/stack.ts';
import { newStorage } from '../support/storage.ts';

type Env = Record<string, string>;

const servers: TestServer[] = [];
const kept = async (starting: Promise<TestServer>) => servers[servers.push(await starting) - 1]!;
afterAll(() => Promise.all(servers.map((server) => server.stop())));

const folder = useScratchFolders()('tls');
const [ca, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
const REQUEST = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
execFileSync('openssl', [...REQUEST.split(' '), '-out', ca, '-keyout', keyFile], { stdio: 'ignore' });
const tls = { cert: readFileSync(ca, 'utf8'), key: readFileSync(keyFile, 'utf8') };

const run = (url: string, sql: string) => withPostgres(url, async (client) => (await client.query(sql)).rows);
const doctor = (env: Env) => Promise.all([checkPostgres(env.DATABASE_URL!), checkRedis(env.REDIS_URL!)]);
const start = (env: Env) => startStack({ storage: { env, remove: async () => {} }, env: { SHOP_URL: 'demo' } });

async function expectToPay(env: Env) {
  const stack = await start(env);
  try {
    const { id } = await stack.submit({ agent: 'refund', userId: DEMO_REQUEST.userId, input: { orderId: '10086' } });
    await stack.decide((await stack.pendingApproval(id)).id, 'approve');
    expect((await stack.ended(id)).output.outcome).toBe('refunded');
    expect((await fetch(`${stack.url}/readyz`)).status).toBe(200);
    expect(stack.logs.filter(({ level }) => Number(level) >= 40)).toEqual([]);
  } finally {
    await stack.stop();
  }
}

async function expectToWork(env: Env) {
  await doctor(env);
  await expectToPay(env);
}

async function expectRefusal(env: Env, cure: RegExp) {
  await expect(doctor(env)).rejects.toMatchObject({ advice: expect.stringMatching(cure) });
  await expect(start(env)).rejects.toThrow(cure);
}

/** A database whose `public` belongs to another Prisma application, and a role that owns only the schema `agents`. */
async function sharedDatabase(role: string) {
  const { env } = await newStorage();
  const admin = env.DATABASE_URL!;
  await run(
    admin,
    `CREATE ROLE ${role} LOGIN; CREATE SCHEMA agents AUTHORIZATION ${role};
     CREATE TABLE _prisma_migrations AS SELECT 'theirs' AS migration_name; CREATE TABLE runs (); CREATE TABLE demo_entries ()`,
  );
  return { env, admin, url: admin.replace('postgres@', `${role}@`) };
}

test('works in the one schema that its role owns, and says how to name it', async () => {
  const { env, admin, url } = await sharedDatabase('tenant');
  await expectRefusal({ ...env, DATABASE_URL: `${url}?schema=other` }, /CREATE SCHEMA "other" AUTHORIZATION tenant/);
  await run(admin, 'ALTER ROLE tenant SET search_path = agents, public');
  await expectRefusal({ ...env, DATABASE_URL: url }, /schema=agents/);
  await run(admin, 'ALTER ROLE tenant RESET search_path');
  await expectToWork({ ...env, DATABASE_URL: `${url}?schema=agents` });
  expect(await run(admin, 'SELECT FROM agents.demo_entries')).toHaveLength(1);
});

test('makes a missing schema at a start, and never in doctor', async () => {
  const { env } = await newStorage();
  const named = { ...env, DATABASE_URL: `${env.DATABASE_URL}?schema=My%20Agents` };
  await doctor(named);
  expect(await run(env.DATABASE_URL!, `SELECT FROM pg_namespace WHERE nspname = 'My Agents'`)).toEqual([]);
  await expectToPay(named);
});

test('works in a schema behind PgBouncer, once the cures are followed', async () => {
  const { env, admin, url } = await sharedDatabase('pooled');
  const bouncer = await kept(startPgBouncer(url));
  await expectRefusal({ ...env, DATABASE_URL: `${bouncer.url}?schema=agents` }, /pgbouncer=true/);
  const pooled = { ...env, DATABASE_URL: `${bouncer.url}?schema=agents&pgbouncer=true` };
  await expectRefusal(pooled, /ALTER ROLE pooled IN DATABASE \w+ SET search_path = "agents"/);
  await run(admin, 'ALTER ROLE pooled SET search_path = agents, public');
  await bouncer.kill();
  await bouncer.start();
  await expectToWork(pooled);
});

// On PGlite, because a test machine's PostgreSQL need not have pgvector.
test.each(['', '?schema=agents'])('finds pgvector in a schema of its own, given "%s"', async (parameters) => {
  const db = await PGlite.create({ extensions: { vector } });
  await db.exec('CREATE SCHEMA agents; CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions');
  await db.exec(postgresTarget(`postgresql://host/db${parameters}`).sessionSetup);
  const { rows } = await db.query(`SELECT current_schema(), '[1]'::vector <=> '[1]' AS distance`);
  await db.close();
  expect(rows).toEqual([{ current_schema: parameters ? 'agents' : 'public', distance: 0 }]);
});

test('works for a role that only reads and writes rows, until it lacks a right', async () => {
  const { env } = await newStorage();
  const admin = env.DATABASE_URL!;
  const limited = { ...env, DATABASE_URL: admin.replace('postgres@', 'clerk@') };
  await run(admin, 'CREATE ROLE clerk LOGIN');
  await expectRefusal(limited, /GRANT USAGE, CREATE ON SCHEMA/);
  await (await start(env)).stop();
  await run(admin, 'GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk');
  await expectRefusal(limited, /ALL SEQUENCES/);
  await run(admin, 'GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO clerk');
  await expectToWork(limited);
});

test('doctor finds a table that is in the way of a migration', async () => {
  const url = (await newStorage()).env.DATABASE_URL!;
  await run(url, 'CREATE TABLE sessions ()');
  await expect(checkPostgres(url)).rejects.toThrow(/"sessions" already exists/);
});

test('refuses a database that is read-only, or not in Unicode', async () => {
  const { env } = await newStorage();
  const url = env.DATABASE_URL!;
  await run(url, `CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`);
  await expectRefusal({ ...env, DATABASE_URL: new URL('latin', url).href }, /UTF8/);
  await run(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_read_only = on`);
  await expectRefusal(env, /Name the primary/);
});

test("says how to trust PostgreSQL's private CA, and then works", async () => {
  const { env } = await newStorage();
  const postgres = await kept(startPostgres({ fsync: false, tls }));
  const url = `${postgres.url.replace('127.0.0.1', 'localhost')}?sslmode=require`;
  await expectRefusal({ ...env, DATABASE_URL: url }, /sslrootcert=/);
  await expectToWork({ ...env, DATABASE_URL: `${url}&sslrootcert=${ca}` });
  await checkPostgres(url.replace('require', 'no-verify'));
  await checkPostgres(`${postgres.url}?uselibpqcompat=true&sslmode=verify-ca&sslrootcert=${ca}`);
});

test.each(['a#b', 'a/b', '12?b'])('says to encode the password %s, without quoting it', (password) => {
  const good = { DATABASE_URL: 'postgresql://u:p@host/db?user=a@b', REDIS_URL: 'redis://:p@ss@host/1' };
  expect(readSettings(good)).toMatchObject(good);
  for (const bad of [{ DATABASE_URL: `postgresql://u:${password}@h/db` }, { REDIS_URL: `redis://u:${password}@h` }])
    expect(() => readSettings({ ...good, ...bad })).toThrow(/^\w+ has a password that must be percent-encoded/);
});

test('refuses a Redis Cluster, a replica, a missing database and an old version', async () => {
  const { env } = await newStorage();
  const cluster = await kept(
    startRedis({ more: { 'cluster-enabled': 'yes', 'cluster-port': String(await freePort()) } }),
  );
  await expectRefusal({ ...env, REDIS_URL: cluster.url }, /cluster mode off/);
  const small = await kept(startRedis({ more: { databases: '16' } }));
  await expectRefusal({ ...env, REDIS_URL: `${small.url}/99` }, /such as \/0/);
  await expectRefusal({ ...env, REDIS_URL: `${small.url}/jobs` }, /such as \/0/);
  const replica = await kept(startRedis({ more: { replicaof: `127.0.0.1 ${small.port}` } }));
  await expectRefusal({ ...env, REDIS_URL: replica.url }, /Name the primary/);
  expect(() => checkRedisInfo('redis_version:4.0.14\r\n')).toThrow(/or later/);
  checkRedisInfo('redis_version:10.0.0\r\n');
});

test('works with the Redis rights that it asks for and an odd password, also on a Redis that evicts', async () => {
  const { env } = await newStorage();
  const server = await kept(startRedis());
  const password = 'p@s/s#?%:';
  const limited = { ...env, REDIS_URL: server.url.replace('//', `//app:${encodeURIComponent(password)}@`) };
  const redis = new Redis(server.url);
  const grant = (...more: string[]) =>
    redis.acl(
      'SETUSER',
      'app',
      'reset',
      'on',
      `>${password}`,
      ...'~bull:* ~holdpoint:* &holdpoint:* +@all -@dangerous +info'.split(' '),
      ...more,
    );
  try {
    for (const lack of [
      '-@scripting',
      '-evalsha',
      '-xadd',
      '-bzpopmin',
      'resetchannels',
      'resetkeys',
      'resetkeys ~bull:*',
    ]) {
      await grant(...lack.split(' '));
      await expectRefusal(limited, /these rights/);
    }
    await grant();
    await doctor(limited);
    await redis.config('SET', 'maxmemory', '1');
    await expect(doctor(limited)).rejects.toThrow(/memory is full/);
    await redis.config('SET', 'maxmemory', '0', 'maxmemory-policy', 'volatile-lru');
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
    await expectToPay(limited);
    // BullMQ's own warning, from each worker.
    expect(new Set(warn.mock.calls.flat())).toEqual(new Set([expect.stringContaining('"noeviction"')]));
    warn.mockRestore();
  } finally {
    redis.disconnect();
  }
});

test('reaches a Redis behind a proxy that routes by SNI', async () => {
  const { env } = await newStorage();
  const { port, pathname } = new URL(env.REDIS_URL!);
  const proxy = createServer(tls, (socket) => {
    if (socket.servername !== 'localhost') return void socket.destroy();
    const redis = connect(Number(port), '127.0.0.1').on('error', () => {});
    socket
      .on('error', () => {})
      .pipe(redis)
      .pipe(socket);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  try {
    const named = { ...env, REDIS_URL: `rediss://localhost:${(proxy.address() as AddressInfo).port}${pathname}` };
    await expectRefusal(named, /NODE_EXTRA_CA_CERTS/);
    const { exited, output } = spawnHoldpoint(['migrate'], { ...named, NODE_EXTRA_CA_CERTS: ca });
    expect([(await exited).code, output.stderr]).toEqual([0, '']);
  } finally {
    proxy.close();
  }
});
