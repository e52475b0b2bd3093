// What a customer hears when staff, or the payment provider, change the course of a refund.
import { afterAll, expect, test } from '@jest/globals';
import { type Message, textOf } from 'holdpoint';
import type { RunView } from '../../api/types.ts';
import { verifyAudit } from '../../runtime/audit/verify.ts';
import { manyOrders, startShop } from '../support/shop.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const orders = manyOrders(5);
const shop = await startShop({ orders });
const stack = useStack({ env: { SHOP_URL: shop.url } });
afterAll(() => shop.stop());

async function request() {
  const { id: orderId, customerId: userId } = orders.pop()!;
  const say = (message: string) => stack.run({ agent: 'after-sales', userId, threadKey: 'chat', message });
  const chat = await say(`Refund $5 of order ${orderId}`);
  const { refundRunId: id } = chat.output as { refundRunId: string };
  const approval = await stack.pendingApproval(id);
  const posted = async () =>
    ((await stack.thread(chat.threadId)).state.messages as unknown as Message[]).slice(2).map(textOf);
  return {
    id,
    approval,
    say,
    posted,
    /** What was posted after the reply, once all of this customer's runs have ended. */
    news: async () => {
      const runs = () => stack.list<RunView>(`/v1/runs?userId=${userId}`);
      await until(async () => (await runs()).every(({ status }) => status === 'succeeded' || status === 'cancelled'));
      return posted();
    },
    /** Staff fork the refund at its payment, and decide on the fork. */
    fork: async (decision = 'approve') => {
      const stepId = (await stack.steps(id)).find(({ node }) => node === 'pay')?.id;
      const fork = await stack.post<RunView>(`/v1/runs/${id}/fork`, { stepId });
      const { key } = await stack.post<{ key: string }>('/v1/keys', {
        name: `Lena ${orderId} ${decision}`,
        role: 'approver',
      });
      const decisions = `/v1/approvals/${(await stack.pendingApproval(fork.id)).id}/decisions`;
      await stack.post(decisions, { decision }, { authorization: `Bearer ${key}` });
      await stack.ended(fork.id);
    },
  };
}

const PAID = expect.stringMatching(/^We have refunded \$5\.00/);

test('a cancel', async () => {
  const { id, news } = await request();
  await stack.post(`/v1/runs/${id}/cancel`);
  expect(await news()).toEqual([expect.stringMatching(/was cancelled, and nothing was paid/)]);
});

test.each(['cancel', 'reject'])('the payment of a fork at once, and no "nothing was paid" after a %s', async (how) => {
  const { id, approval, posted, news, fork } = await request();
  await fork();
  await until(async () => (await posted()).length > 0);
  await (how === 'cancel' ? stack.post(`/v1/runs/${id}/cancel`) : stack.decide(approval.id, 'reject'));
  expect(await news()).toEqual([PAID]);
});

test('the payment of a fork of their rejected request, and nothing of a fork that was rejected too', async () => {
  const { approval, say, news, fork } = await request();
  expect(approval.facts).toMatchObject({ 'If you reject it': 'The customer is shown your reason' });
  await stack.decide(approval.id, 'reject', { comment: 'Used.' });
  await fork('reject');
  await fork();
  expect(await news()).toEqual([expect.stringMatching(/^Our staff rejected.*“Used\.”$/), PAID]);
  expect((await say('Where is my refund?')).reply).toEqual(PAID);
});

test('the failure of a pending refund, which the ledger and the audit trail then hold too', async () => {
  const { id, approval, news } = await request();
  shop.settings.slowRefunds = true;
  await stack.decide(approval.id, 'approve');
  await until(async () => (await stack.read(id)).waitingFor[0]?.kind === 'event');
  const key = `refund-${shop.ledger.refunds.length}`;
  shop.settle(key, 'failed');
  await stack.post('/v1/events', { name: 'refund.updated', key }, { 'idempotency-key': key });
  expect(await news()).toEqual([expect.stringMatching(/not yet confirmed/), expect.stringMatching(/failed at the/)]);
  expect((await stack.read(id)).output).toMatchObject({ outcome: 'refund_failed' });
  expect(await stack.read(id)).toMatchObject({ paid: [], declined: ['issue_refund'] });
  expect(await stack.list(`/v1/ledger?runId=${id}`)).toMatchObject([{ amount: 500, status: 'refused' }]);

  const { db } = stack.runtime;
  expect(await verifyAudit(db, { secret: undefined })).toMatchObject({ ok: true });
  await db.call.updateMany({ where: { runId: id }, data: { paid: null } });
  expect(await verifyAudit(db, { secret: undefined })).toMatchObject({ ok: false });
});
