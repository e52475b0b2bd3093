import { expect, test } from '@jest/globals';
import { defineAgent, defineTool, toolLoop, z } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import type { ModelCachePolicy } from '../../../sdk/cache.ts';
import { embedByTopic } from '../../support/embedding-server.ts';
import { oneNodeAgent } from '../../support/one-node-agent.ts';

const ttlMs = 60_000;

function desk(cache: Partial<ModelCachePolicy>, script: Parameters<typeof scriptedModel>[0] = () => 'An answer.') {
  let payments = 0;
  const pay = defineTool({
    name: 'pay',
    description: '',
    input: z.object({}),
    effect: 'idempotent',
    run: () => ++payments,
  });
  const graph = toolLoop({ tools: [pay], cache: { ttlMs, ...cache } });
  const kit = testKit(defineAgent({ name: 'desk', graph }), { model: scriptedModel(script), embed: embedByTopic });
  const hits = async (message: string, userId = 'ann') => (await kit.run({ message, userId })).cache.hits;
  return { kit, hits, payments: () => payments };
}

test("an exact cache answers one user's same request, until its lifetime ends", async () => {
  const { kit, hits } = desk({});
  await hits('Where is my order?');
  expect([await hits('Where is my order?'), await hits('My order?'), await hits('Where is my order?', 'bob')]).toEqual([
    1, 0, 0,
  ]);
  await kit.advance(ttlMs + 1);
  expect(await hits('Where is my order?')).toBe(0);
});

test.each([
  ['Where is order 10086?', 'What became of my order, 10086', 1],
  ['订单10086在哪里', '请查一下订单１００８６', 1],
  ['Where is order 10086?', 'Where is order 10087?', 0],
  ['订单10086在哪里', '订单10087在哪里', 0],
  ['Where is order A-12?', 'Where is order B-12?', 0],
  ['Where is the order of ann@example.com?', 'Where is the order of bob@example.com?', 0],
  ['Refund $20', 'Refund ¥20', 0],
  ['Refund 100 usd in cny', 'Refund 100 eur in cny', 0],
  ['Refund 100 in usd/cny', 'Refund 100 in eur/cny', 0],
  ['Refund 100 francs.', 'Refund 100 rupees.', 0],
  ['Refund 100 canadian dollars', 'Refund 100 australian dollars', 0],
  ['Refund 100 euros', 'Please refund 100 euros.', 1],
  ['订单退100英镑', '订单退100卢布', 0],
  ['订单退100加元', '订单退100澳元', 0],
  ['Where is the eleventh order?', 'Where is the twelfth order?', 0],
  ['Where is the twentieth order?', 'Where is the thirteenth order?', 0],
  ['Refund 20', 'Refund -20', 0],
  ['Refund 1.50', 'Refund 150', 0],
  ['Refund two of them', 'Refund three of them', 0],
  ['订单退五十元', '订单退六十元', 0],
  ['Move order 1 to order 2', 'Move order 2 to order 1', 0],
  ['Where is my order?', 'How is my cat?', 0],
])('after "%s", a semantic cache has for "%s" %d hits', async (first, second, expected) => {
  const { hits } = desk({ semantic: true });
  await hits(first);
  expect(await hits(second)).toBe(expected);
});

test.each([false, true])('a semantic entry reaches another user only if shared: %s', async (shared) => {
  const { hits } = desk({ semantic: true, shared });
  await hits('Where is my order?');
  expect(await hits('And my order?', 'bob')).toBe(Number(shared));
});

test('an answer that calls a tool is never kept', async () => {
  const { hits, payments } = desk({ semantic: true }, ({ messages }) =>
    messages.at(-1)?.role === 'user' ? { calls: [{ name: 'pay', args: {} }] } : 'Paid.',
  );
  expect([await hits('Refund me.'), await hits('Refund me.'), payments()]).toEqual([0, 0, 2]);
});

test('a structured answer is given again only for the same words', async () => {
  const agent = oneNodeAgent('reader', (ctx, content) =>
    ctx.model({
      messages: [{ role: 'user', content: content as string }],
      schema: z.object({ wantsRefund: z.boolean() }),
      cache: { ttlMs, semantic: true },
    }),
  );
  const kit = testKit(agent, { model: scriptedModel(() => ({ json: { wantsRefund: true } })), embed: embedByTopic });
  const read = (given: string) => kit.run({ userId: 'ann', input: { given } });
  await read('Refund me.');
  const [same, other] = [await read('Refund me.'), await read('Do not refund me.')];
  expect([same.output.result, same.cache.hits, other.cache.hits]).toEqual([{ wantsRefund: true }, 1, 0]);
});

test('a similarity above 1 is refused', () => {
  expect(() => desk({ semantic: { similarity: 95 } })).toThrow('cache.semantic');
});
