import { expect, test } from '@jest/globals';
import { anOrder } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

const orders = () => [
  anOrder({ number: '#1001', items: [{ name: 'Wool Socks - Grey', price: 10_000 }] }),
  anOrder({ id: 'b', number: 'ORD-2026-00123', items: [{ name: 'Oak Desk, large', price: 10_000 }] }),
];

test.each([
  [['Refund order 123']],
  [['Refund the desk']],
  [['I want a refund', 'the desk']],
  [['I want a refund', 'The second one.']],
  [['I want a refund', '2nd']],
  [['我要退款', '第二个']],
])('%j is a guess at one order, which the customer confirms', async (messages) => {
  const { say, pending } = await openDesk(orders());
  let reply;
  for (const message of messages) ({ reply } = await say(message));
  expect([reply, pending()]).toEqual([expect.stringMatching(/^[^#]*ORD-2026-00123[^#]*$/), []]);
  await say('Yes');
  if (pending().length === 0) await say('Yes');
  expect(pending()).toMatchObject([{ orderId: 'b' }]);
});

test.each(['№1001', 'n° 1001', 'Nr.1001'])('order %s is order #1001', async (typed) => {
  const { say, pending } = await openDesk(orders());
  await say(`Refund order ${typed}`);
  expect(pending()).toMatchObject([{ orderId: 'W1001' }]);
});

test.each([
  ['S$50', 'SGD', 5000],
  ['50 TL', 'TRY', 5000],
  ['50 руб', 'RUB', 5000],
  ['5.000đ', 'VND', 5000],
])('the everyday spelling %s is a sum in %s', async (typed, currency, amount) => {
  const { say, pending } = await openDesk([anOrder({ currency })]);
  await say(`Refund ${typed} of order W1001`);
  expect(pending()).toMatchObject([{ amount, currency }]);
});
