import { createHash, randomUUID } from 'node:crypto';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { Client } from 'pg';
import { pino } from 'pino';
import { readMigrations } from '../../runtime/db/migrations/files.ts';
import { packagePath } from '../../runtime/package.ts';

export const isOnServers = process.env.TEST_DATABASE_URL !== undefined;

export interface Storage {
  /** The settings that lead a Holdpoint to it. */
  env: Record<string, string>;
  remove(): Promise<void>;
}

/** An empty database and queue: on the test servers where the suite has them, else embedded. */
export function newStorage(): Promise<Storage> {
  const { TEST_DATABASE_URL, TEST_REDIS_URL } = process.env;
  return TEST_DATABASE_URL && TEST_REDIS_URL ? storageOn(TEST_DATABASE_URL, TEST_REDIS_URL) : embeddedStorage();
}

export async function storageOn(postgresUrl: string, redisUrl: string): Promise<Storage> {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const postgres = new Client(postgresUrl);
  await postgres.connect();
  await postgres.query(`CREATE DATABASE ${name}`).finally(() => postgres.end());
  // Database 0 counts the others out.
  const redis = new Redis(redisUrl);
  const index = 1 + ((await redis.incr('databases')) % 255);
  await redis.select(index);
  await redis.flushdb().finally(() => redis.disconnect());
  const env = { DATABASE_URL: new URL(name, postgresUrl).href, REDIS_URL: `${redisUrl}/${index}` };
  return { env, remove: async () => {} };
}

/** A data folder with no database in it yet. */
export async function emptyFolderStorage(): Promise<Storage> {
  const folder = await mkdtemp(join(tmpdir(), 'holdpoint-data-'));
  return { env: { HOLDPOINT_DATA_DIR: folder }, remove: () => rm(folder, { recursive: true, force: true }) };
}

export async function embeddedStorage(): Promise<Storage> {
  const storage = await emptyFolderStorage();
  // Several times quicker than the asynchronous one, for a thousand small files.
  cpSync(await preparedImage(), storage.env.HOLDPOINT_DATA_DIR!, { recursive: true });
  return storage;
}

/** Making an embedded database takes seconds, and copying one does not. */
async function preparedImage() {
  const digest = createHash('sha256').update(readFileSync(packagePath('package-lock.json')));
  for (const { name, checksum } of await readMigrations()) digest.update(name).update(checksum);
  const image = packagePath(`node_modules/.cache/holdpoint/${digest.digest('hex').slice(0, 16)}`);
  if (existsSync(image)) return image;
  const draft = `${image}-${randomUUID()}`;
  const { openEmbedded } = await import('../../runtime/backends/embedded.ts');
  await (await openEmbedded(draft, pino({ level: 'silent' }))).close();
  // Another test file may have finished one first.
  await rename(draft, image).catch(() => rm(draft, { recursive: true }));
  return image;
}
