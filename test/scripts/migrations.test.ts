import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readMigrations, statementsOf } from '../../runtime/db/migrations/files.ts';
import { packagePath } from '../../runtime/package.ts';
import { useScratchFolders } from '../support/scratch-folder.ts';

const newFolder = useScratchFolders();

function copyOfPrisma(name: string): string {
  const folder = newFolder(name);
  cpSync(packagePath('prisma'), join(folder, 'prisma'), { recursive: true });
  return folder;
}

/** The exit code, then what it printed. */
function run(cwd: string, script: string, ...args: string[]): string {
  const command = ['--wasm-tiering-budget=50000000', packagePath(`scripts/${script}.js`), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd, encoding: 'utf8' });
  return `${status} ${stdout}${stderr}`;
}

test('writes only what changed, with the indexes of existing tables in a concurrent migration', async () => {
  const folder = copyOfPrisma('write');
  const schema = join(folder, 'prisma/schema.prisma');
  const changed = readFileSync(schema, 'utf8')
    .replace('@@map("workers")', 'zone String?\n@@index([zone], where: raw("zone IS NOT NULL"))\n@@map("workers")')
    .replace('@@index([id], map: "threads_between"', '@@index([id, tenant], map: "threads_between"');
  writeFileSync(schema, `${changed}\nmodel Zone {\nid String @id\nname String @unique\n@@map("zones")\n}\n`);
  const before = await readMigrations();

  expect(run(folder, 'write-migration', 'zones')).toMatch(/^0 /);
  const after = await readMigrations(join(folder, 'prisma/migrations'));
  expect(after.slice(0, before.length)).toEqual(before);
  const numbered = (offset: number): string => String(before.length + offset).padStart(4, '0');
  expect(after.slice(before.length).map(({ name, script }) => [name, ...statementsOf(script)])).toEqual([
    [
      `${numbered(1)}_zones`,
      expect.stringMatching(/^ALTER TABLE "workers" ADD COLUMN +"zone" TEXT$/),
      expect.stringMatching(/^CREATE TABLE "zones"/),
      expect.stringMatching(/^CREATE UNIQUE INDEX "zones_name_key"/),
    ],
    [
      `${numbered(2)}_zones_indexes`,
      expect.stringMatching(/^CREATE INDEX CONCURRENTLY "new_threads_between"/),
      expect.stringMatching(/^CREATE INDEX CONCURRENTLY "workers_zone_idx".* WHERE /),
      'DROP INDEX CONCURRENTLY "threads_between"',
      'ALTER INDEX "new_threads_between" RENAME TO "threads_between"',
    ],
  ]);
  expect(run(folder, 'check-drift')).toMatch(/^0 /);
}, 180_000);

test('a released migration may not change, go, or have a new one put before it', () => {
  const folder = copyOfPrisma('released');
  const migration = (name: string): string => join(folder, 'prisma/migrations', name);
  mkdirSync(migration('9000_next'));
  writeFileSync(migration('9000_next/migration.sql'), 'SELECT 1;');
  expect(run(folder, 'check-released')).toMatch(/^0 /);
  expect(run(folder, 'check-released', '--release')).toMatch(/^0 /);

  appendFileSync(migration('9000_next/migration.sql'), 'SELECT 2;');
  expect(run(folder, 'check-released', '--release')).toMatch(/^1 9000_next is released, and has changed/);
  renameSync(migration('9000_next'), migration('8000_early'));
  expect(run(folder, 'check-released')).toMatch(/^1 9000_next is released, and has gone.*\n8000_early comes before/);
});
