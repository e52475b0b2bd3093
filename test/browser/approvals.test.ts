import { expect, test } from '@jest/globals';
import { useStack } from '../support/stack.ts';
import { button, sees, useBrowser } from './browser.ts';

const stack = useStack({ env: { SHOP_URL: 'demo' } });
const open = useBrowser(stack);

test('signs in, approves a pending refund, and sees the run finish', async () => {
  const run = await stack.run({ agent: 'refund', userId: 'demo', input: { orderId: '10086', amount: 2000 } });
  const page = await open('/', { key: null, refusals: [401] });
  await page.getByLabel('Key').fill(stack.key);
  await button(page, 'Sign in').click();
  await sees(page, 'Refund $20.00 for order 10086');
  await button(page, 'Approve').click();
  await sees(page, 'Nothing waits for a decision');

  await page.getByRole('link', { name: 'Runs' }).click();
  await page.getByRole('link', { name: run.id.slice(-8) }).click();
  await sees(page, 'tell_customer');
  expect(await stack.ended(run.id)).toMatchObject({ status: 'succeeded', output: { outcome: 'refunded' } });
});
