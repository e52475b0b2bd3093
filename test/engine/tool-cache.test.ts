import { expect, test } from '@jest/globals';
import { testKit } from 'holdpoint/testing';
import { agentOf, aTool, codeOf, down, refuse } from './one-node.ts';

function kitWith(options: Parameters<typeof aTool>[1]) {
  const quote = aTool('quote', options);
  const agent = agentOf((ctx) => ctx.call(quote, { amount: 1 }).catch(codeOf), { tools: [quote] });
  return { kit: testKit(agent), sent: quote.sent };
}

test('a repeat of the same arguments is answered from the cache until the lifetime ends', async () => {
  const quote = aTool('quote', { cache: { ttlMs: 30_000 } });
  const both = agentOf(async (ctx) => [await ctx.call(quote, { amount: 1 }), await ctx.call(quote, { amount: 2 })], {
    tools: [quote],
  });
  const kit = testKit(both);
  await kit.run({ userId: 'ann' });
  await kit.advance(20_000);
  const second = await kit.run({ userId: 'ann' });
  expect([second.output.result, second.cache.hits, second.calls.length]).toEqual([[1, 2], 2, 2]);
  expect(quote.amounts()).toEqual([1, 2]);

  await kit.advance(10_001);
  expect((await kit.run({ userId: 'ann' })).cache.hits).toBe(0);
  expect(quote.amounts()).toEqual([1, 2, 1, 2]);
});

test.each([
  ['two users', false, { userId: 'ann' }, { userId: 'bob' }, 2],
  ['two threads with no user', false, { threadKey: 'a' }, { threadKey: 'b' }, 2],
  ['one thread with no user', false, { threadKey: 'a' }, { threadKey: 'a' }, 1],
  ['two users', true, { userId: 'ann' }, { userId: 'bob' }, 1],
  ['a user and nobody', true, { userId: 'ann' }, {}, 1],
])('between %s, with shared %s, the tool is asked as often as their privacy needs', async (_, shared, a, b, times) => {
  const { kit, sent } = kitWith({ cache: { ttlMs: 30_000, shared } });
  await kit.run(a);
  await kit.run(b);
  expect(sent).toHaveBeenCalledTimes(times);
});

test.each([
  ['a refusal', { run: refuse }],
  ['a fixed answer', { run: down, retry: { attempts: 1 }, fallback: () => 0 }],
])('%s is not cached', async (_, options) => {
  const { kit, sent } = kitWith({ ...options, cache: { ttlMs: 30_000 } });
  await kit.run({ userId: 'ann' });
  await kit.run({ userId: 'ann' });
  expect(sent).toHaveBeenCalledTimes(2);
});

test('a node that starts again gets its hit, though the entry has expired', async () => {
  let price = 0;
  const quote = aTool('quote', { cache: { ttlMs: 1000 }, run: () => ++price });
  const agent = agentOf(
    async (ctx) => {
      const prices = [await ctx.call(quote, { amount: 1 }), await ctx.call(quote, { amount: 1 })];
      await ctx.sleep(5000);
      return prices;
    },
    { tools: [quote] },
  );
  const kit = testKit(agent);
  const run = await kit.run();
  await kit.advance(5001);
  expect([run.output.result, price]).toEqual([[1, 1], 1]);
});

test.each([
  [{ effect: 'idempotent' as const }, 'skip its effect'],
  [{ approval: true }, 'skip its approval'],
  [{ approval: () => false }, 'skip its approval'],
  [{ check: () => {} }, 'skip its check'],
  [{ cache: { ttlMs: 0 } }, 'cache.ttlMs'],
])('a cache is refused with %o', (options, why) => {
  expect(() => aTool('quote', { cache: { ttlMs: 1000 }, ...options })).toThrow(why);
});
