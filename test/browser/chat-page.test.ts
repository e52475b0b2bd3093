import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import express from 'express';
import type { ApprovalView } from '../../api/types.ts';
import { startHoldpoint, type HoldpointProcess } from '../support/holdpoint-process.ts';
import { samplesOf } from '../support/manual.ts';
import { startModelServer } from '../support/model-server.ts';
import { JWT_SECRET, tokenFor } from '../support/people.ts';
import { newStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';
import { sees, useBrowser } from './browser.ts';

const folder = await mkdtemp(join(tmpdir(), 'chat-page-'));
const site = express()
  .use(express.static(join(folder, 'dist')))
  .listen(0, '127.0.0.1');
await once(site, 'listening');
const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
const storage = await newStorage();
const model = await startModelServer(({ messages }) => {
  const said = messages.at(-1)?.content as string;
  if (said === 'Refund A1') return { calls: [{ name: 'refund', args: { order: 'A1' } }] };
  if (said === 'Break') return { calls: [{ name: 'nonsense' }] };
  if (said.includes('UNKNOWN_TOOL')) return { calls: [{ name: 'nonsense' }] };
  if (said.includes('pending')) return 'I have asked a colleague.';
  return said.includes('refunded') ? 'A1 is refunded.' : `You said <b>${said}</b>`;
});

const FILES = {
  'holdpoint.config.ts': samplesOf('docs/chat.md')[0]!,
  'chat.tsx': samplesOf('docs/chat.md', 'tsx')[0]!,
  'main.tsx': `
    import { createRoot } from 'react-dom/client';
    import { Chat } from './chat.tsx';
    createRoot(document.querySelector('main')).render(<Chat {...Object.fromEntries(new URLSearchParams(location.search))} />);`,
  'index.html': '<link rel="icon" href="data:,"><main></main><script type="module" src="main.tsx"></script>',
  'vite.config.mjs': `export default { resolve: { alias: { 'holdpoint/client': ${JSON.stringify(resolve('client/index.ts'))} } } };`,
};

const holdpoint = {} as HoldpointProcess;
const open = useBrowser(holdpoint);
beforeAll(async () => {
  for (const [name, text] of Object.entries(FILES)) await writeFile(join(folder, name), text);
  await symlink(resolve('node_modules'), join(folder, 'node_modules'));
  const env = { ...storage.env, ...model.env, HOLDPOINT_JWT_SECRET: JWT_SECRET, HOLDPOINT_CORS_ORIGINS: origin };
  const build = ['node_modules/vite/bin/vite.js', 'build', folder];
  const [started] = await Promise.all([
    startHoldpoint('start', env, folder),
    promisify(execFile)(process.execPath, build, { env: { ...process.env, NODE_ENV: 'production' } }),
  ]);
  Object.assign(holdpoint, started);
}, 180_000);
afterAll(async () => {
  await holdpoint.kill();
  site.close().closeAllConnections();
  await Promise.all([model.close(), storage.remove(), rm(folder, { recursive: true })]);
});

test("the manual's page talks on while a refund waits, and shows its result and a staff reply once each, also after a reload", async () => {
  const query = new URLSearchParams({ url: holdpoint.url, token: await tokenFor({ sub: 'ann' }), id: 'chat-1' });
  const page = await open(`${origin}/?${query}`, { key: null });
  async function say(text: string, reply: string) {
    await page.getByRole('textbox').fill(text);
    await page.keyboard.press('Enter');
    await sees(page, reply);
  }

  await say('Refund A1', 'I have asked a colleague.');
  await say('Thanks', 'You said');
  const approval = await until(async () => (await holdpoint.list<ApprovalView>('/v1/approvals'))[0]);
  await holdpoint.decide(approval.id, 'approve');
  await sees(page, 'A1 is refunded.');
  await say('Break', 'passed it to a person');
  const [handoff] = await holdpoint.list<{ id: string }>('/v1/handoffs');
  await holdpoint.post(`/v1/handoffs/${handoff!.id}/replies`, { message: 'This is support.' });

  const lines = [
    'Refund A1',
    'I have asked a colleague.',
    'Thanks',
    'You said <b>Thanks</b>',
    'A1 is refunded.',
    'Break',
  ];
  const whole = [...lines, expect.stringContaining('passed it to a person'), 'This is support.'];
  await sees(page, 'This is support.');
  expect(await page.getByRole('paragraph').allTextContents()).toEqual(whole);
  await page.reload();
  await sees(page, 'This is support.');
  expect(await page.getByRole('paragraph').allTextContents()).toEqual(whole);
});
