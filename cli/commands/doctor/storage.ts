import { constants, existsSync } from 'node:fs';
import { access, cp, mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pino } from 'pino';
import { beginOnCheckedPostgres } from '../../../runtime/backends/check-postgres.ts';
import { FolderInUse, lockFolder } from '../../../runtime/backends/folder-lock.ts';
import { FolderMoved, readMoveNote } from '../../../runtime/backends/moved-folder.ts';
import { withPostgres } from '../../../runtime/backends/postgres-url.ts';
import { connectRedis, infoField, redisClient } from '../../../runtime/backends/redis-url.ts';
import { UnusableServer } from '../../../runtime/backends/unusable-server.ts';
import { FormatMismatch } from '../../../runtime/db/migrations/history.ts';
import { openBackend } from '../../boot/open-backend.ts';
import type { Settings } from '../../boot/settings.ts';
import { HAS_DEMO_TABLE } from '../../demo/store.ts';
import { CheckFailure, TIMEOUT_MS } from './check-failure.ts';

export async function checkEmbedded(settings: Settings): Promise<string> {
  const folder = settings.HOLDPOINT_DATA_DIR;
  const note = await readMoveNote(folder);
  if (note) throw new FolderMoved(folder, note);
  try {
    if (existsSync(join(folder, 'database'))) {
      await openCopy(settings);
      return `Embedded, in ${folder}.`;
    }
    let nearest = folder;
    while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
    if (!(await stat(nearest)).isDirectory()) throw new Error(`${nearest} is not a folder.`);
    await access(nearest, constants.W_OK);
    return `Embedded. The first start will make it in ${folder}.`;
  } catch (error) {
    if (error instanceof FolderInUse) return `Embedded, in ${folder}, and open in another process.`;
    if (error instanceof FormatMismatch) throw error;
    throw new CheckFailure(error, 'Set HOLDPOINT_DATA_DIR to another folder that you can write to.');
  }
}

/** Opening a database migrates it, after which an older release could not. */
async function openCopy(settings: Settings): Promise<void> {
  const database = join(settings.HOLDPOINT_DATA_DIR, 'database');
  await access(database, constants.W_OK);
  const copy = await mkdtemp(join(tmpdir(), 'holdpoint-doctor-'));
  try {
    const unlock = await lockFolder(settings.HOLDPOINT_DATA_DIR);
    await cp(database, join(copy, 'database'), { recursive: true, dereference: true }).finally(unlock);
    await (await openBackend({ ...settings, HOLDPOINT_DATA_DIR: copy }, pino({ level: 'silent' }))).close();
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}

function asFailure(error: unknown): never {
  throw error instanceof UnusableServer ? new CheckFailure(error.finding, error.cure) : error;
}

/** Its transaction is never committed, and locks no table that an older release may be serving from. */
export function checkPostgres(url: string, { hasDemo = false } = {}): Promise<string> {
  return withPostgres(url, async (client) => {
    const { major, missing, isNew, mayCreate } = await beginOnCheckedPostgres(client, url);
    await client.query(`SET LOCAL lock_timeout = ${TIMEOUT_MS}`);
    if (hasDemo && !mayCreate && !(await client.query(`SELECT WHERE ${HAS_DEMO_TABLE}`)).rowCount)
      throw new CheckFailure("The user may not create the demo's table.", 'GRANT CREATE on the schema to the user.');
    for (const { name, script } of isNew ? missing : []) {
      await client.query(script.replaceAll(/(?<=INDEX\s+)CONCURRENTLY/gi, '')).catch((error: unknown) => {
        const advice = `The migration "${name}" would fail. Give Holdpoint a schema of its own, with ?schema= in DATABASE_URL.`;
        throw new CheckFailure(error, advice);
      });
    }
    await client.query('ROLLBACK');
    return `PostgreSQL ${major}, ${missing.length === 0 ? 'up to date' : 'which the next start will migrate'}.`;
  }).catch(asFailure);
}

/** A start goes on with a Redis that evicts or is full, since the sweeper makes up for lost jobs. */
export async function checkRedis(url: string): Promise<string> {
  const redis = redisClient(url, { commandTimeout: TIMEOUT_MS, retryStrategy: () => null, lazyConnect: true });
  // Hosted servers often forbid CONFIG, and INFO says the same.
  const info = await connectRedis(redis)
    .then(() => redis.info('memory'), asFailure)
    .finally(() => redis.disconnect());
  const policy = infoField(info, 'maxmemory_policy');
  if (policy === undefined) return 'It answers, but does not tell its eviction policy. See that it is noeviction.';
  if (policy !== 'noeviction') {
    throw new CheckFailure(
      `Its eviction policy is ${policy}, so it may drop jobs, and their runs would wait for the sweeper.`,
      'Set "maxmemory-policy noeviction" in redis.conf, or in the settings of your provider.',
    );
  }
  if (Number(infoField(info, 'used_memory')) >= (Number(infoField(info, 'maxmemory')) || Infinity))
    throw new CheckFailure('Its memory is full, so it takes no jobs.', 'Raise its maxmemory.');
  return 'Its eviction policy is noeviction.';
}
