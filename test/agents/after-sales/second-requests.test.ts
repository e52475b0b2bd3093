// What a customer says next about a refund never pays, withdraws or drops something that they did not mean.
import { describe, expect, test } from '@jest/globals';
import { anOrder } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

const allowance = { each: { USD: 2000 }, total: { USD: 50_000 } };
const twoOrders = () => [anOrder(), anOrder({ id: 'b', number: 'ORD-2026-00123' })];

describe('a further refund of an order', () => {
  test.each([false, true])('is paid only after a yes, however often it is asked for (pending: %s)', async (isSlow) => {
    const { say, shop, paid } = await openDesk([anOrder()], { allowance });
    shop.settings.slowRefunds = isSlow;
    await say('Refund $5 of order W1001');
    expect((await say('Refund $5 of order W1001')).reply).toMatch(/\$5\.00.* a further refund of \$5\.00/);
    await say('Please refund order W1001');
    expect(paid()).toEqual([500]);
    await say('Yes');
    expect(paid()).toEqual([500, 500]);
  });

  test.each([
    ['the same sum', '$60', '$60', {}, 'clarifying'],
    ['another sum that no person would see', '$5', '$7', { allowance }, 'clarifying'],
    ['another sum that goes to an approver', '$5', '$7', {}, 'refund_requested'],
  ])('of %s (%s, then %s)', async (_name, first, second, options, outcome) => {
    const { say, refunds, pending } = await openDesk([anOrder()], options);
    await say(`Refund ${first} of order W1001`);
    if (pending().length > 0) await refunds()[0]!.approve();
    expect((await say(`Refund ${second} of order W1001`, 'another chat')).output.outcome).toBe(outcome);
  });

  test('is listed beside the first', async () => {
    const { say, submit } = await openDesk([anOrder()], { allowance });
    for (const amount of [500, 700]) await submit({ orderId: 'W1001', amount });
    expect((await say('Where is my refund?')).reply).toMatch(/refunded \$7\.00.*refunded \$5\.00/);
  });
});

test('another sum for an open request gets an offer to put it in its place', async () => {
  const { say, pending } = await openDesk();
  await say('Refund order W1001');
  expect((await say('Refund $100 of order W1001')).reply).toMatch(/is open/);
  expect((await say('Please refund only $20 of order W1001')).reply).toMatch(/is for \$100\.00.*Shall I withdraw/);
  expect(pending()).toMatchObject([{ amount: 10_000 }]);
  expect((await say('Yes')).reply).toMatch(/withdrawn.*Shall I request a refund of \$20\.00/);
  await say('Yes');
  expect(pending()).toMatchObject([{ amount: 2000 }]);
});

describe('a withdrawal', () => {
  test('of an order that is loosely spelled never means another', async () => {
    const { say, pending } = await openDesk(twoOrders());
    await say('Refund order W1001');
    for (const wish of ['Cancel the refund of', 'Where is my refund for']) {
      const { reply } = await say(`${wish} order ORD202600123`);
      expect(reply).toBe('I have no refund request from you for order ORD-2026-00123.');
    }
    await say('Refund order ORD-2026-00123');
    expect((await say('Cancel the refund of order ORD202600123', 'other')).reply).toMatch(/withdraw.*ORD-2026-00123/);
    await say('Yes', 'other');
    expect(pending()).toMatchObject([{ orderId: 'W1001' }]);
  });

  test('that names none of two open refunds is confirmed, and the customer hears of the other', async () => {
    const { say, pending } = await openDesk(twoOrders());
    for (const order of ['W1001', 'ORD-2026-00123']) await say(`Refund order ${order}`);
    expect((await say('Cancel my refund')).reply).toMatch(/^Shall I withdraw.*ORD-2026-00123/);
    expect((await say('Yes')).reply).toMatch(/ORD-2026-00123 is withdrawn.*W1001 is open/);
    expect(pending()).toMatchObject([{ orderId: 'W1001' }]);
  });
});

test.each([
  [['Refund €20 of order W1001', 'I want a refund'], 'USD'],
  [['Refund $10 and $10 of order W1001'], 'USD'],
  [['Refund $10 x2 of order W1001'], 'USD'],
  [['Refund order W1001 as store credit'], 'USD'],
  [['Refund order W1001 to another card'], 'USD'],
  [['Refund -元 10.00 of order W1001'], 'CNY'],
  [['Refund € 10,00- of order W1001'], 'EUR'],
  [['Refund ($10.00) of order W1001'], 'USD'],
])('%j opens nothing without a question', async (messages, currency) => {
  const { say, refunds } = await openDesk([anOrder({ currency })]);
  for (const message of messages) expect((await say(message)).output.outcome).toBe('clarifying');
  expect(refunds()).toEqual([]);
});

test('a wish for two orders is told that they go one at a time', async () => {
  const { say } = await openDesk(twoOrders());
  expect((await say('Refund orders W1001 and ORD-2026-00123')).reply).toMatch(/one order at a time.*W1001/);
});

test.each([{ status: 'cancelled' }, { status: 'shipped' }, { deliveredAt: null }] as const)(
  'a refusal that staff could lift (%j) says how to reach them',
  async (changes) => {
    const { say } = await openDesk([anOrder(changes)]);
    expect((await say('Refund order W1001')).reply).toMatch(/^I can't refund.*ask me for a person/);
  },
);

const furniture = () => [
  anOrder({ number: '#1001', items: [{ name: 'Wool Socks - Grey', price: 10_000 }] }),
  anOrder({ id: 'b', number: 'ORD-2026-00123', items: [{ name: 'Oak Desk', price: 10_000 }] }),
];

test.each(['the Oak Desk', 'the desk', 'the table', 'order ABC'])(
  'withdrawing the refund of %s takes no other refund back unasked',
  async (what) => {
    const { say, pending } = await openDesk(furniture());
    await say('Refund order #1001');
    for (const thread of ['chat', 'another chat'])
      expect((await say(`Cancel the refund of ${what}`, thread)).output.outcome).toBe('clarifying');
    expect(pending()).toHaveLength(1);
  },
);

test.each([
  [['Actually just $20']],
  [['make it 20']],
  [['Refund only half', '$20']],
  [['Refund only €20', 'Sorry, $20 is enough']],
])('%j after a request for the whole leads to a request for that sum', async (messages) => {
  const { say, pending } = await openDesk();
  await say('Refund order W1001');
  for (const message of messages) expect((await say(message)).reply).toMatch(/is for \$100\.00/);
  await say('Yes');
  await say('Yes');
  expect(pending()).toMatchObject([{ amount: 2000 }]);
});

test.each([
  [['Refund half of order W1001', 'I want a refund']],
  [['Refund €20 of order W1001', 'I want a refund', 'I want a refund']],
  [['Refund €20 of order W1001', 'Where is my order?', 'Refund please']],
  [['Refund order W1001 minus shipping']],
  [['Refund order W1001 without the delivery']],
])('%j opens the whole order only after a yes', async (messages) => {
  const { say, pending } = await openDesk();
  for (const message of messages) await say(message);
  expect(pending()).toEqual([]);
  await say('Yea');
  expect(pending()).toMatchObject([{ amount: 10_000 }]);
});

test('"ok, thanks" on hearing of the first refund does not ask for a second', async () => {
  const { say, paid } = await openDesk([anOrder()], { allowance });
  for (const message of ['Refund $5 of order W1001', 'Refund $5 of order W1001', 'ok thanks']) await say(message);
  expect(paid()).toEqual([500]);
  await say('Yes, thanks');
  expect(paid()).toEqual([500, 500]);
});

test('no allowance pays a request that was made before the last refund of its order was known', async () => {
  const { say, submit, refunds, paid } = await openDesk([anOrder()], { allowance });
  await say('Refund $5 of order W1001');
  expect(refunds()[0]!.thread.state).toMatchObject({ knownRefunded: 0 });
  const twin = await submit({ orderId: 'W1001', amount: 500, knownRefunded: 0 });
  expect([paid(), twin.waitingFor]).toEqual([[500], ['approval']]);
});
