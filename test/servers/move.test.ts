import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { type Table, TABLES } from '../../cli/commands/move/copy-tables.ts';
import { DEMO_REQUEST } from '../../cli/demo/shop/index.ts';
import { openEmbedded } from '../../runtime/backends/embedded.ts';
import { migrateServer } from '../../runtime/backends/migrate-server.ts';
import { readMoveNote, writeMoveNote } from '../../runtime/backends/moved-folder.ts';
import { withPostgres } from '../../runtime/backends/postgres-url.ts';
import { sealed } from '../support/audit.ts';
import { clientOf } from '../support/client.ts';
import { spawnHoldpoint } from '../support/holdpoint-process.ts';
import { startStack } from '../support/stack.ts';
import { embeddedStorage, newStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';

const embedded = await embeddedStorage();
afterAll(() => embedded.remove());
const folder = embedded.env.HOLDPOINT_DATA_DIR!;
const env = { SHOP_URL: 'demo', HOLDPOINT_ADMIN_KEY: '', HOLDPOINT_AUDIT_SECRET: 'a secret' };
const target = await newStorage();
const url = (target.env.DATABASE_URL += '?schema=agents');

const run = (sql: string, on = url) => withPostgres(on, async (client) => (await client.query(sql)).rows);
const spawnMove = (to = target) => spawnHoldpoint(['move'], { ...env, ...embedded.env, ...to.env });
const openFolder = () => openEmbedded(folder, pino({ level: 'silent' }));

async function move(to = target) {
  const { exited, output } = spawnMove(to);
  return `${(await exited).code} ${output.stderr}`;
}

/** A digest of each table that a move leaves as it was. */
async function digests(query: (sql: string) => Promise<unknown[]>) {
  const found: Record<string, unknown> = {};
  for (const { name } of (await query(TABLES.text)) as Table[]) {
    if (['workers', 'api_keys', 'audit_records'].includes(name)) continue;
    const hash = 'md5(ROW(t.*)::text)';
    found[name] = await query(`SELECT md5(string_agg(${hash}, '' ORDER BY ${hash} COLLATE "C")) FROM ${name} t`);
  }
  return found;
}

test('carries a paused refund, keys and the audit chain over, through every interruption, and retires the folder', async () => {
  const before = await startStack({ storage: embedded, env });
  const key = readFileSync(join(folder, 'admin-key'), 'utf8');
  const old = clientOf(before.url, key);
  const ask = async () => {
    const input = { orderId: '10086', amount: 500 };
    return old.pendingApproval((await old.submit({ agent: 'refund', userId: DEMO_REQUEST.userId, input })).id);
  };
  const paid = await ask();
  await old.decide(paid.id, 'approve');
  await old.ended(paid.runId);
  const paused = await ask();
  const viewer = await old.post<{ key: string }>('/v1/keys', { name: 'vera', role: 'viewer' });
  await sealed(old);
  await before.runtime.db.$executeRawUnsafe(String.raw`
    INSERT INTO memories (id, tenant, user_id, owner, key, run_id, content, terms, embedding, sketch)
    SELECT gen_random_uuid(), 'default', 'u', gen_random_uuid(), gen_random_uuid(), gen_random_uuid(),
      ('{"b": 1.10, "a":"\u0000 退款 \\ (,)' || repeat('x', CASE WHEN n % 1000 = 0 THEN 3000000 ELSE 0 END) || '"}')::json,
      '{9223372036854775807}', '{0.1,-1e-30}', repeat('10', 512)::bit(1024) FROM generate_series(1, 4500) n`);
  expect(await move()).toMatch(/^1 .*Another process is using/);
  await before.stop();

  const used = await newStorage();
  await run('CREATE TABLE theirs AS SELECT 1', used.env.DATABASE_URL);
  expect(await move(used)).toMatch(/^1 .*not empty/);
  expect(await run(TABLES.text, used.env.DATABASE_URL)).toHaveLength(1);

  // Killed before the commit, it leaves the folder in use.
  await migrateServer(url);
  await withPostgres(url, async (client) => {
    await client.query('BEGIN; LOCK TABLE threads IN SHARE MODE');
    const moving = spawnMove();
    await until(
      async () => (await run(`SELECT FROM pg_locks WHERE relation = 'threads'::regclass AND NOT granted`)).length > 0,
      'the copy',
      60_000,
    );
    await moving.kill();
  });
  const source = await openFolder();
  const expected = await digests((sql) => source.db.$queryRawUnsafe(sql));
  await source.close();

  // The commit fails, and the folder cannot know that.
  await run(`
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''cut off''; END';
    CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON audit_records INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`);
  expect(await move()).toMatch(/^1 .*cut off/);
  await expect(openFolder()).rejects.toThrow(/was interrupted/);
  expect(await move(await newStorage())).toMatch(/^1 .*was interrupted/);
  await run('DROP FUNCTION fail CASCADE');
  expect(await move()).toBe('0 ');

  // As it would be, had the process died just after the commit.
  renameSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.startsWith('database.moved'))!,
    ),
    join(folder, 'database'),
  );
  await writeMoveNote(folder, { ...(await readMoveNote(folder))!, isFinished: false });
  expect(await move()).toBe('0 ');
  expect(await digests(run)).toEqual(expected);
  expect(existsSync(join(folder, 'database'))).toBe(false);
  await expect(openFolder()).rejects.toThrow(/has moved.*could pay twice/);
  expect(await move(await newStorage())).toMatch(/^1 .*has moved/);

  const after = await startStack({ storage: target, env });
  try {
    const admin = clientOf(after.url, key);
    expect(await clientOf(after.url, viewer.key).read(paused.runId)).toMatchObject({ status: 'waiting' });
    await admin.decide(paused.id, 'approve');
    expect((await admin.ended(paused.runId)).output.outcome).toBe('refunded');
    expect(await run('SELECT FROM demo_entries')).toHaveLength(2);
    expect(await sealed(admin)).toMatchObject({ ok: true });
  } finally {
    await after.stop();
  }
}, 240_000);
