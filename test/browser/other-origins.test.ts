import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import express from 'express';
import { defineAgent, defineTool, toolLoop, z } from 'holdpoint';
import type { createClient as CreateClient } from 'holdpoint/client';
import type { Page } from 'playwright-core';
import type { RunView } from '../../api/types.ts';
import { startModelServer } from '../support/model-server.ts';
import { JWT_SECRET, tokenFor } from '../support/people.ts';
import { latch, lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { button, sees, useBrowser } from './browser.ts';

declare const createClient: typeof CreateClient;

const folder = await mkdtemp(join(tmpdir(), 'front-end-'));
const sites = [0, 1].map(() => express().use(express.static(folder)).listen(0, '127.0.0.1'));
await Promise.all(sites.map((site) => once(site, 'listening')));
const [listed = '', unlisted = ''] = sites.map((site) => `http://127.0.0.1:${(site.address() as AddressInfo).port}`);

const model = await startModelServer(({ messages }) => {
  const last = messages.at(-1);
  if (last?.content === 'Pay it') return { calls: [{ name: 'pay' }] };
  if (last?.role === 'tool') return 'It is paid.';
  return { events: [{ choices: [{ index: 0, delta: { content: 'Once upon' } }] }], after: 'hang' };
});
const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'idempotent',
  approval: true,
  run: () => 'ok',
});
const gate = latch();
const agents = [
  defineAgent({ name: 'chat', graph: toolLoop({ tools: [pay] }), endUsers: true }),
  lineAgent(
    'asks',
    {
      async ask(_state, ctx) {
        const answer = await ctx.interrupt('Are you sure?', { to: 'user' });
        return { messages: [{ role: 'assistant', content: `${String(answer)}, then.` }] };
      },
      async finish() {
        await gate.passed;
        return { messages: [{ role: 'assistant', content: 'Done.' }] };
      },
    },
    { endUsers: true },
  ),
];
const env = { ...model.env, HOLDPOINT_JWT_SECRET: JWT_SECRET, HOLDPOINT_CORS_ORIGINS: listed };
const stack = useStack({ env, config: { agents } });
const open = useBrowser(stack);

beforeAll(async () => {
  const build = ['node_modules/vite/bin/vite.js', 'build', 'test/browser/front-end', '--outDir', folder];
  await promisify(execFile)(process.execPath, build, { env: { ...process.env, NODE_ENV: 'production' } });
});
afterAll(async () => {
  for (const site of sites) site.close().closeAllConnections();
  await Promise.all([model.close(), rm(folder, { recursive: true })]);
});

async function chatOf(user: string, settings: Record<string, string>) {
  const query = new URLSearchParams({ url: stack.url, token: await tokenFor({ sub: user }), ...settings });
  return open(`${listed}/?${query}`, { key: null });
}

async function say(page: Page, text: string) {
  await page.getByRole('textbox').fill(text);
  await page.keyboard.press('Enter');
}

const lastRunOf = async (user: string) => (await stack.list<RunView>(`/v1/runs?userId=${user}`))[0]!.id;
const linesOf = (page: Page) => page.getByRole('listitem').allTextContents();

test('useStream shows an approval, follows the run past it, shows tokens as they come, and stops a run', async () => {
  const page = await chatOf('ann', { agent: 'chat' });
  await say(page, 'Pay it');
  await button(page, 'Follow the approval').waitFor();
  await stack.decide((await stack.pendingApproval(await lastRunOf('ann'))).id, 'approve');
  await button(page, 'Follow the approval').click();
  await sees(page, 'ai: It is paid.');
  await sees(page, 'idle');

  await say(page, 'Tell a story');
  await sees(page, 'Once upon');
  expect(await linesOf(page)).toEqual(['human: Pay it', 'ai: It is paid.', 'human: Tell a story', 'ai: Once upon']);
  await button(page, 'Stop').click();
  expect((await stack.ended(await lastRunOf('ann'))).status).toBe('cancelled');
});

test('useStream answers a question, and rejoins its run, each after a reload', async () => {
  const page = await chatOf('bob', { agent: 'asks', rejoins: '' });
  await say(page, 'Close my account');
  await button(page, 'Are you sure?').waitFor();
  await sees(page, 'idle');
  await page.reload();
  await button(page, 'Are you sure?').click();
  await sees(page, 'Yes, then.');

  const rejoined = page.waitForResponse(/\/stream\?.*checkpoint_id=/);
  await page.reload();
  await rejoined;
  gate.open();
  await sees(page, 'Done.');
  await sees(page, 'idle');
  expect(await linesOf(page)).toEqual(['human: Close my account', 'ai: Yes, then.', 'ai: Done.']);
});

test('the typed client takes a run through its approval from a listed origin, and from no other', async () => {
  async function payFrom(origin: string, provokes?: RegExp) {
    const page = await open(origin, { key: null, provokes });
    return page.evaluate(
      async ({ url, key }) => {
        const { runs, approvals } = createClient({ url, key, retries: 0 });
        const { id, waitingFor } = await runs.submit(
          { agent: 'chat', message: 'Pay it', userId: location.origin },
          { wait: 30 },
        );
        await approvals.decide(waitingFor[0]!.id!, { decision: 'approve' });
        for await (const event of runs.stream(id)) if (event.type === 'end') return event.data.reply;
      },
      { url: stack.url, key: stack.key },
    );
  }
  expect(await payFrom(listed)).toBe('It is paid.');
  await expect(payFrom(unlisted, /CORS policy|ERR_FAILED/)).rejects.toThrow(/Failed to fetch/);
  expect(await stack.list(`/v1/runs?userId=${unlisted}`)).toEqual([]);
});

test('/docs shows the routes and tries one out, with nothing from another host', async () => {
  const page = await open('/docs');
  // Swagger UI is slow to draw so many routes on a busy machine.
  await page.getByText('List the agents in all their versions').click({ timeout: 120_000 });
  await button(page, 'Try it out').click();
  await button(page, 'Execute').click();
  await sees(page.locator('.live-responses-table'), '"asks"');
});
