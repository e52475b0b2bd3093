import { expect, test } from '@jest/globals';
import { batched, batchedBy } from '../../runtime/batch.ts';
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
