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

const de = {
  askWish: 'Wie kann ich helfen?',
  confirmRefund: 'Soll ich {{sum}} für {{order}} erstatten?',
  refundPaid: 'Wir haben {{sum}} erstattet.',
  yes: 'ja, ja bitte',
};

test('answers in a language that the shop has added, with sums as it writes them, and takes its yes', async () => {
  const orders = [anOrder({ currency: 'EUR', total: 120_000 })];
  const { kit, say, refunds } = await openDesk(orders, { replies: { de }, alwaysConfirm: true });
  const input = { messages: [{ role: 'user', content: 'Refund order W1001' }], locale: 'de-DE' };
  const asked = await kit.run({ userId: 'ada', threadKey: 'chat', input });
  expect(asked.reply).toBe('Soll ich 1.200,00\u00A0€ für W1001 erstatten?');
  const run = await say('Ja, bitte!');
  expect(run.reply).toMatch(/^I have requested a refund of 1\.200,00/);
  await refunds()[0]?.approve({ by: 'Lena' });
  await refunds()[0]?.approve({ by: 'Omar' });
  expect(lastMessage(run)).toBe('Wir haben 1.200,00\u00A0€ erstattet.');
});

test.each([
  ['Guten Tag, ich habe eine Frage', /^Wie kann/],
  ['Good morning, I have a question', /^I can check/],
  ['refund order', /^What is the order/],
  ['你好，我有个问题', /^我可以/],
])('tells the language of "%s" with no model', async (message, reply) => {
  const { say } = await openDesk([], { replies: { de } });
  expect((await say(message)).reply).toMatch(reply);
});
