import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readNumber, readSum, writeSum } from '../../../dashboard/forms/typed-numbers.ts';

test.each([
  ['25', 2500],
  ['25。5', 2550],
  ['２５．５', 2550],
  ['２５', 2500],
  ['1,50', 150],
  ['1，5', 150],
  ['٢٥٫٥', 2550],
  ['۱٬۲۰۰', 120_000],
  ['२५', 2500],
  ['𝟸𝟻', 2500],
  [' +25. ', 2500],
  ['\u200f25\u3000', 2500],
  ['.5', 50],
  ['19.99', 1999],
  ['25.5000', 2550],
  ['1,200', 120_000],
  ['1,200.50', 120_050],
  ['1.200,50', 120_050],
  ['1\u202f200,5', 120_050],
  ['1’200.50', 120_050],
  ['1,23,456.00', 12_345_600],
  ['1.234.567', 123_456_700],
])('reads %j as %i cents', (text, value) => {
  expect(readSum(text, 2)).toEqual({ value });
});

test.each([
  ...[
    '',
    ' ',
    '.',
    'ten',
    '25 5',
    '1,2,3',
    '1,23,45',
    '1.2.3',
    '1,200.000,5',
    '1,200 000',
    '25²',
    '2½',
    '①',
    '1e3',
    '0x10',
  ]
    .concat('$25', '25k', '(25)', '25-', '2\u202e5', '二十五', '0,200,000')
    .map((text) => [text, 2, 'unreadable'] as const),
  ['-25', 2, 'negative'],
  ['−25', 2, 'negative'],
  ['1.200', 2, 'ambiguous'],
  ['1.000', 0, 'ambiguous'],
  ['1,250', 3, 'ambiguous'],
  ['0.125', 2, 'decimals'],
  ['1234,567', 2, 'decimals'],
  ['25.5', 0, 'decimals'],
  ['90071992547409.93', 2, 'tooLong'],
] as const)('does not guess at %j with %i decimals: %s', (text, decimals, fault) => {
  expect(readSum(text, decimals)).toEqual({ fault });
});

test('reads back any sum that it shows', () => {
  const property = fc.property(fc.maxSafeNat(), fc.constantFrom(0, 2, 3, 4), (value, decimals) => {
    expect(readSum(writeSum(value, decimals), decimals)).toEqual({ value });
  });
  fc.assert(property, { seed: 1, numRuns: 2000, examples: [[1250, 3]] });
});

test.each([
  ['－２。５', { value: -2.5 }],
  ['1.250', { value: 1.25 }],
  ['1,234,567', { value: 1_234_567 }],
  ['1e+21', { value: 1e21 }],
  ['1,250', { fault: 'ambiguous' }],
  ['12abc', { fault: 'unreadable' }],
  ['1830000000000000123', { fault: 'tooLong' }],
  ['1e999', { fault: 'tooLong' }],
])('reads the plain number %j as %j', (text, reading) => {
  expect(readNumber(text)).toEqual(reading);
});
