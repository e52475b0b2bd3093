import { afterEach, expect, test } from '@jest/globals';
import { openDemoStore } from '../../../cli/demo/store.ts';
import { lineAgent, times } from '../../support/small-agents.ts';
import { startStack } from '../../support/stack.ts';
import { emptyFolderStorage, isOnServers, newStorage } from '../../support/storage.ts';
import { readFixture } from './fixture.ts';
import { putFiles, runSql } from './stored-data.ts';

const cleanups: (() => Promise<void>)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
});

/** Starts on a database of format 1, whose schema had the demo's table, once this script has run on it. */
async function upgradeAfter(script: string) {
  const storage = await (isOnServers ? newStorage() : emptyFolderStorage());
  cleanups.push(() => storage.remove());
  await putFiles(storage, readFixture('1', isOnServers ? 'servers' : 'embedded').files);
  await runSql(
    storage,
    `DELETE FROM public.webhooks; DELETE FROM public.audit_seals; DELETE FROM public.demo_entries; ${script}`,
  );
  const stack = await startStack({ storage, config: { agents: [lineAgent('own', { rest: () => ({}) })] } });
  cleanups.push(() => stack.stop());
  return stack.runtime.db;
}

test('the demo keeps what it had stored but for customers’ words, and goes on from there', async () => {
  const db = await upgradeAfter(`INSERT INTO public.demo_entries (key, entry) VALUES ('b', '{"id":"old"}'),
    ('/refunds 1', '{"id":"1","request":{"orderId":"10086","amount":1,"reason":"My own words"}}')`);
  const store = await openDemoStore(db);
  expect(await store.record('b', { id: 'repeat' })).toEqual({ id: 'old' });
  await store.record('a', { id: 'new' });
  expect(await store.entries()).toEqual([
    { id: 'old' },
    { id: '1', request: { orderId: '10086', amount: 1 } },
    { id: 'new' },
  ]);
}, 120_000);

test('an installation that never used the demo has no table for it, until it does', async () => {
  const db = await upgradeAfter('');
  expect(await db.$queryRaw`SELECT to_regclass('demo_entries')::text AS name`).toEqual([{ name: null }]);
  const stores = await times(4, () => openDemoStore(db));
  await stores[0]!.record('a', { id: 'first' });
  expect(await stores[3]!.entries()).toEqual([{ id: 'first' }]);
}, 120_000);
