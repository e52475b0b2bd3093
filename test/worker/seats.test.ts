import { afterEach, expect, jest, test } from '@jest/globals';
import { Seats, type Share } from '../../worker/step/seats.ts';
import { latch } from '../support/small-agents.ts';

afterEach(() => void jest.useRealTimers());

const newShare = (): Share => ({ seated: 0, wanted: 0, fill() {} });

function filled(count: number) {
  const [seats, flooded, other] = [new Seats(count), newShare(), newShare()];
  seats.want(flooded, 100);
  return { seats, flooded, other };
}

test('a seat goes on with its own queue until one that has fewer wants it', () => {
  const { seats, flooded, other } = filled(4);
  expect(seats.mayKeep(flooded, 1000)).toBe(true);
  seats.want(other, 100);
  while (!seats.mayKeep(flooded, 1000)) seats.leave(flooded);
  expect([flooded.seated, other.seated]).toEqual([2, 2]);
});

test('two queues take turns on one seat, and a turn may be many quick steps', () => {
  const { seats, flooded, other } = filled(1);
  seats.want(other, 100);
  for (const [holder, next] of [
    [flooded, other],
    [other, flooded],
    [flooded, other],
  ] as const) {
    expect([seats.mayKeep(holder, 1), seats.mayKeep(holder, 1000)]).toEqual([true, false]);
    seats.leave(holder);
    expect([holder.seated, next.seated]).toEqual([0, 1]);
  }
});

test.each([
  [10, 2],
  [1, 0],
])('while all of %i seats stand still, another queue is lent %i', (count, lent) => {
  jest.useFakeTimers();
  const { seats, flooded, other } = filled(count);
  seats.want(other, 100);
  jest.advanceTimersByTime(999);
  expect(other.seated).toBe(0);
  jest.advanceTimersByTime(60_000);
  expect([flooded.seated, other.seated]).toEqual([count, lent]);
});

test('work that must be alone waits for the other seats to empty, and none is filled until it is done', async () => {
  const { seats, flooded } = filled(3);
  const gates = [latch(), latch()];
  const begun: number[] = [];
  const [first, second] = gates.map((gate, n) => seats.alone(() => (begun.push(n), gate.passed)));
  await Promise.resolve();
  expect([begun, seats.mayKeep(flooded, 1000)]).toEqual([[], false]);

  seats.leave(flooded);
  gates[0]!.open();
  await first;
  expect([begun, flooded.seated]).toEqual([[0], 2]);

  seats.leave(flooded);
  gates[1]!.open();
  await second;
  expect([begun, flooded.seated]).toEqual([[0, 1], 3]);
});
