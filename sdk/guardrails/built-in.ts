import type { Guardrail, GuardrailAction, Span } from './guardrail.ts';

const DIGITS = /[0-9０-９]+/g;
const SEPARATOR = /^[\p{Zs}\p{Pd}.\t]{1,2}$/u;
const CARD_LENGTH = { min: 13, max: 19 };

/** Finds payment card numbers, whole or in groups, by their length, first digit and checksum. */
export function cardNumbers({ action = 'redact' }: { action?: GuardrailAction } = {}): Guardrail {
  return { name: 'card-number', action, find: findCards, lookahead: 3 * CARD_LENGTH.max };
}

/** Luhn's checksum doubles every second digit from the end, so it is kept both ways while the end moves on. */
interface Candidate {
  start: number;
  length: number;
  sum: number;
  sumIfMoreFollows: number;
}

/** A number may have other groups around it, such as an expiry date, so every run of groups is tried. */
function* findCards(text: string): Generator<Span> {
  let candidates: Candidate[] = [];
  let lastEnd = 0;
  for (const { 0: group, index: start } of text.matchAll(DIGITS)) {
    const digits = group.normalize('NFKC');
    if (!SEPARATOR.test(text.slice(lastEnd, start))) candidates = [];
    if (/^[2-6]/.test(digits)) candidates.push({ start, length: 0, sum: 0, sumIfMoreFollows: 0 });
    lastEnd = start + group.length;
    candidates = candidates.filter(({ length }) => length + digits.length <= CARD_LENGTH.max);
    for (const candidate of candidates) {
      for (const digit of digits) extend(candidate, Number(digit));
      if (candidate.length >= CARD_LENGTH.min && candidate.sum % 10 === 0) yield [candidate.start, lastEnd];
    }
  }
}

function extend(candidate: Candidate, digit: number): void {
  const { sum, sumIfMoreFollows } = candidate;
  candidate.length++;
  candidate.sum = sumIfMoreFollows + digit;
  candidate.sumIfMoreFollows = sum + digit * 2 - (digit > 4 ? 9 : 0);
}

export interface PatternOptions {
  name?: string;
  action?: GuardrailAction;
  /** The longest that a match can be. The default is 200. */
  lookahead?: number;
}

/** Finds these patterns. A string is taken literally, in any case. */
export function patterns(
  listed: readonly (RegExp | string)[],
  { name = 'pattern', action = 'redact', lookahead = 200 }: PatternOptions = {},
): Guardrail {
  const compiled = listed.map((pattern) =>
    typeof pattern === 'string'
      ? new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'giu')
      : new RegExp(pattern, `${pattern.flags.replace(/[gy]/g, '')}g`),
  );
  const find = (text: string): Span[] =>
    compiled.flatMap((pattern) =>
      Array.from(text.matchAll(pattern), ({ 0: match, index }): Span => [index, index + match.length]),
    );
  return { name, action, find, lookahead };
}
