import { expect, test } from '@jest/globals';
import { afterSales, httpShop } from 'holdpoint/agents';
import { anOrder, daysAgo } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

const HOUR_MS = 3_600_000;

test('pays what is left of an order once, and only after the approval', async () => {
  const { submit, paid } = await openDesk([anOrder({ refunded: 2500 })]);
  const run = await submit({ orderId: 'W1001', reason: 'Too small' });
  expect(run.approvals).toMatchObject([
    { tool: 'issue_refund', args: { orderId: 'W1001', amount: 7500, currency: 'USD', reason: 'Too small' } },
  ]);
  expect(paid()).toEqual([]);

  await run.approve();
  expect(run.output).toMatchObject({ outcome: 'refunded', payment: { id: 'refund-1', amount: 7500 } });
  expect(paid()).toEqual([7500]);
});

test.each(['ORD-2026-00123', 'gid://shopify/Order/1?x=#1', '../refunds', '订单 50%', 'x'.repeat(128)])(
  'refunds the order whose id is %s',
  async (id) => {
    const { submit, shop } = await openDesk([anOrder({ id })]);
    await (await submit({ orderId: id })).approve();
    expect(shop.ledger.refunds).toMatchObject([{ orderId: id, amount: 10_000 }]);
  },
);

test('keeps apart two orders whose ids differ only in case', async () => {
  const { submit, paid } = await openDesk([anOrder({ id: 'aB1' }), anOrder({ id: 'Ab1' })]);
  await (await submit({ orderId: 'aB1' })).approve();
  await (await submit({ orderId: 'Ab1' })).approve();
  expect(paid()).toEqual([10_000, 10_000]);
});

test('pays nothing when it is rejected', async () => {
  const { submit, paid } = await openDesk();
  const run = await (await submit({ orderId: 'W1001' })).reject();
  expect([run.status, run.output.outcome, paid()]).toEqual(['succeeded', 'rejected', []]);
});

test.each([
  ['pending', { status: 'pending' }],
  ['delivered just within the window', { deliveredAt: daysAgo(29.9) }],
] as const)('asks for approval of an order that is %s', async (_name, changes) => {
  const { submit } = await openDesk([anOrder(changes)]);
  expect((await submit({ orderId: 'W1001' })).waitingFor).toEqual(['approval']);
});

test.each([
  ['IN_TRANSIT', { status: 'shipped' }],
  ['TOO_LATE', { deliveredAt: daysAgo(30.1) }],
  ['UNDATED', { deliveredAt: null }],
  ['CANCELLED', { status: 'cancelled' }],
  ['NOT_PAID', { total: 0 }],
  ['FULLY_REFUNDED', { refunded: 10_000 }],
  ['TOO_MUCH', { refunded: 5001 }],
  ['NOT_FOUND', { customerId: 'someone-else' }],
] as const)('refuses as %s without troubling an approver', async (obstacle, changes) => {
  const { submit } = await openDesk([anOrder(changes)]);
  const run = await submit({ orderId: 'W1001', amount: 5000 });
  expect(run.output).toMatchObject({ outcome: 'refused', obstacle });
  expect(run.path).not.toContain('pay');
});

test.each([
  ['IN_TRANSIT', { status: 'shipped' }],
  ['TOO_MUCH', { refunded: 1 }],
  ['TOO_LATE', { status: 'delivered', deliveredAt: daysAgo(60) }],
  ['WRONG_CURRENCY', { currency: 'CNY' }],
  ['NOT_FOUND', { customerId: 'someone-else' }],
] as const)('refuses as %s when the order changed while the approval waited', async (obstacle, changes) => {
  const { submit, shop, paid } = await openDesk([anOrder({ status: 'pending' })]);
  const run = await submit({ orderId: 'W1001' });
  Object.assign(shop.orders.get('W1001')!, changes);
  expect((await run.approve()).output).toMatchObject({ outcome: 'refused', obstacle });
  expect(paid()).toEqual([]);
});

test('still pays when the window closed while the approval waited', async () => {
  const { submit, shop } = await openDesk([anOrder({ deliveredAt: daysAgo(29) })]);
  const run = await submit({ orderId: 'W1001' });
  shop.orders.get('W1001')!.deliveredAt = daysAgo(32);
  expect((await run.approve()).output.outcome).toBe('refunded');
});

test.each([
  { amount: -1 },
  { amount: 0 },
  { amount: 1.5 },
  { orderId: '' },
  { orderId: 'x'.repeat(129) },
  { outcome: 'refunded' },
])('does not accept the input %j', async (input) => {
  const { submit, refunds } = await openDesk();
  await expect(submit({ orderId: 'W1001', ...input })).rejects.toThrow(Object.keys(input)[0]);
  expect(refunds()).toEqual([]);
});

test('does not carry an amount over to the next refund on the same thread', async () => {
  const { submit, pending } = await openDesk();
  await (await submit({ orderId: 'W1001', amount: 1000 }, 'case')).approve();
  await submit({ orderId: 'W1001' }, 'case');
  expect(pending()).toMatchObject([{ amount: 9000 }]);
});

test('lets an approver lower the amount, but not raise it', async () => {
  const { submit, paid } = await openDesk();
  const run = await submit({ orderId: 'W1001', amount: 5000 });
  const args = run.approvals[0]?.args as object;
  await expect(run.approve({ args: { ...args, amount: 5001 } })).rejects.toThrow(/but not raise it/);
  await run.approve({ args: { ...args, amount: 4000 } });
  expect(run.output.payment).toMatchObject({ amount: 4000 });
  expect(paid()).toEqual([4000]);
});

test.each([
  [{ status: 201, body: { id: 'r1', status: 'pending' } }, 'refund_pending'],
  [{ status: 201, body: { id: 'r1', status: 'failed' } }, 'refused'],
  [{ status: 201, body: { id: 'r1', status: 'failed', partPaid: 1 } }, 'refund_failed'],
  [{ status: 400 }, 'refused'],
])("reports the shop's answer %j as %s", async (answer, outcome) => {
  const { submit, shop } = await openDesk();
  shop.hooks.before = ({ route }) => (route === 'POST /refunds' ? answer : undefined);
  expect((await (await submit({ orderId: 'W1001' })).approve()).output.outcome).toBe(outcome);
});

test('does not offer again a pending refund that the shop has not counted yet', async () => {
  const { submit, shop } = await openDesk();
  shop.hooks.before = ({ route }) =>
    route === 'POST /refunds' ? { status: 201, body: { id: 'r1', status: 'pending' } } : undefined;
  await (await submit({ orderId: 'W1001' })).approve();
  expect((await submit({ orderId: 'W1001' })).output).toMatchObject({ outcome: 'refused', obstacle: 'FULLY_REFUNDED' });
});

test('waits for a person, and claims nothing, when the outcome stays unknown', async () => {
  const { submit, shop } = await openDesk();
  shop.hooks.before = ({ route }) => (route === 'POST /refunds' ? { status: 503 } : undefined);
  const run = await (await submit({ orderId: 'W1001' })).approve();
  expect([run.waitingFor, run.output.outcome]).toEqual([['effect'], null]);
});

test('goes to staff, unpaid, when nobody decides in 72 hours', async () => {
  const { submit, kit, shop, paid } = await openDesk();
  const run = await submit({ orderId: 'W1001' });
  await kit.advance(71 * HOUR_MS);
  expect(run.status).toBe('waiting');

  await kit.advance(HOUR_MS);
  expect([run.status, run.output.outcome, paid()]).toEqual(['succeeded', 'handed_off', []]);
  expect(run.thread.handoff?.reason).toBe('APPROVAL_EXPIRED');
  expect(shop.ledger.tickets).toMatchObject([{ kind: 'handoff', customerId: 'ada', orderId: 'W1001' }]);
});

test('goes to staff when the order cannot be read', async () => {
  const { submit, shop } = await openDesk();
  await shop.stop();
  const run = await submit({ orderId: 'W1001' });
  expect(run.output.outcome).toBe('handed_off');
  expect(run.thread.handoff?.summary).toMatch(/W1001 was not paid.*did not answer/);
});

test("takes the user's own window and approval policy", async () => {
  const options = { returnDays: 60, approval: () => ({ expiresMs: HOUR_MS }) };
  const { submit, kit } = await openDesk([anOrder({ deliveredAt: daysAgo(45) })], options);
  const run = await submit({ orderId: 'W1001' });
  await kit.advance(HOUR_MS);
  expect(run.thread.handoff?.reason).toBe('APPROVAL_EXPIRED');
});

test('names an option that is wrong', () => {
  const shop = httpShop({ url: 'http://127.0.0.1' });
  expect(() => afterSales({ shop, returnDays: -1 })).toThrow(/returnDays/);
  expect(() => afterSales({ shop, retrunDays: 1 } as never)).toThrow(/retrunDays/);
});
