import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { startBank } from '../../providers/mcp/servers.ts';
import { startHoldpoint } from '../../support/holdpoint-process.ts';
import { samplesOf } from '../../support/manual.ts';
import { personWith } from '../../support/people.ts';
import { useScratchFolders } from '../../support/scratch-folder.ts';
import { newStorage } from '../../support/storage.ts';

const PAGE = 'docs/outside-agents.md';
const newFolder = useScratchFolders();
const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.toReversed()) await cleanup();
});

test("the manual's gate pays a small sum at once, and a large one once, after a crash and its approval", async () => {
  const HOLDPOINT_CONFIG = join(newFolder('gate'), 'holdpoint.config.ts');
  writeFileSync(HOLDPOINT_CONFIG, samplesOf(PAGE)[0]!);
  const [bank, storage] = await Promise.all([startBank({ sessions: true }), newStorage()]);
  cleanups.push(bank.close, () => storage.remove());
  async function boot() {
    const holdpoint = await startHoldpoint('start', { ...storage.env, HOLDPOINT_CONFIG, BANK_MCP_URL: bank.url });
    const { key } = await personWith(holdpoint, 'client');
    const settings = samplesOf(PAGE, 'json')[0]!
      .replace('http://127.0.0.1:3000', holdpoint.url)
      .replace('<the key>', key);
    const { url, headers } = JSON.parse(settings).mcpServers.bank;
    const agent = new Client({ name: 'agent', version: '1' });
    await agent.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    cleanups.push(
      () => holdpoint.kill(),
      () => agent.close(),
    );
    return { holdpoint, call: (name: string, args: object) => agent.callTool({ name, arguments: { ...args } }) };
  }

  const first = await boot();
  expect((await first.call('bank_pay', { amount: 5 })).content).toEqual([{ type: 'text', text: 'Paid 5.' }]);
  const { runId } = (await first.call('bank_pay', { amount: 50 })).structuredContent as { runId: string };
  await first.holdpoint.kill();

  const { holdpoint, call } = await boot();
  expect((await call('bank_pay', { amount: 50 })).structuredContent).toMatchObject({ status: 'pending', runId });
  await holdpoint.decide((await holdpoint.pendingApproval(runId)).id, 'approve');
  await holdpoint.ended(runId);
  expect((await call('check_call', { runId })).structuredContent).toMatchObject({ result: 'Paid 50.' });
  expect(bank.payments.map(({ amount }) => amount)).toEqual([5, 50]);
  expect(await holdpoint.list('/v1/ledger')).toMatchObject([{ amount: 50 }, { amount: 5 }]);
}, 120_000);
