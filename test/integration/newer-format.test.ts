import { afterAll, expect, test } from '@jest/globals';
import { spawnHoldpoint } from '../support/holdpoint-process.ts';
import { RECORD_NEWER_MIGRATION } from '../support/migrations.ts';
import { newStorage } from '../support/storage.ts';
import { runSql } from './upgrade/stored-data.ts';

const storage = await newStorage();
afterAll(() => storage.remove());

/** The exit code, then what it printed. */
async function holdpoint(command: string): Promise<string> {
  const { exited, output } = spawnHoldpoint([command], { ...storage.env, SHOP_URL: 'demo' });
  return `${(await exited).code} ${output.stdout}${output.stderr}`;
}

test('start, migrate and doctor refuse a newer format, and apply nothing', async () => {
  expect(await holdpoint('migrate')).toMatch(/^0 .*The database is up to date/s);
  // With its own migrations missing, code that went on would record them, or fail for another reason.
  await runSql(storage, `DELETE FROM _prisma_migrations; ${RECORD_NEWER_MIGRATION}`);
  for (const command of ['start', 'migrate', 'doctor']) {
    const said = await holdpoint(command);
    expect(said).toMatch(/^1 .*newer format.*"9999_newer".*Run the release that migrated it/s);
    expect(said).not.toMatch(/another folder/);
  }
  expect(await runSql(storage, 'SELECT id FROM _prisma_migrations')).toEqual([{ id: 'newer' }]);
}, 120_000);
