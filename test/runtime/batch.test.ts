import { setImmediate as restOfThisTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { batched, batchedBy } from '../../runtime/db/batch.ts';
import { latch } from '../support/small-agents.ts';

test('looks each key up once for calls that come together', async () => {
  const asked: string[][] = [];
  const find = batchedBy('id', async (ids) => (asked.push(ids), [{ id: 'b' }, { id: 'a' }]));
  expect(await Promise.all(['a', 'c', 'b', 'a'].map(find))).toEqual([{ id: 'a' }, undefined, { id: 'b' }, { id: 'a' }]);
  expect(asked).toEqual([['a', 'c', 'b']]);
});

test('fails only the item that is at fault', async () => {
  const check = batched(async (items: number[]) => (items.includes(2) ? Promise.reject(new Error('two')) : items));
  const results = await Promise.allSettled([1, 2, 3].map(check));
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
});

test('starts a second flush for a crowd that waits behind the first, and no third', async () => {
  const sizes: number[] = [];
  const hang = latch();
  const echo = batched(async (items: number[]) => (sizes.push(items.length), await hang.passed, items));
  const sent: Promise<number>[] = [];
  async function send(count: number) {
    for (let n = 0; n < count; n++) sent.push(echo(sent.length));
    await restOfThisTurn();
    return sizes;
  }
  expect(await send(1)).toEqual([1]);
  expect(await send(7)).toEqual([1]);
  expect(await send(1)).toEqual([1, 8]);
  expect(await send(20)).toEqual([1, 8]);
  hang.open();
  expect(await Promise.all(sent)).toEqual([...sent.keys()]);
  expect(sizes).toEqual([1, 8, 20]);
});

test('goes on past a flush that hangs', async () => {
  const [reached, hang] = [latch(), latch()];
  const echo = batched(async (items: string[]) => {
    reached.open();
    if (items.includes('stuck')) await hang.passed;
    return items;
  });
  const stuck = echo('stuck');
  await reached.passed;
  expect(await echo('next')).toBe('next');
  hang.open();
  expect(await stuck).toBe('stuck');
});
