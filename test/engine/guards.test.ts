import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { afterPassing, afterReport, CLOSED, refusedUntil, stateOf } from '../../engine/guards/breaker.ts';
import { requestAdmission, UNUSED } from '../../engine/guards/rate-limit.ts';

test('a rate limit never admits more than its calls in any window, and admits everyone in the end', () => {
  const limits = fc.record({ calls: fc.integer({ min: 1, max: 20 }), perMs: fc.integer({ min: 10, max: 5000 }) });
  fc.assert(
    fc.property(limits, fc.array(fc.nat(10_000), { maxLength: 80 }), (limit, arrivals) => {
      const due = arrivals.map((at) => ({ at, hasWaited: false }));
      const admitted: number[] = [];
      let rate = UNUSED;
      for (let turns = 0; due.length > 0; turns++) {
        expect(turns).toBeLessThan(arrivals.length * 20);
        const { at, hasWaited } = due.sort((a, b) => a.at - b.at).shift()!;
        const turn = requestAdmission(rate, limit, hasWaited, at);
        rate = turn.rate;
        if (turn.until === undefined) admitted.push(at);
        else due.push({ at: turn.until, hasWaited: true });
      }
      const busiest = Math.max(
        0,
        ...admitted.map((from) => admitted.filter((at) => at >= from && at < from + limit.perMs).length),
      );
      expect(busiest).toBeLessThanOrEqual(limit.calls);
    }),
    { seed: 1 },
  );
});

const policy = { failures: 2, cooldownMs: 100 };
const failAt = (times: number[], rules: typeof policy & { windowMs?: number } = policy, from = CLOSED) =>
  times.reduce((breaker, at) => afterReport(breaker, rules, 'call', false, at), from);

test('a breaker counts failures in a row, or within its window', () => {
  expect(stateOf(failAt([0, 5000]), 5000)).toBe('open');
  expect(stateOf(failAt([2], policy, afterReport(failAt([0]), policy, 'call', true, 1)), 2)).toBe('closed');
  expect(stateOf(failAt([0, 5000], { ...policy, windowMs: 1000 }), 5000)).toBe('closed');
});

test('a half-open breaker lets one probe through, and another if that one never reports', () => {
  const probing = afterPassing(failAt([0, 0]), 'probe', 100, 50);
  expect(refusedUntil(probing, policy, 'other', 120)).toBe(150);
  expect(refusedUntil(probing, policy, 'other', 150)).toBeUndefined();
  expect(afterReport(probing, policy, 'straggler', true, 120)).toBe(probing);
  expect(stateOf(afterReport(probing, policy, 'probe', true, 120), 120)).toBe('closed');
  expect(stateOf(afterReport(probing, policy, 'probe', false, 120), 219)).toBe('open');
});
