import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { cardNumbers, patterns, type Guardrail } from 'holdpoint';
import { findAll, mask } from '../../../sdk/guardrails/guardrail.ts';
import { TokenScreen } from '../../../sdk/guardrails/token-screen.ts';

const masked = (guardrails: Guardrail[], text: string) => mask(text, findAll(guardrails, text));

function streamed(guardrails: Guardrail[], tokens: string[], { ends = true } = {}) {
  const passed: string[] = [];
  const screen = new TokenScreen(guardrails, (text) => passed.push(text));
  for (const token of tokens) screen.push(token);
  if (ends) screen.end();
  return passed;
}

test.each([
  ['4242424242424242', '[redacted]'],
  ['card 4242 4242 4242 4242 12/29', 'card [redacted] 12/29'],
  ['order 10086 4242-4242-4242-4242.', 'order 10086 [redacted].'],
  ['3782\u00a0822463\u00a010005', '[redacted]'],
  ['卡号４２４２４２４２４２４２４２４２谢谢', '卡号[redacted]谢谢'],
  ['4242 4242 4242 4241', '4242 4242 4242 4241'],
  ['call +1 415 555 0100 about order 10086', 'call +1 415 555 0100 about order 10086'],
])('card numbers: %s', (text, expected) => {
  expect(masked([cardNumbers()], text)).toBe(expected);
});

test('of the ten digits that could end a card number, only its check digit does, at any length and grouping', () => {
  const rest = fc.array(fc.integer({ min: 0, max: 9 }), { minLength: 11, maxLength: 17 });
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 6 }), rest, fc.integer({ min: 1, max: 19 }), (first, others, size) => {
      const weighed = [first, ...others].toReversed().map((digit, place) => (place % 2 ? digit : digit * 2));
      const sum = weighed.reduce((total, value) => total + Math.floor(value / 10) + (value % 10), 0);
      const ends = [...Array(10).keys()].filter((last) => {
        const text = [first, ...others, last].map((digit, place) => (place % size ? digit : ` ${digit}`)).join('');
        return [...cardNumbers().find(text)].some(([start, end]) => start === 1 && end === text.length);
      });
      expect(ends).toEqual([(10 - (sum % 10)) % 10]);
    }),
    { seed: 1 },
  );
});

test('patterns take a string literally, and findings that overlap get one mask', () => {
  expect(masked([patterns(['a.b (c)', /sk-\w+/, /-\w+ key/])], 'A.B (C), aXb c, sk-123 key!')).toBe(
    '[redacted], aXb c, [redacted]!',
  );
});

test('a stream is masked exactly as the whole text is, however it is cut into tokens', () => {
  const guardrails = [cardNumbers(), patterns([/\bsk-\w{4}\b/], { lookahead: 10 })];
  const pieces = fc.constantFrom(
    '4242 4242 4242 4242, ',
    '5555555555554444; ',
    ' sk-ab12 ',
    'task-ab12 ',
    '10086, ',
    '😀',
    'plain words go here ',
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 30 }), fc.integer({ min: 1, max: 40 }), (parts, size) => {
      const text = parts.join('');
      const passed = streamed(guardrails, text.match(new RegExp(`.{1,${size}}`, 'g')) ?? []);
      expect(passed.join('')).toBe(masked(guardrails, text));
      expect(passed.filter((token) => /\p{Surrogate}/u.test(token))).toEqual([]);
    }),
    { seed: 5, numRuns: 300 },
  );
});

test('a stream flows while it is clean, and stops for good at a block', () => {
  const blocking = [patterns(['secret'], { action: 'block', lookahead: 6 })];
  expect(streamed(blocking, ['0123456789'], { ends: false })).toEqual(['0123']);
  expect(
    'Fine so far, but the '.startsWith(streamed(blocking, Array.from('Fine so far, but the secret is 42')).join('')),
  ).toBe(true);
});

test('a guardrail that states no lookahead holds the whole stream back', () => {
  const whole: Guardrail = { name: 'own', action: 'redact', find: () => [] };
  expect(streamed([whole], ['a'.repeat(1000), 'b'], { ends: false })).toEqual([]);
  expect(streamed([whole], ['a', 'b'])).toEqual(['ab']);
});
