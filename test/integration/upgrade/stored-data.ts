// Takes what a Holdpoint has stored as files, and puts it back: the data folder as it is, or dumps of both servers.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { Redis } from 'ioredis';
import { Client } from 'pg';
import { postgresFolder } from '../../support/servers.ts';
import type { Storage } from '../../support/storage.ts';
import type { Files } from './fixture.ts';

const DUMP = 'postgres.sql';
const REDIS = 'redis/';

export async function takeFiles({ env }: Storage): Promise<Files> {
  const { HOLDPOINT_DATA_DIR: folder, DATABASE_URL = '', REDIS_URL = '' } = env;
  const files: Files = new Map();
  if (folder) {
    for (const path of readdirSync(folder, { recursive: true, encoding: 'utf8' }).toSorted()) {
      if (statSync(join(folder, path)).isDirectory()) files.set(`${path}/`, Buffer.alloc(0));
      else files.set(path, readFileSync(join(folder, path)));
    }
    return files;
  }
  const args = ['--inserts', '--no-owner', DATABASE_URL];
  const dump = execFileSync(join(postgresFolder(), 'pg_dump'), args, { encoding: 'utf8', maxBuffer: 2 ** 26 });
  // Only psql knows the first kind of line, and PostgreSQL 15 does not know the second.
  files.set(DUMP, Buffer.from(dump.replaceAll(/^(\\(un)?restrict|SET transaction_timeout) .*$/gm, '')));
  const redis = new Redis(REDIS_URL);
  // What would have expired by the time of the upgrade, such as a job's lock, is left out.
  for (const key of await redis.keys('*'))
    if ((await redis.pttl(key)) === -1) files.set(REDIS + key, await redis.dumpBuffer(key));
  await redis.quit();
  return files;
}

/** The storage must be empty. */
export async function putFiles(storage: Storage, files: Files): Promise<void> {
  const { HOLDPOINT_DATA_DIR: folder, REDIS_URL = '' } = storage.env;
  if (folder) {
    for (const [path, bytes] of files) {
      if (path.endsWith('/')) mkdirSync(join(folder, path), { recursive: true });
      else writeFileSync(join(folder, path), bytes);
    }
    return;
  }
  await runSql(storage, String(files.get(DUMP)));
  const redis = new Redis(REDIS_URL);
  try {
    for (const [path, bytes] of files)
      if (path.startsWith(REDIS)) await redis.restore(path.slice(REDIS.length), 0, bytes);
  } finally {
    redis.disconnect();
  }
}

/** Runs a script with no Holdpoint in between, and returns the rows of its last statement. */
export async function runSql({ env }: Storage, script: string): Promise<unknown[]> {
  if (env.HOLDPOINT_DATA_DIR) {
    const db = await PGlite.create(join(env.HOLDPOINT_DATA_DIR, 'database'), { extensions: { vector } });
    return (await db.exec(script).finally(() => db.close())).at(-1)?.rows ?? [];
  }
  const client = new Client(env.DATABASE_URL);
  await client.connect();
  return [await client.query(script).finally(() => client.end())].flat().at(-1)?.rows ?? [];
}
