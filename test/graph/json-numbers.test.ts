import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { InexactNumberError, parseExactJson, parseJsonKeepingDigits } from '../../graph/json-numbers.ts';

test.each([
  '1830000000000000123',
  '-1830000000000000123',
  '9007199254740993',
  '1830000000000000123.0',
  '1.830000000000000123e18',
  '18300000000000001230E-1',
  '12345678901234567.89',
  '0.99999999999999999999',
  // Held exactly, and written out again as 1152921504606847000.
  '1152921504606846976',
  '1e400',
  '1e-400',
])('refuses %s, or keeps it as text', (number) => {
  const json = `{"quoted \\"":"\\\\","ids":[1,${number}]}`;
  expect(() => parseExactJson(json)).toThrow(InexactNumberError);
  expect(() => parseExactJson(json)).toThrow(/at ids\.1 .*send it as text/);
  expect(parseJsonKeepingDigits(json)).toEqual({ 'quoted "': '\\', ids: [1, number] });
});

test.each([
  '1e21',
  '1000000000000000000000',
  '0.1',
  '0.10000000000000001',
  '3.14159265358979323846',
  '1.5e300',
  '5e-324',
  '9007199254740992',
  '100.000000000000000000',
  '-0.0e999',
  '"1830000000000000123"',
  '{"1830000000000000123":"a \\" 1830000000000000123"}',
])('takes %s as JSON.parse does', (json) => {
  expect([parseExactJson(json), parseJsonKeepingDigits(json)]).toEqual([JSON.parse(json), JSON.parse(json)]);
});

test('takes whatever JavaScript itself wrote', () => {
  const values = fc.oneof(fc.jsonValue(), fc.double());
  const property = fc.property(values, (value) => {
    const json = JSON.stringify(value);
    expect(parseExactJson(json)).toEqual(JSON.parse(json));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('never changes the digits of an integer', () => {
  const property = fc.property(fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n }), (integer) => {
    expect(String(parseJsonKeepingDigits(String(integer)))).toBe(String(integer));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each(['{1830000000000000123:1}', '[01830000000000000123]', ''])('does not make JSON of %j', (text) => {
  expect(() => parseJsonKeepingDigits(text)).toThrow(/JSON/);
});

test('reads megabytes of zeros or escapes, and does not quote them in its message', () => {
  expect(() => parseExactJson(`1.${'0'.repeat(4e6)}1`)).toThrow(/^.{1,200}$/);
  expect(parseExactJson(`["${'\\"'.repeat(2e6)}",1e300]`)).toHaveLength(2);
});

test('refuses such a number at any depth', () => {
  expect(() => parseExactJson(`${'['.repeat(1e5)}1830000000000000123${']'.repeat(1e5)}`)).toThrow(InexactNumberError);
});
