import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineAgent, defineProfile, remember, toolLoop, z } from 'holdpoint';
import { startModelServer } from '../support/model-server.ts';
import { oneNodeAgent } from '../support/one-node-agent.ts';
import { personWith } from '../support/people.ts';
import { useStack } from '../support/stack.ts';
import { accessibilityFaults, button, PHONE, sees, useBrowser } from './browser.ts';

const model = await startModelServer(() => 'From nine to five.');
afterAll(() => model.close());

const { update } = defineProfile({ facts: { courier: z.string() } });
const agents = [
  oneNodeAgent('note', (ctx, text) => ctx.call(remember, { text: text as string, ttlMs: 86_400_000 }), [remember]),
  oneNodeAgent('fact', (ctx) => ctx.call(update, { set: { courier: 'SF Express' } }), [update]),
  defineAgent({ name: 'desk', graph: toolLoop({ cache: { ttlMs: 3_600_000 } }) }),
];
const stack = useStack({ config: { agents }, env: model.env });
const open = useBrowser(stack);

beforeAll(async () => {
  await stack.run({ agent: 'fact', userId: 'ann' });
  await stack.run({ agent: 'note', userId: 'ann', input: { given: '家里有一只猫' } });
  await stack.run({ agent: 'note', userId: 'bob', input: { given: 'Writes <b>HTML</b>.' } });
});

test("finds a user's memory and deletes it", async () => {
  const page = await open('/memory');
  await sees(page, 'Recall searches by text, because no embedding model is set.');
  await sees(page, 'SF Express');
  expect(await accessibilityFaults(page)).toEqual([]);
  if (process.env.SCREENSHOTS_DIR) await page.screenshot({ path: `${process.env.SCREENSHOTS_DIR}/desktop memory.png` });
  await page.getByLabel('User').fill('bob');
  await page.getByText('SF Express').waitFor({ state: 'detached' });
  await sees(page, 'Writes <b>HTML</b>.');
  await button(page, 'Delete').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await sees(page, 'Nothing matches these filters');
  expect(await stack.list('/v1/memories')).toMatchObject([{ userId: 'ann' }, { userId: 'ann' }]);
});

test('a viewer reads it in Chinese on a phone, and cannot delete', async () => {
  const { key } = await personWith(stack, 'viewer');
  const page = await open('/memory', { ...PHONE, key, locale: 'zh-CN' });
  await sees(page, '当前按文本检索');
  await sees(page, '家里有一只猫');
  expect(await button(page, '删除').count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
});

test('a run shows that its price is unknown, and a repeat what the cache saved', async () => {
  const ask = () => stack.run({ agent: 'desk', userId: 'ann', message: 'When are you open?' });
  const page = await open(`/runs/${(await ask()).id}`);
  await sees(page, 'No price known');
  await page.goto(`/runs/${(await ask()).id}`);
  await sees(page, '1 hit, 15 tokens saved');
});
