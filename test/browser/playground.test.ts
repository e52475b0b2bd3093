import { expect, test } from '@jest/globals';
import { useStack } from '../support/stack.ts';
import { button, sees, useBrowser } from './browser.ts';

const stack = useStack({ env: { SHOP_URL: 'demo' } });
const open = useBrowser(stack);

// Before any refund is paid, since the agent would take the same sum for a repeat.
test.each(['en', 'zh-CN'])('has samples in %s that the agent understands', async (locale) => {
  const page = await open('/playground', { locale });
  const understood: unknown[] = [];
  for (let index = 0; index < 5; index++) {
    await page
      .getByRole('button', { name: /100\d\d|person|人工/ })
      .nth(index)
      .click();
    await page.waitForURL(/run=/);
    understood.push((await stack.ended(new URL(page.url()).searchParams.get('run')!)).output.outcome);
    await page.getByRole('button', { name: /New conversation|新对话/ }).click();
  }
  expect(understood).toEqual(['refund_requested', 'answered', 'refund_requested', 'ticket_opened', 'handed_off']);
  for (const { id } of await stack.list<{ id: string }>('/v1/approvals?status=pending'))
    await stack.decide(id, 'reject');
});

test('takes a newcomer to a paid refund in three clicks', async () => {
  const page = await open('/');
  await page.getByRole('link', { name: 'Ask for a refund in the playground' }).click();
  await sees(page, 'rules read the messages');
  await page.getByRole('button', { name: 'Please refund $20' }).click();
  await page.locator('[data-node="request_refund"][data-status="succeeded"]').waitFor();
  await button(page, 'Approve').click();

  await page.getByRole('log').getByText('Assistant').nth(1).waitFor();
  expect(await stack.list('/v1/ledger')).toMatchObject([{ tool: 'issue_refund', status: 'paid', amount: 2000 }]);
});

test('keeps a conversation on one thread, also over a reload', async () => {
  const page = await open('/playground');
  await page.getByLabel('Write a message').fill('Where is order 10088?');
  await page.keyboard.press('Enter');
  await sees(page.getByRole('log'), 'Assistant');
  await page.reload();
  await sees(page, 'Succeeded');
  await page.getByLabel('Write a message').fill('What is your refund policy?');
  await page.keyboard.press('Enter');
  await sees(page.getByRole('log'), '30 days');
  await sees(page.getByRole('log'), 'Where is order 10088?');
});

test('keeps the chat and what is typed, while a message is on its way and after a visit to another page', async () => {
  const page = await open('/playground');
  const box = page.getByLabel('Write a message');
  await page.route('**/v1/runs', async (route) => {
    await box.pressSequentially(' And my lamp?');
    await route.continue();
  });
  await box.fill('Where is order 10088?');
  await page.keyboard.press('Enter');
  await sees(page.getByRole('log'), 'Assistant');
  expect(await box.inputValue()).toBe('And my lamp?');

  await page.getByRole('link', { name: 'Agents' }).click();
  await page.getByRole('link', { name: 'Playground' }).first().click();
  await page.reload();
  await sees(page.getByRole('log'), 'Where is order 10088?');
  expect(await box.inputValue()).toBe('And my lamp?');
});

test('makes a form from the input of an agent that does not chat', async () => {
  const page = await open('/playground?agent=refund', { provokes: /status of 400/ });
  await button(page, 'Start a run').click();
  await sees(page.getByRole('alert'), 'Fill this in.');
  await page.getByLabel('Order id').fill('10087');
  await page.reload();
  await page.getByLabel('Amount').fill('1830000000000000123');
  await button(page, 'Start a run').click();
  await sees(page.getByRole('alert'), 'send it as text');
  await page.getByLabel('Amount').fill('0');
  await button(page, 'Start a run').click();
  await sees(page.getByRole('alert'), 'It must be more than 0.');
  await page.getByLabel('Amount').fill('６５０');
  await button(page, 'Start a run').click();
  await sees(page, 'Refund $6.50 for order 10087');
  await button(page, 'Approve').click();
  await sees(page, '"outcome": "refunded"');
});

test('says what an agent lacks, before a run and after one', async () => {
  const page = await open('/playground?agent=stock-quotes');
  await sees(page.getByRole('note'), 'Set QUOTES_URL');
  await page.getByLabel('Write a message').fill('What is AAPL at?');
  await page.keyboard.press('Enter');
  await sees(page, 'Agent "stock-quotes" cannot run yet.');
});
