import { expect, test } from '@jest/globals';
import { formatMoney, toSmallestUnit } from '../../../agents/after-sales/money.ts';

test.each([
  ['USD', 1_000_000, '10,000.00'],
  ['JPY', 10_000, '10,000'],
  ['HUF', 1_000_000, '10,000.00'],
  ['IQD', 10_000_000, '10,000.000'],
])('counts %s in its smallest unit', (currency, amount, written) => {
  expect(toSmallestUnit(10_000, currency)).toBe(amount);
  expect(formatMoney({ amount, currency }).replace(/^\D+/, '')).toBe(written);
});

test.each([
  [12.345, 'USD'],
  [0.5, 'ISK'],
  [1e21, 'USD'],
  [100_000_000_000_000, 'USD'],
])('has no smallest units for %d %s', (written, currency) => {
  expect(toSmallestUnit(written, currency)).toBeNull();
});
