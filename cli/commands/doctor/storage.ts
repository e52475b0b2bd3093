import { constants, existsSync } from 'node:fs';
import { access, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Redis } from 'ioredis';
import { Client } from 'pg';
import { pino } from 'pino';
import { FolderInUse } from '../../../runtime/backends/folder-lock.ts';
import { FormatMismatch, missingMigrations } from '../../../runtime/db/migrations/history.ts';
import { openBackend } from '../../boot/open-backend.ts';
import type { Settings } from '../../boot/settings.ts';
import { CheckFailure, TIMEOUT_MS } from './check-failure.ts';

const OLDEST_POSTGRES = 15;

export async function checkEmbedded(settings: Settings): Promise<string> {
  const folder = settings.HOLDPOINT_DATA_DIR;
  try {
    if (existsSync(join(folder, 'database'))) {
      await (await openBackend(settings, pino({ level: 'silent' }))).close();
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

/** It only reads, so it is safe against a database that an older release is serving. */
export async function checkPostgres(connectionString: string): Promise<string> {
  const client = new Client({ connectionString, connectionTimeoutMillis: TIMEOUT_MS, query_timeout: TIMEOUT_MS });
  try {
    await client
      .on('error', () => {})
      .connect()
      .catch((error: unknown) => {
        throw new CheckFailure(
          error,
          'See that PostgreSQL is running, and has the host, user and database of DATABASE_URL.',
        );
      });
    const { rows } = await client.query<{ major: number; mayCreate: boolean | null }>(`
      SELECT current_setting('server_version_num')::int / 10000 AS major,
        has_schema_privilege(current_schema(), 'CREATE') AS "mayCreate"`);
    const [{ major, mayCreate }] = rows as [(typeof rows)[number]];
    if (major < OLDEST_POSTGRES)
      throw new CheckFailure(`It is PostgreSQL ${major}.`, `Use ${OLDEST_POSTGRES} or later.`);
    if (!mayCreate) {
      const advice = 'Every start migrates. Make the user the owner of the database, or GRANT CREATE ON SCHEMA public.';
      throw new CheckFailure('The user of DATABASE_URL may not create tables.', advice);
    }
    const missing = await missingMigrations(client);
    return `PostgreSQL ${major}, ${missing.length === 0 ? 'up to date' : 'which the next start will migrate'}.`;
  } finally {
    await client.end();
  }
}

export async function checkRedis(url: string): Promise<string> {
  const limits = { connectTimeout: TIMEOUT_MS, commandTimeout: TIMEOUT_MS, retryStrategy: () => null };
  const redis = new Redis(url, { ...limits, lazyConnect: true });
  let cause: unknown;
  redis.on('error', (error) => (cause ??= error));
  // Hosted servers often forbid CONFIG, and INFO says the same.
  const info = await redis
    .connect()
    .then(() => redis.info('memory'))
    .catch((error: unknown) => {
      throw new CheckFailure(
        cause ?? error,
        'See that Redis is running, and has the host, port and password of REDIS_URL.',
      );
    })
    .finally(() => redis.disconnect());
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1];
  if (policy === 'noeviction') return 'Its eviction policy is noeviction.';
  if (policy === undefined) return 'It answers, but does not tell its eviction policy. See that it is noeviction.';
  throw new CheckFailure(
    `Its eviction policy is ${policy}, so it may drop jobs, and their runs would wait for the sweeper.`,
    'Set "maxmemory-policy noeviction" in redis.conf, or in the settings of your provider.',
  );
}
