import { afterAll, expect, test } from '@jest/globals';
import { afterSales, httpShop } from 'holdpoint/agents';
import { newOrder } from '../support/refund-desk.ts';
import { startShop } from '../support/shop.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';
import { button, sees, useBrowser } from './browser.ts';

const shop = await startShop({ orders: [] });
afterAll(() => shop.stop());
const stack = useStack({
  config: { agents: afterSales({ shop: httpShop({ url: shop.url }), guards: { retry: { attempts: 1 } } }) },
});
const open = useBrowser(stack);

test('records a refund that happened in a form that knows its sum and asks for its id', async () => {
  const { id, runId } = await newOrder(shop).ask(stack);
  shop.hooks.afterRefund = () => 'drop';
  await stack.decide(id, 'approve');
  const effect = await until(async () => (await stack.read(runId)).waitingFor.find(({ kind }) => kind === 'effect'));

  const page = await open(`/approvals/outcomes?id=${effect.id}`);
  await sees(page, '$100.00');
  await button(page, 'It happened').click();
  const dialog = page.getByRole('dialog');
  expect(await dialog.getByLabel('Amount (USD)').inputValue()).toBe('100.00');
  await dialog.getByLabel('Id').fill('re_1');
  await button(dialog, 'Record').click();
  expect((await stack.ended(runId)).output).toMatchObject({
    outcome: 'refunded',
    payment: { id: 're_1', amount: 10_000 },
  });
});

test('says that a request came from a backup, and why it was withdrawn', async () => {
  const { id, runId } = await newOrder(shop).ask(stack);
  await stack.runtime.db.run.update({ where: { id: runId }, data: { restoredFrom: new Date() } });
  const page = await open(`/approvals/pending?id=${id}`);
  await sees(page, 'restored from a backup');
  await stack.post(`/v1/runs/${runId}/cancel`);
  await sees(page, 'Its run was cancelled, or failed.');
});
