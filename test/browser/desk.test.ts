import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import { defineAgent, END, START, StateGraph, z } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import type { Page } from 'playwright-core';
import type { ApprovalView, ConversationView, HandoffView } from '../../api/types.ts';
import { personWith } from '../support/people.ts';
import { newOrder } from '../support/refund-desk.ts';
import { startShop } from '../support/shop.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';
import { accessibilityFaults, button, PHONE, sees, useBrowser } from './browser.ts';

const asker = defineAgent({
  name: 'asker',
  graph: new StateGraph({ courier: z.string().default('') })
    .addNode('ask', async (_state, ctx) => ({ courier: String(await ctx.interrupt('Which courier?')) }))
    .addEdge(START, 'ask')
    .addEdge('ask', END)
    .compile(),
});

const shop = await startShop({ orders: [] });
afterAll(() => shop.stop());
const shopAgents = afterSales({ shop: httpShop({ url: shop.url }), twoApproversFrom: { USD: 9000 } });
const stack = useStack({ config: { agents: [...shopAgents, asker] } });
const open = useBrowser(stack);

afterEach(async () => {
  for (const { id } of await stack.list<ApprovalView>('/v1/approvals?status=pending')) await stack.decide(id, 'reject');
});

const FAILED = /Failed to load resource/;
const DECISIONS = '**/decisions';
const card = (page: Page) => page.getByRole('article');
const dialog = (page: Page) => page.getByRole('dialog');
const say = (message: string, threadId?: string) =>
  stack.run({ agent: 'after-sales', userId: 'ada', message, threadId });
const handoffOf = (runId: string) =>
  until(async () => (await stack.list<HandoffView>('/v1/handoffs')).find((each) => each.runId === runId));

async function ask(amount = 1000) {
  const order = newOrder(shop);
  const request = await order.ask(stack, amount);
  return { ...order, ...request, path: `/approvals/pending?id=${request.id}` };
}

async function askInChat() {
  const { orderId } = newOrder(shop);
  const { threadId, output } = await say(`Please refund $20 of order ${orderId}.`);
  return { ...(await stack.pendingApproval(output.refundRunId as string)), orderId, threadId };
}

/** The server gets each such write, and the browser never hears so. Returns the keys that they carried. */
async function loseAnswers(page: Page, url: string) {
  const keys: (string | undefined)[] = [];
  await page.route(url, async (route) => {
    if (route.request().method() === 'GET') return route.continue();
    keys.push(route.request().headers()['idempotency-key']);
    await route.fetch({ headers: await route.request().allHeaders() });
    await route.abort();
  });
  return keys;
}

describe.each([
  ['a wide screen', {}],
  ['a phone', PHONE],
])('on %s', (_screen, screen) => {
  const moveOn = (page: Page) => (screen === PHONE ? button(page, 'Next').click() : page.keyboard.press('j'));

  test('a decision whose answer is lost is read back, and a reply that is sent again arrives once', async () => {
    const request = await ask();
    const page = await open(request.path, { ...screen, provokes: FAILED });
    await loseAnswers(page, DECISIONS);
    await button(page, 'Reject').click();
    await dialog(page).getByLabel('Reason').fill('Too late');
    await button(dialog(page), 'Reject').click();
    await dialog(page).waitFor({ state: 'detached' });
    await sees(card(page), 'Rejected. It will not be carried out.');

    const { id, runId } = await handoffOf((await say('I want to talk to a person.')).id);
    await page.goto(`/approvals/handoffs?id=${id}`);
    const keys = await loseAnswers(page, '**/replies');
    await page.getByLabel('Reply to the customer').fill('One moment.');
    await button(page, 'Send').click();
    await sees(page, 'may or may not have been recorded');
    await page.unrouteAll();
    await page.reload();
    await button(page, 'Send').click();
    await until(async () => (await page.getByLabel('Reply to the customer').inputValue()) === '');
    expect(keys).toEqual([expect.any(String), keys[0]]);
    const { messages } = await stack.get<ConversationView>(`/v1/runs/${runId}/conversation`);
    expect(messages.filter(({ by }) => by)).toHaveLength(1);
  });

  test('a decision that fails after the person has moved on is shown, with the way back', async () => {
    const [first, second] = [await ask(), await ask()];
    const page = await open(first.path, { ...screen, provokes: FAILED });
    await page.route(DECISIONS, async (route) => {
      await sees(card(page), second.summary!);
      await stack.decide(first.id, 'reject');
      await route.continue();
    });
    await button(card(page), 'Approve').click();
    await moveOn(page);
    await sees(page.getByRole('alert').filter({ hasText: first.summary! }), 'Yours was not recorded.');
    await button(page, 'Open it').click();
    await sees(card(page), 'admin rejected');
  });

  test('a reason, an edit and an answer outlast a closed dialog and a reload', async () => {
    const page = await open((await ask()).path, screen);
    await button(page, 'Reject').click();
    await dialog(page).getByLabel('Reason').fill('Let me check');
    await button(page, 'Go back').click();
    await button(page, 'Edit').click();
    await dialog(page).getByLabel('Amount').fill('7.5');
    await dialog(page).getByLabel('Comment').fill('Less postage');
    await page.reload();
    await button(page, 'Edit').click();
    expect(await dialog(page).getByLabel('Amount').inputValue()).toBe('7.5');
    expect(await dialog(page).getByLabel('Comment').inputValue()).toBe('Less postage');
    await button(page, 'Go back').click();
    await button(page, 'Reject').click();
    expect(await dialog(page).getByLabel('Reason').inputValue()).toBe('Let me check');

    const { id } = await stack.run({ agent: 'asker' });
    await page.goto(`/approvals/questions?id=${id}`);
    await page.getByLabel('Answer').fill(`By bicycle ${id}`);
    await page.reload();
    await button(page, 'Send').click();
    await stack.ended(id);
    await page.goto(`/approvals/history?view=answers&q=${id}`);
    await sees(page.getByRole('row').filter({ hasText: 'Which courier?' }), 'admin');
  });

  test('an approved refund that the shop refuses is not paid, in Chinese too', async () => {
    const { path, orderId } = await ask();
    shop.orders.get(orderId)!.refunded = 9500;
    const page = await open(path, { ...screen, locale: 'zh-CN', provokes: FAILED });
    await sees(card(page), `订单 ${orderId} 退款 $10.00`);
    await button(page, '修改').click();
    await dialog(page).getByLabel('金额').fill('0');
    await dialog(page).getByLabel('订单号').clear();
    await button(dialog(page), '批准').click();
    await sees(dialog(page), '必须大于 US$0.00。');
    await sees(dialog(page), '请填写此项。');
    expect(await accessibilityFaults(page)).toEqual([]);
    await dialog(page).getByLabel('订单号').fill(orderId);
    await dialog(page).getByLabel('金额').fill('11');
    await button(dialog(page), '批准').click();
    await sees(dialog(page), '只能调低金额');
    await button(dialog(page), '返回').click();

    await button(card(page), '批准').click();
    await sees(card(page), '可退金额只剩 $5.00。');
    await sees(card(page), /^未支付$/);
    const words = (await card(page).innerText()).replaceAll(/\b[\da-f]{8}\b/g, '').match(/[a-z]{3,}/gi);
    expect(new Set(words)).toEqual(new Set(['Kettle', 'ada', 'admin']));
  });

  test('the handoff of an expired refund has its conversation and a reply box, and is found again', async () => {
    const { id, runId, orderId } = await askInChat();
    await stack.runtime.db.approval.update({ where: { id }, data: { expiresAt: new Date() } });
    const mei = await personWith(stack, 'approver', 'Mei');
    const page = await open(`/approvals/handoffs?id=${(await handoffOf(runId)).id}`, { ...screen, key: mei.key });
    await sees(page.getByRole('log'), `Please refund $20 of order ${orderId}.`);
    await page.getByLabel('Reply to the customer').fill('Sorry for the wait.');
    await page.keyboard.press('Control+Enter');
    await sees(page.getByRole('log'), 'Mei (staff)');
    await button(page, 'Mark as dealt with').click();
    await sees(page, 'Mei closed this.');

    await page.goto('/approvals/history');
    await page.getByLabel('Search').fill(`#${orderId} ada `);
    await page.waitForURL(/q=/);
    await page.getByRole('link', { name: new RegExp(`${orderId}.*Expired`) }).waitFor();
    await page.getByRole('search').getByText('Handoffs').click();
    await page.getByRole('link', { name: new RegExp(`${orderId}.*Mei`) }).waitFor();
    await page.getByLabel('From', { exact: true }).fill('2999-01-01T00:00');
    await sees(page, 'Nothing matches');
  });

  test('a withdrawal at the end of a long handoff is in view, and flagged on the request', async () => {
    const { threadId, summary } = await askInChat();
    const { id } = await handoffOf((await say('I want to talk to a person.', threadId)).id);
    await say('Hello?\n'.repeat(40), threadId);
    const page = await open(`/approvals/handoffs?id=${id}`, screen);
    await sees(card(page), 'New message');
    await say('Never mind, cancel the refund.', threadId);
    const newest = page.getByRole('log').getByText('Never mind');
    await newest.waitFor();
    const isOnTop = await newest.evaluate((bubble) => {
      const { x, bottom } = bubble.getBoundingClientRect();
      return bubble.ownerDocument.elementFromPoint(x + 10, bottom - 10) === bubble;
    });
    expect(isOnTop).toBe(true);
    expect(await accessibilityFaults(page)).toEqual([]);

    await card(page).getByRole('link', { name: summary! }).click();
    await sees(page.getByRole('alert').filter({ hasText: 'has written since' }), 'Never mind');
  });

  test('plain requests are approved together after their total is shown, and one that fails is named', async () => {
    const [first, second, taken, large] = [await ask(1050), await ask(200), await ask(300), await ask(9500)];
    const page = await open('/approvals', { ...screen, provokes: FAILED });
    await page.getByLabel('Select plain requests').check();
    expect(await page.getByLabel(`Select: ${large.summary}`).isDisabled()).toBe(true);
    await button(page, 'Approve…').click();
    await sees(dialog(page), /^\$15\.50$/);
    expect(await accessibilityFaults(page)).toEqual([]);
    await stack.decide(taken.id, 'reject');
    await button(dialog(page), 'Approve').click();
    await sees(dialog(page), `Approved 2 of 3. ${taken.summary}: Someone else got there first`);
    await Promise.all([first, second].map(({ runId }) => stack.ended(runId)));
    expect([first, second, taken, large].map(({ paid }) => paid())).toEqual([[1050], [200], [], []]);
  });
});

test('a signed request leaves my queue, and is back when I take my signature back', async () => {
  const { id, summary } = await ask(9500);
  const page = await open('/approvals');
  await button(page, 'Approve').click();
  await sees(page, 'Nothing waits for your decision');
  await page.getByText('All', { exact: true }).click();
  await sees(page, '1 of 2 signed');
  await button(page, 'Take back my signature').click();
  await button(page, 'Approve').waitFor();
  await page.getByText('Mine').click();
  await page.getByRole('link', { name: summary! }).waitFor();
  expect(await stack.get(`/v1/approvals/${id}`)).toMatchObject({ signed: 0 });
});

test('a message that comes while a request is open must be read before it is decided', async () => {
  const { id, threadId } = await askInChat();
  const page = await open(`/approvals/pending?id=${id}`);
  await button(card(page), 'Approve').waitFor();
  for (const message of ['I want to talk to a person.', 'Cancel the refund.', 'Hello?', 'Anyone?', 'Well?'])
    await say(message, threadId);
  await sees(
    page.getByRole('alert').filter({ hasText: 'has written since they asked' }),
    /a person.*Cancel the refund.*Well/,
  );
  expect(await button(card(page), 'Approve').count()).toBe(0);
  await card(page).getByRole('alert').getByRole('button').click();
  await button(card(page), 'Approve').waitFor();
});

test('a refund that is refused after its approver has moved on is announced', async () => {
  const [refused, next] = [await ask(), await ask()];
  const page = await open(refused.path);
  shop.hooks.before = ({ route }) =>
    route === 'POST /refunds'
      ? sees(card(page), next.summary!).then(() => ({ status: 400, body: 'Disputed' }))
      : undefined;
  await page.getByLabel(`Select: ${next.summary}`).check();
  await page.keyboard.press('a');
  await page.keyboard.press('j');
  await sees(page.getByRole('alert').filter({ hasText: refused.summary! }), /But it was not carried out.*Disputed/);
  delete shop.hooks.before;
  await button(page, 'Open it').click();
  await sees(card(page), /^Not paid$/);
});

test('a refund that the shop has as pending is not called paid, on its request or on its run', async () => {
  const { id } = await ask(4321);
  shop.settings.slowRefunds = true;
  await stack.decide(id, 'approve');
  const page = await open(`/approvals/history?id=${id}`);
  await sees(card(page), 'Payment pending');
  shop.settings.slowRefunds = false;
  await page.goto('/runs');
  expect(await page.getByText(/^(Paid|Pending) \$43\.21/).textContent()).toBe('Pending $43.21: issue_refund');
});

test('J and K turn the page, and a page that empties gives way to the one before', async () => {
  await Promise.all(Array.from({ length: 26 }, () => ask()));
  const queue = await stack.list<ApprovalView>('/v1/approvals?mine=true');
  const page = await open(`/approvals/pending?id=${queue[24]!.id}`);
  await page.getByRole('link', { name: queue[0]!.summary! }).waitFor();
  for (const [key, place] of [
    ['j', 25],
    ['k', 24],
    ['j', 25],
  ] as const) {
    await page.keyboard.press(key);
    await sees(card(page), queue[place]!.summary!);
  }
  await page.keyboard.press('a');
  await sees(card(page), '$10.00 was paid.');
  await page.getByRole('link', { name: queue[0]!.summary! }).waitFor();
  await page.keyboard.press('j');
  await sees(card(page), queue[0]!.summary!);
});

test('a key whose answer was lost is made once, whatever is made meanwhile, and its secret is shown on the next try', async () => {
  const page = await open('/keys', { provokes: FAILED });
  await loseAnswers(page, '**/v1/keys');
  await button(page, 'New key').click();
  await dialog(page).getByLabel('Name').fill('Once');
  await button(dialog(page), 'Create').click();
  await sees(dialog(page), 'may or may not have been recorded');
  await page.unrouteAll();
  const otherTab = await page.context().newPage();
  await otherTab.goto(page.url());
  await button(otherTab, 'New key').click();
  await dialog(otherTab).getByLabel('Name').fill('Meanwhile');
  await button(dialog(otherTab), 'Create').click();
  await sees(dialog(otherTab), /^hp_/);
  await otherTab.close();
  await button(dialog(page), 'Create').click();
  await sees(dialog(page), /^hp_/);
  expect((await stack.list<{ name: string }>('/v1/keys')).filter(({ name }) => name === 'Once')).toHaveLength(1);
});
