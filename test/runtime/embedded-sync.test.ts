import fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { pino } from 'pino';
import { openEmbedded } from '../../runtime/backends/embedded.ts';
import { startHoldpoint } from '../support/holdpoint-process.ts';
import { useScratchFolders } from '../support/scratch-folder.ts';
import { embeddedStorage } from '../support/storage.ts';

const newFolder = useScratchFolders();
const inodeOf = (path: string) => fs.statSync(path).ino;
afterEach(() => void jest.restoreAllMocks());

test('syncs a new database, the log at each commit, and a table at a checkpoint', async () => {
  const synced: number[] = [];
  const { fsyncSync } = fs;
  jest.spyOn(fs, 'fsyncSync').mockImplementation((descriptor) => {
    fsyncSync(descriptor);
    synced.push(fs.fstatSync(descriptor).ino);
  });
  const folder = newFolder('synced');
  const inDatabase = (...path: string[]) => join(folder, 'database', ...path);
  const backend = await openEmbedded(folder, pino({ level: 'silent' }));
  const { db } = backend;
  try {
    const made = [folder, inDatabase(), inDatabase('PG_VERSION'), inDatabase('global', 'pg_filenode.map')];
    expect(made.filter((path) => !synced.includes(inodeOf(path)))).toEqual([]);

    await db.$executeRaw`CREATE TABLE numbers (n int)`;
    const add = () => db.$executeRaw`INSERT INTO numbers VALUES (1)`;
    for (const commit of [add, () => db.$transaction([add(), add()]), add]) {
      synced.length = 0;
      await commit();
      const logs = fs.readdirSync(inDatabase('pg_wal')).map((name) => inodeOf(inDatabase('pg_wal', name)));
      expect(synced.filter((inode) => logs.includes(inode))).not.toEqual([]);
    }

    const [table] = await db.$queryRaw<{ path: string }[]>`SELECT pg_relation_filepath('numbers') AS path`;
    await db.$executeRaw`CHECKPOINT`;
    expect(synced).toContain(inodeOf(inDatabase(table!.path)));
  } finally {
    await backend.close();
  }
}, 120_000);

test('acknowledges nothing and exits with the cause when the disk fails a sync', async () => {
  const storage = await embeddedStorage();
  const [marker, preload] = [
    join(storage.env.HOLDPOINT_DATA_DIR!, 'fail'),
    join(storage.env.HOLDPOINT_DATA_DIR!, 'disk.cjs'),
  ];
  fs.writeFileSync(
    preload,
    `const fs = require('node:fs');
    const { fsyncSync } = fs;
    fs.fsyncSync = (descriptor) => {
      if (fs.existsSync(${JSON.stringify(marker)})) throw Object.assign(new Error('i/o error'), { code: 'EIO' });
      fsyncSync(descriptor);
    };`,
  );
  const holdpoint = await startHoldpoint('start', {
    ...storage.env,
    NODE_OPTIONS: `--require ${JSON.stringify(preload)}`,
  });
  try {
    fs.writeFileSync(marker, '');
    await expect(holdpoint.post('/v1/keys', { name: 'lost', role: 'viewer' })).rejects.toThrow('fetch failed');
    expect((await holdpoint.exited).code).toBe(1);
    expect(holdpoint.output.stdout).toContain('Could not sync the database to disk');
  } finally {
    await holdpoint.kill();
    await storage.remove();
  }
}, 120_000);
