import { mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { packagePath } from '../../../runtime/package.ts';
import { startHoldpoint } from '../../support/holdpoint-process.ts';
import { startModelServer } from '../../support/model-server.ts';
import { embeddedStorage } from '../../support/storage.ts';
import { until } from '../../support/until.ts';
import { PROVIDERS } from './stand-ins.ts';

const cleanups: (() => Promise<unknown>)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.toReversed()) await cleanup();
});

test("the manual's agent waits for its approval, and after a crash repeats no answered call and no payment", async () => {
  const [folder, storage] = await Promise.all([mkdtemp(join(tmpdir(), 'holdpoint-project-')), embeddedStorage()]);
  const [config = ''] = /(?<=^```ts\n).*?(?=^```$)/ms.exec(await readFile(packagePath('docs/ai-sdk.md'), 'utf8')) ?? [];
  await writeFile(join(folder, 'holdpoint.config.ts'), config);
  await symlink(packagePath('node_modules'), join(folder, 'node_modules'));
  const { anthropic } = PROVIDERS;
  const claude = await startModelServer([
    { events: anthropic.events({ call: { name: 'pay', args: '{"invoice":"A1","amount":500}' } }) },
    { events: anthropic.events({ words: ['It is'], ending: null }), after: 'hang' },
    { events: anthropic.events({ words: ['It is paid.'] }) },
  ]);
  const bank = await startModelServer(() => ({ status: 200, body: { receipt: 'R-1' } }));
  cleanups.push(() => Promise.all([claude.close(), bank.close(), storage.remove(), rm(folder, { recursive: true })]));
  const env = {
    ANTHROPIC_BASE_URL: claude.url,
    ANTHROPIC_API_KEY: 'key',
    BANK_URL: bank.url,
    HOLDPOINT_LEASE_MS: '3000',
  };
  async function boot() {
    const holdpoint = await startHoldpoint('start', { ...storage.env, ...env }, folder);
    cleanups.push(() => holdpoint.kill());
    return holdpoint;
  }

  const first = await boot();
  const { id, status } = await first.run({ agent: 'clerk', input: { task: 'Pay invoice A1.' } });
  expect([status, claude.requests.length, bank.requests.length]).toEqual(['waiting', 1, 0]);
  await first.decide((await first.pendingApproval(id)).id, 'approve');
  await until(() => claude.requests.length === 2);
  await first.kill();

  const second = await boot();
  const ended = await second.ended(id, 60_000);
  expect(ended).toMatchObject({ output: { text: 'It is paid.' }, usage: { inputTokens: 2000 } });
  expect(bank.requests).toMatchObject([{ invoice: 'A1', amount: 500 }]);
  // The request that was cut off is the only one that is made again.
  expect(claude.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 3]);
}, 120_000);
