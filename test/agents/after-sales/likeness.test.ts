import { expect, test } from '@jest/globals';
import { ModelError, type ToolContext } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import { scriptedModel } from 'holdpoint/testing';
import { likenessTool } from '../../../agents/after-sales/reader/likeness-tool.ts';
import { likenessTo } from '../../../agents/after-sales/reader/likeness.ts';
import { anOrder, daysAgo } from '../../support/shop.ts';
import { openDesk } from './desk.ts';

/** Stands in for a model: texts are alike as far as they share words. test/recordings/ measures a real one. */
function embed(text: string): number[] {
  const vector = Array<number>(251).fill(0);
  for (const word of text.toLowerCase().match(/\p{L}+/gu) ?? [])
    vector[word.split('').reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % vector.length, 0)]! += 1;
  const length = Math.hypot(...vector) || 1;
  return vector.map((value) => value / length);
}

test('reads an indirect question about delivery, which the rules alone do not', async () => {
  const message = 'W1001 should have been here by now';
  expect((await (await openDesk()).say(message)).output.intents).toEqual(['unknown']);
  const { say } = await openDesk(undefined, { embed });
  expect((await say(message)).reply).toMatch(/^Order W1001 was delivered/);
});

test("reads by one example of the shop's own, and confirms the refund, with the sum that the rules read", async () => {
  const examples = { apply_refund: ['Geld zurück bitte'] };
  const { say, pending } = await openDesk(undefined, { embed, examples });
  expect((await say('Bitte $20 Geld zurück, W1001')).reply).toMatch(/^Shall I request a refund of \$20\.00/);
  expect(pending()).toEqual([]);
  await say('yes');
  expect(pending()).toMatchObject([{ orderId: 'W1001', amount: 2000 }]);
});

test('does not pass over a refund that the rules have noticed', async () => {
  const { say } = await openDesk(undefined, { embed });
  expect((await say('it should have been here by now hence refund')).output.intents).toEqual(['apply_refund']);
});

test('confirms a repair that rests on likeness', async () => {
  const options = { embed, examples: { report_defect: ['gone wonky'] } };
  const { say, shop } = await openDesk([anOrder({ deliveredAt: daysAgo(40) })], options);
  expect((await say('W1001 gone wonky')).reply).toMatch(/Shall I request a repair/);
  expect(shop.ledger.tickets).toEqual([]);
  await say('yes');
  expect(shop.ledger.tickets).toMatchObject([{ kind: 'repair' }]);
});

test('embeds the examples once, no id, and nothing for a plain request or an answer', async () => {
  const texts: string[] = [];
  const { say } = await openDesk(undefined, { embed: (text) => (texts.push(text), embed(text)) });
  await say('good morning to you');
  texts.length = 0;
  for (const message of ['I want a refund', 'the kettle', 'yes']) await say(message, 'second');
  await say('good evening W1001', 'third');
  expect(texts).toEqual(['good evening']);
});

test('reads by likeness when the chat model is down, and by rules when the embedding model is', async () => {
  let isDown = true;
  const model = scriptedModel(() => new ModelError('MODEL_FAILED', 'Down'));
  const flaky = (text: string) => {
    if (isDown && text === 'price list') throw new Error('Down');
    return embed(text);
  };
  const { say } = await openDesk(undefined, { model, embed: flaky });
  expect((await say('W1001 should have been here by now')).output.intents).toEqual(['unknown']);
  isDown = false;
  expect((await say('W1001 should have been here by now')).output.intents).toEqual(['query_order']);
});

test('gets past a server that takes only small batches', async () => {
  const ctx = {
    signal: new AbortController().signal,
    embed: async (texts: string[]) =>
      texts.length > 10 ? [] : texts.map((text) => ({ model: 'm', vector: embed(text) })),
  };
  expect(await likenessTool({}).definition.run({ text: 'is my parcel lost' }, ctx as ToolContext)).toBe('query_order');
});

test('decides the same for a model that puts all texts close together', () => {
  const texts = { query_order: 'where is it', exchange: 'swap it', unknown: 'what is it' } as const;
  const crowded = (text: string) => embed(text).map((value) => 1 + value / 100);
  const classify = likenessTo(
    (['query_order', 'exchange', 'unknown'] as const).map((intent) => ({
      intent,
      vector: crowded(texts[intent]),
      isOwn: false,
    })),
  );
  expect(['where now', 'swap them', 'what'].map((text) => classify(crowded(text)))).toEqual(Object.keys(texts));
});

test('refuses examples of an intent that does not exist', () => {
  const shop = httpShop({ url: 'http://127.0.0.1:1' });
  expect(() => afterSales({ shop, examples: { refund: ['x'] } as object })).toThrow(/"refund"/);
});
