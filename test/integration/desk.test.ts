import { afterAll, describe, expect, test } from '@jest/globals';
import { defineAgent, END, START, StateGraph, z } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import type { AnswerView, ApprovalView, ConversationView, HandoffView, Page } from '../../api/types.ts';
import { personWith } from '../support/people.ts';
import { newOrder } from '../support/refund-desk.ts';
import { startShop } from '../support/shop.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const asker = defineAgent({
  name: 'asker',
  graph: new StateGraph({ order: z.string(), isAbroad: z.boolean().default(false) })
    .addNode('ask', async ({ order }, ctx) => ({ isAbroad: (await ctx.interrupt(`Ship ${order} abroad?`)) === true }))
    .addEdge(START, 'ask')
    .addEdge('ask', END)
    .compile(),
});

const shop = await startShop({ orders: [] });
afterAll(() => shop.stop());
const stack = useStack({
  config: { agents: [...afterSales({ shop: httpShop({ url: shop.url }), guards: { retry: { attempts: 1 } } }), asker] },
});

const say = (message: string, threadId?: string) =>
  stack.run({ agent: 'after-sales', userId: 'ada', message, threadId });
const approval = (id: string) => stack.get<ApprovalView>(`/v1/approvals/${id}`);
const conversation = (runId: string) => stack.get<ConversationView>(`/v1/runs/${runId}/conversation`);
const handoffOf = (runId: string) =>
  until(async () => (await stack.list<HandoffView>('/v1/handoffs')).find((each) => each.runId === runId));
const found = async (list: string, query: Record<string, string>) =>
  (await stack.list<{ id: string }>(`/v1/${list}?${String(new URLSearchParams(query))}`)).map(({ id }) => id);

async function askInChat() {
  const { orderId } = newOrder(shop);
  const { threadId, output } = await say(`Please refund $20 of order ${orderId}.`);
  return { orderId, threadId, request: await stack.pendingApproval(output.refundRunId as string) };
}

describe("an approval's outcome", () => {
  test('is nothing before it is approved, and then the sum that was paid', async () => {
    const { id, runId, outcome } = await newOrder(shop).ask(stack, 700);
    expect(outcome).toBeNull();
    await stack.decide(id, 'approve');
    await stack.ended(runId);
    expect((await approval(id)).outcome).toMatchObject({ status: 'done', paid: { amount: 700, currency: 'USD' } });
  });

  test('is not done, with the reason, if the order was refunded elsewhere meanwhile', async () => {
    const order = newOrder(shop);
    const { id, runId } = await order.ask(stack);
    shop.orders.get(order.orderId)!.refunded = 9000;
    await stack.decide(id, 'approve');
    await stack.ended(runId);
    expect((await approval(id)).outcome).toMatchObject({ status: 'not_done', paid: null, error: { code: 'TOO_MUCH' } });
  });

  test.each([
    ['failed', { status: 'not_done', paid: null }],
    ['succeeded', { status: 'done', paid: { amount: 700, currency: 'USD' } }],
  ] as const)('is only accepted while the shop has it as pending, until it has %s', async (end, expected) => {
    const { id, runId } = await newOrder(shop).ask(stack, 700);
    shop.settings.slowRefunds = true;
    await stack.decide(id, 'approve');
    const { outcome } = await until(() => approval(id).then((read) => read.outcome?.status !== 'under_way' && read));
    shop.settings.slowRefunds = false;
    expect(outcome).toMatchObject({ status: 'accepted', paid: null });
    const refundId = (outcome!.result as { id: string }).id;
    shop.settle(refundId, end);
    await stack.post('/v1/events', { name: 'refund.updated', key: refundId });
    await stack.ended(runId);
    expect((await approval(id)).outcome).toMatchObject(expected);
  });

  test("is unknown while the shop's answer is lost", async () => {
    const { id } = await newOrder(shop).ask(stack);
    shop.hooks.afterRefund = () => 'drop';
    await stack.decide(id, 'approve');
    const { outcome } = await until(() => approval(id).then((read) => read.outcome?.status !== 'under_way' && read));
    delete shop.hooks.afterRefund;
    expect(outcome).toMatchObject({ status: 'unknown', paid: null });
  });
});

test('the handoff of an expired refund has the conversation that asked, and a reply reaches it', async () => {
  const { threadId, orderId, request } = await askInChat();
  await stack.runtime.db.approval.update({ where: { id: request.id }, data: { expiresAt: new Date() } });
  const handoff = await handoffOf(request.runId);
  expect(handoff.conversationId).toBe(threadId);

  const mei = await personWith(stack, 'approver', 'Mei');
  await mei.post(`/v1/handoffs/${handoff.id}/replies`, { message: 'Sorry for the wait.' });
  await until(async () => JSON.stringify((await stack.thread(threadId)).state).includes('Sorry for the wait.'));
  const { messages } = await conversation(request.runId);
  expect(messages[0]).toMatchObject({ role: 'user', by: null });
  expect(messages.filter(({ by }) => by)).toEqual([
    { role: 'assistant', content: 'Sorry for the wait.', by: 'Mei', isQueued: false },
  ]);

  expect((await stack.post<HandoffView>(`/v1/handoffs/${handoff.id}/release`)).releasedBy).toBe('admin');
  for (const q of [`#${orderId}`, 'mei ada', 'admin wait'])
    expect(await found('handoffs', { q })).toEqual([handoff.id]);
  expect(await found('handoffs', { q: 'mei zebra' })).toEqual([]);
});

test('what a customer writes during a handoff is counted on it, and on their pending request', async () => {
  const { threadId, request } = await askInChat();
  expect(request.laterMessages).toBe(0);
  const { id, unanswered } = await handoffOf((await say('I want to talk to a person.', threadId)).id);
  expect(unanswered).toBe(0);
  await say('Never mind, cancel the refund.', threadId);
  expect(await stack.get(`/v1/handoffs/${id}`)).toMatchObject({ unanswered: 1 });
  expect(await stack.list(`/v1/approvals?threadId=${threadId}`)).toMatchObject([{ id: request.id, laterMessages: 2 }]);
  await stack.post(`/v1/handoffs/${id}/replies`, { message: 'Will do.' });
  expect(await stack.get(`/v1/handoffs/${id}`)).toMatchObject({ unanswered: 0 });
});

test('a decision is refused if the customer has written more than its maker had read', async () => {
  const { threadId, request } = await askInChat();
  await say('I want to talk to a person.', threadId);
  const decide = (laterMessages: number) =>
    stack.post<ApprovalView>(`/v1/approvals/${request.id}/decisions`, { decision: 'approve', laterMessages });
  await expect(decide(0)).rejects.toThrow('CUSTOMER_WROTE');
  expect((await decide(1)).status).toBe('approved');
  await expect(decide(0)).rejects.toThrow('APPROVAL_SETTLED');
});

test('a run that no conversation started has none', async () => {
  const { runId } = await newOrder(shop).ask(stack);
  expect(await conversation(runId)).toEqual({ threadId: null, messages: [] });
});

test('a request is found by its words as people type them, and by the time when it was open', async () => {
  const { orderId, ask } = newOrder(shop);
  const { id, createdAt } = await ask(stack);
  const li = await personWith(stack, 'approver', '李雷');
  const { settledAt } = await li.decide(id, 'reject', { comment: 'Said "100% fine"' });

  const typed = [
    `${orderId} `,
    `#${orderId}`,
    `ada  ${orderId.toLowerCase()}`,
    `订单${orderId}，退款`,
    '李雷',
    '"100% fine"',
    'Said "100%',
  ];
  for (const q of [...typed, orderId.replace('W', 'Ｗ')])
    expect([q, await found('approvals', { q })]).toEqual([q, [id]]);
  for (const q of [`${orderId} bob`, 'W_0', `${orderId} 维修`])
    expect([q, await found('approvals', { q })]).toEqual([q, []]);

  const after = new Date(Date.parse(settledAt!) + 1).toISOString();
  expect(await found('approvals', { q: orderId, from: settledAt!, to: after })).toEqual([id]);
  expect(await found('approvals', { q: orderId, from: after })).toEqual([]);
  expect(await found('approvals', { q: orderId, to: createdAt })).toEqual([]);
});

test('answered questions are listed with their authors, page by page', async () => {
  const bo = await personWith(stack, 'approver', 'Bo');
  for (const order of ['A-1', 'B-2']) {
    const { id, interrupts } = await stack.run({ agent: 'asker', input: { order } });
    await bo.post(`/v1/runs/${id}/resume`, { interruptId: interrupts[0]!.id, value: order === 'A-1' });
  }
  expect(await stack.list<AnswerView>('/v1/answers?q=bo+a-1')).toMatchObject([
    { question: 'Ship A-1 abroad?', answer: true, by: 'Bo' },
  ]);
  const { nextCursor } = await stack.get<{ nextCursor: string }>('/v1/answers?limit=1');
  expect(await stack.get(`/v1/answers?cursor=${nextCursor}`)).toMatchObject({
    data: [{ answer: true }],
    nextCursor: null,
  });
});

test('handoffs are listed newest first, page by page', async () => {
  const runIds: string[] = [];
  for (let count = 0; count < 4; count++) runIds.unshift((await say('I want to talk to a person.')).id);
  const first = await stack.get<Page<HandoffView>>('/v1/handoffs?limit=2');
  const second = await stack.get<Page<HandoffView>>(`/v1/handoffs?limit=2&cursor=${first.nextCursor}`);
  expect([...first.data, ...second.data].map(({ runId }) => runId)).toEqual(runIds);
});
