import { expect, test } from '@jest/globals';
import { afterSales, type AfterSalesOptions, httpShop } from 'holdpoint/agents';
import { chinese } from '../../../agents/after-sales/replies/chinese.ts';
import { anOrder } from '../../support/shop.ts';
import { lastMessage, openDesk } from './desk.ts';

const start = (replies: object) =>
  afterSales({ shop: httpShop({ url: 'http://127.0.0.1:1' }), replies: replies as AfterSalesOptions['replies'] });

test("says the shop's own sentences, in the conversation and when the refund is paid", async () => {
  const en = { refundRequested: "We're on it: {{sum}} for {{ order }}.", refundPaid: '{{sum}} is on its way!' };
  const { say, refunds } = await openDesk([anOrder()], { replies: { en } });
  const run = await say('Refund $20 of order W1001');
  expect(run.reply).toBe("We're on it: $20.00 for W1001.");
  await refunds()[0]?.approve();
  expect(lastMessage(run)).toBe('$20.00 is on its way!');
  expect((await say('Where is order W1001?')).reply).toMatch(/^Order W1001 was delivered on/);
});

test("puts the shop's own reason into a refusal", async () => {
  const { say } = await openDesk([anOrder()], { returnDays: 2, replies: { en: { TOO_LATE: '{{days}} days are up' } } });
  expect((await say('Refund order W1001')).reply).toBe("I can't refund order W1001, because 2 days are up.");
});

test.each([
  [{ en: { askWsh: 'Hi' } }, /no such sentence. Did you mean "askWish"\?\s+→ at replies.en.askWsh/],
  [{ en: { refundPaid: 'Paid {{amount}}' } }, /cannot use {{amount}}. It is given {{sum}}, {{order}}/],
  [{ en: { refundPaid: 'Paid {sum}' } }, /double braces/],
  [{ en: { confirmRefund: 'Refund {{order}}?' } }, /must show {{sum}}/],
  [{ German: { askWish: 'Hallo' } }, /Expected a language tag/],
  [{ en: { askWish: ' ' } }, /replies.en.askWish/],
])('refuses to start with the replies %j', (replies, message) => {
  expect(() => start(replies)).toThrow(message);
});

test('has Chinese sentences that pass the checks made of a shop’s', () => {
  expect(() => start({ zh: chinese })).not.toThrow();
});
