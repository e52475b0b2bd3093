import { expect, test } from '@jest/globals';
import { useStack } from '../support/stack.ts';
import { accessibilityFaults, button, PHONE, sees, useBrowser } from './browser.ts';
import { shopDesk } from './shop-desk.ts';

const stack = useStack({ env: { SHOP_URL: 'demo' } });
const open = useBrowser(stack);
const { askRefund, keyFor } = shopDesk(stack);

const paid = async (runId: string) => (await stack.ended(runId)).effects.map(({ args }) => args);

test('signs in, approves a pending refund, and sees the run finish', async () => {
  const { runId } = await askRefund('Please refund $20 of order 10086. The box was missing a cable.');
  const page = await open('/?link=spent', { key: null, provokes: /status of 401/ });
  await sees(page, 'That link has been used');
  await page.getByLabel('Key').fill('wrong');
  await button(page, 'Sign in').click();
  await sees(page, 'This key is not valid.');
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByLabel('Key').fill(stack.key);
  await button(page, 'Sign in').click();

  const card = page.getByRole('article');
  await sees(card, /^\$20\.00$/);
  await sees(card, 'Wireless headphones');
  await sees(card.getByRole('log'), 'The box was missing a cable.');
  await page.getByRole('link', { name: 'Approvals 1' }).waitFor();
  await button(card, 'Approve').click();
  await sees(card, 'admin approved');
  await sees(page, 'Nothing waits for your decision');

  await card.getByRole('link', { name: runId.slice(-8) }).click();
  await page.locator('[data-node="__end__"][data-status="succeeded"]').waitFor();
  expect(await paid(runId)).toMatchObject([{ orderId: '10086', amount: 2000 }]);

  await button(page, 'Sign out').click();
  await button(page, 'Sign in').waitFor();
});

test('pays a large refund only when a second person has approved it', async () => {
  const { page: path, runId } = await askRefund('Please refund $600 of order 10092.');
  const ada = await open(path, { key: await keyFor('Ada', 'approver') });
  await button(ada, 'Approve').click();
  await sees(ada, 'It now needs another person.');
  expect(await button(ada, 'Approve').count()).toBe(0);
  expect(await stack.read(runId)).toMatchObject({ status: 'waiting', effects: [] });

  const bo = await open(path, { key: await keyFor('Bo', 'approver') });
  await sees(bo, 'Signatures: 1 of 2');
  await button(bo, 'Approve').click();
  await sees(ada, 'Signatures: 2 of 2');
  expect(await paid(runId)).toMatchObject([{ amount: 60_000 }]);
});

test('takes an edited amount in dollars, and keeps the form when the policy refuses it', async () => {
  const { page: path, runId } = await askRefund('Please refund $30 of order 10086.');
  const page = await open(path, { provokes: /status of 400/ });
  await button(page, 'Edit').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Amount (USD)').fill('31');
  await button(dialog, 'Approve').click();
  await sees(dialog, 'You can lower the amount');
  expect(await accessibilityFaults(page)).toEqual([]);

  await dialog.getByLabel('Amount (USD)').fill('19.99');
  await button(dialog, 'Approve').click();
  await sees(page, 'The agent asked for');
  expect(await paid(runId)).toMatchObject([{ orderId: '10086', amount: 1999, currency: 'USD' }]);
});

test.each([
  ['25。5', '$25.50', 2550],
  ['1,50', '$1.50', 150],
  ['２５', '$25.00', 2500],
])('pays a sum typed as %s, and first shows that it is %s', async (typed, shown, amount) => {
  const { page: path, runId } = await askRefund('Please refund $26 of order 10086.');
  const page = await open(path);
  await button(page, 'Edit').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Amount (USD)').clear();
  await dialog.getByLabel('Amount (USD)').pressSequentially(typed);
  await sees(dialog, `Read as ${shown}`);
  await button(dialog, 'Approve').click();
  expect(await paid(runId)).toMatchObject([{ amount }]);
});

test('says why it cannot take a sum, and approves nothing', async () => {
  const { page: path, runId, id } = await askRefund('Please refund $3 of order 10086.');
  const page = await open(path);
  await button(page, 'Edit').click();
  const dialog = page.getByRole('dialog');
  for (const [typed, message] of [
    ['two', 'is not a number'],
    ['1.200', 'could be read in two ways'],
    ['0.125', 'more decimals than USD has'],
    ['-2', 'cannot be negative'],
    [' ', 'is not a number'],
  ] as const) {
    await dialog.getByLabel('Amount (USD)').fill(typed);
    await button(dialog, 'Approve').click();
    await sees(dialog.getByRole('alert'), message);
  }
  expect(await accessibilityFaults(page)).toEqual([]);

  await dialog.getByLabel('Amount (USD)').fill('2.50');
  await dialog.getByLabel('Currency').fill('JPY');
  await button(dialog, 'Approve').click();
  await sees(dialog.getByRole('alert'), 'more decimals than JPY has');
  expect(await stack.approvals(runId)).toMatchObject([{ status: 'pending', decisions: [] }]);
  await stack.decide(id, 'reject');
});

test('rejects with a reason, moves on and approves, by keyboard alone', async () => {
  const first = await askRefund('Please refund $5 of order 10087.');
  const second = await askRefund('Please refund $4 of order 10086.');
  const page = await open('/');
  await button(page, 'Reject').waitFor();
  await page.keyboard.press('r');
  await page.locator('textarea:focus').waitFor();
  await page.keyboard.type('a parcel just arrived');
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await sees(page, 'Rejected. It will not be carried out.');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await paid(first.runId)).toEqual([]);
  expect(await stack.approvals(first.runId)).toMatchObject([
    { decisions: [{ decision: 'reject', comment: 'a parcel just arrived' }] },
  ]);

  await page.keyboard.press('j');
  await button(page, 'Approve').waitFor();
  await page.keyboard.press('a');
  expect(await paid(second.runId)).toMatchObject([{ amount: 400 }]);
});

test('keeps the open request in place when another arrives, and says who got there first', async () => {
  const first = await askRefund('Please refund $6 of order 10086.');
  const page = await open('/', { key: await keyFor('Ada', 'approver') });
  await button(page, 'Approve').waitFor();
  const second = await askRefund('Please refund $7 of order 10087.');
  await sees(page, 'Refund $7.00');
  expect(await page.getByRole('heading', { level: 2 }).textContent()).toBe(first.summary);

  await stack.decide(first.id, 'reject');
  await sees(page, 'admin got there first.');
  expect(await button(page, 'Approve').count()).toBe(0);
  await stack.decide(second.id, 'reject');
});

test('approves on a phone, in Chinese, and finds the decision again', async () => {
  const { runId } = await askRefund('Please refund $8.25 of order 10086.');
  const page = await open('/', { ...PHONE, locale: 'zh-CN' });
  await page.getByRole('link', { name: '订单 10086 退款 $8.25' }).click();
  await button(page, '批准').click();
  expect(await paid(runId)).toMatchObject([{ amount: 825 }]);

  await button(page, 'English').click();
  await button(page, 'Back to the list').click();
  await page.getByRole('tab', { name: 'History' }).click();
  await page.getByLabel('Search').fill('no such thing');
  await sees(page, 'Nothing matches');
  await page.getByLabel('Search').fill('8.25');
  await page.getByRole('link', { name: /Refund \$8\.25.*Paid/ }).waitFor();
});

test('takes no blank reason for a rejection', async () => {
  const { page: path, id, runId } = await askRefund('Please refund $3 of order 10086.');
  const page = await open(path);
  await button(page, 'Reject').click();
  await page.getByRole('textbox', { name: 'Reason' }).fill('  ');
  await button(page.getByRole('dialog'), 'Reject').click();
  await sees(page, 'Say why you reject it.');
  expect(await stack.approvals(runId)).toMatchObject([{ status: 'pending' }]);
  await stack.decide(id, 'reject');
});

test('shows every tab of the inbox on a phone', async () => {
  const page = await open('/approvals', PHONE);
  const { x, width } = (await page.getByRole('tab', { name: 'History' }).boundingBox())!;
  expect(x + width).toBeLessThan(PHONE.viewport.width);
});

test('extends an expiry', async () => {
  const { page: path, id, runId, expiresAt } = await askRefund('Please refund $1 of order 10086.');
  const page = await open(path);
  await button(page, 'Give more time').click();
  await button(page, 'Extend').click();
  await sees(page, 'in 4 days');
  const [extended] = await stack.approvals(runId);
  expect(Date.parse(extended!.expiresAt!) - Date.parse(expiresAt!)).toBe(86_400_000);
  await stack.decide(id, 'reject');
});

test('shows a viewer everything about a request, and nothing to press', async () => {
  const { page: path, id, runId } = await askRefund('Please refund $9 of order 10086.');
  const page = await open(path, { key: await keyFor('Vi', 'viewer') });
  await sees(page, 'Your role cannot decide this.');
  expect(await page.getByRole('article').getByRole('button').count()).toBe(0);
  for (const name of ['Playground', 'Keys', 'Webhooks']) expect(await page.getByRole('link', { name }).count()).toBe(0);

  await page.goto(`/runs/${runId}`);
  await sees(page, 'It waits for a person to approve');
  expect(await page.getByRole('button', { name: /Cancel|Fork/ }).count()).toBe(0);
  await page.goto('/runs');
  await sees(page, runId.slice(-8));
  expect(await page.getByRole('checkbox').count()).toBe(0);
  await page.goto('/keys');
  await sees(page, 'Your role cannot open this page');
  await stack.decide(id, 'reject');
});

test('shows markup in a message, a name and a reason as text', async () => {
  const markup = '<img src=x onerror=alert(1)> $t(role.admin) {{by}}';
  const { page: path } = await askRefund(`Please refund 2 dollars of order 10086. ${markup.replace('1', '')}`);
  const page = await open(path, { key: await keyFor(markup, 'approver') });
  await sees(page.getByRole('log'), markup.replace('1', ''));
  await button(page, 'Reject').click();
  await page.getByRole('textbox', { name: 'Reason' }).fill(`<b>${markup}</b>`);
  await button(page.getByRole('dialog'), 'Reject').click();
  await sees(page.getByRole('article'), `${markup} rejected`);
  await sees(page.getByRole('article'), `<b>${markup}</b>`);
  expect(await page.locator('main img, main b').count()).toBe(0);
});

test('answers a customer who was handed over, and gives the conversation back', async () => {
  const { threadId } = await stack.run({
    agent: 'after-sales',
    userId: 'demo',
    message: 'I want to talk to a person.',
  });
  const page = await open('/approvals/handoffs');
  await page.getByLabel('Reply to the customer').fill('Hello, how can I help?');
  await button(page, 'Send').click();
  await sees(page.getByRole('log'), 'Hello, how can I help?');
  await button(page, 'Give back to the agent').click();
  await sees(page, 'The agent has this conversation again.');
  expect((await stack.thread(threadId)).handoffId).toBeNull();
});
