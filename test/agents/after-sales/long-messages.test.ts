import { expect, test } from '@jest/globals';
import { scriptedModel } from 'holdpoint/testing';
import { openDesk } from './desk.ts';

const refundIn = (length: number) => '. Please refund order W1001.'.padStart(length, 'word. ');

test('reads a message of 10,000 characters to its end', async () => {
  const { say, pending } = await openDesk();
  await say(refundIn(10_000));
  expect(pending()).toMatchObject([{ orderId: 'W1001' }]);
});

test.each([
  ['English', refundIn(10_001), 'at most 10,000 characters'],
  ['Chinese', '订单W1001退款。'.repeat(100_000), '10000 字以内'],
])('asks in %s for a shorter message, and acts on none of it', async (_language, message, reply) => {
  const model = scriptedModel([]);
  const { say, pending } = await openDesk(undefined, { model });
  const run = await say(message);
  expect(run.reply).toContain(reply);
  expect(run.output).toMatchObject({ outcome: 'clarifying', intents: ['unknown'] });
  expect([pending(), model.requests]).toEqual([[], []]);
});

test('puts an open question again after a message that is too long', async () => {
  const { say, pending } = await openDesk(undefined, { alwaysConfirm: true });
  const { reply: question } = await say('Please refund order W1001.');
  expect((await say('yes '.repeat(3000))).reply).toContain(`characters. ${question}`);
  expect(pending()).toEqual([]);
  await say('yes');
  expect(pending()).toMatchObject([{ orderId: 'W1001' }]);
});
