import { expect, test } from '@jest/globals';
import { scriptedModel } from 'holdpoint/testing';
import { passagesOf } from '../../../agents/after-sales/policies/passages.ts';
import { openDesk } from './desk.ts';

const policies = [
  `# Returns
You can send goods back within 30 days. Return postage
is at your own expense.

Sale items cannot be returned.

# Delivery
Standard shipping takes 3 to 5 working days.
It costs $4.90, and is free over $50.
We deliver to Canada & Mexico.

Warranty

All appliances are guaranteed for two years.`,
  '换货：尺码不合适的，七天内可以免费换货。',
];

test.each([
  ['How long does delivery take?', 'Standard shipping takes 3 to 5 working days.'],
  ['how much is shiping', 'It costs $4.90, and is free over $50.'],
  ['Hi! I need a gift for my aunt. Do you ship to Canada?', 'We deliver to Canada & Mexico.'],
  ['warranty', 'All appliances are guaranteed for two years.'],
  ['Is there a warranty on my kettle?', 'All appliances are guaranteed for two years.'],
  ['保修多久？', 'All appliances are guaranteed for two years.'],
  ['Can I return sale items?', 'Sale items cannot be returned.'],
  ['Who pays for return shipping?', 'You can send goods back within 30 days. Return postage is at your own expense.'],
  ["What's your return policy?", 'You can send goods back within 30 days. Return postage is at your own expense.'],
  ['尺码不合适可以换货吗？', '换货：尺码不合适的，七天内可以免费换货。'],
  ['Do you ship to Brazil?', null],
  ['How much is shipping to Brazil?', null],
  ['Do you deliver on Sundays?', null],
  ['Do you offer gift wrapping?', null],
])('"%s" gets the passage %j, or else a person', async (question, passage) => {
  const { say, refunds } = await openDesk(undefined, { policies });
  const { reply, thread } = await say(question);
  expect([/“(.*)”/.exec(reply ?? '')?.[1] ?? null, thread.handoff?.reason]).toEqual([
    passage,
    passage ? undefined : 'NOT_IN_POLICIES',
  ]);
  expect(refunds()).toEqual([]);
});

test.each([
  ['When will my order arrive?', 'query_order'],
  ['Can I get a refund?', 'apply_refund'],
  ['Can I return order W1001?', 'apply_refund'],
  ['hello?', 'unknown'],
  ['how are you?', 'unknown'],
])('"%s" is still read as %s', async (message, intent) => {
  const { say } = await openDesk(undefined, { policies });
  expect((await say(message)).output.intents).toEqual([intent]);
});

test.each(['We do not ship overseas.', 'We only ship within Ireland.'])(
  'answers for any country with "%s"',
  async (abroad) => {
    const { say } = await openDesk(undefined, { policies: `Delivery is free.\n${abroad}` });
    expect((await say('do you deliver to new zealand')).reply).toContain(abroad);
  },
);

test("states the agent's own return window where the text has none", async () => {
  const { say } = await openDesk(undefined, { policies: 'Delivery is free.', returnDays: 14 });
  expect((await say('What is your return policy?')).reply).toMatch(/within 14 days of delivery/);
});

test.each([
  [1, /^Our policy says: “We are closed at weekends.”$/],
  [null, /passed this conversation to our staff/],
  [7, /passed this conversation to our staff/],
])('shows the passage at which a model points, here %s', async (passage, reply) => {
  const reading = {
    intents: ['shop_policy'],
    orderId: null,
    amount: null,
    currency: null,
    answer: null,
    inferred: false,
    language: 'en',
  };
  const model = scriptedModel([{ json: reading }, { json: { passage } }]);
  const { say } = await openDesk(undefined, { policies: 'We are closed at weekends.', model });
  expect((await say('Do you deliver on Sundays?')).reply).toMatch(reply);
});

test('keeps a list with its introduction, and an answer with its question', () => {
  const text = 'We do not take back:\r\n- underwear\r\n- gift cards\r\n\r\n## Is delivery free?\r\nYes, always.';
  expect(passagesOf(text).map((passage) => passage.text)).toEqual([
    'We do not take back: - underwear - gift cards',
    'Is delivery free? Yes, always.',
  ]);
});

test('how long a refund takes is not answered with how long goods can be returned', async () => {
  const [window, payout] = ['You can return items within 30 days.', 'Refunds are paid within 5 working days.'];
  const ask = async (policies: string[]) =>
    (await openDesk(undefined, { policies })).say('How long does a refund take?');
  expect((await ask([window, payout])).reply).toContain(payout);
  expect((await ask([window])).output.outcome).toBe('handed_off');
});
