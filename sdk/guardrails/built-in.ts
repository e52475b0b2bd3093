import type { Guardrail, GuardrailAction, Span } from './guardrail.ts';

const SEPARATOR = /^[\p{Zs}\p{Pd}.\t]{1,2}$/u;
const CARD_LENGTH = { min: 13, max: 19 };
/** One less than a power of two that is above the longest card. It picks a digit's place in the rings below. */
const RING = 31;

/** Finds payment card numbers, whole or in groups, by their length, first digit and checksum. */
export function cardNumbers({ action = 'redact' }: { action?: GuardrailAction } = {}): Guardrail {
  return { name: 'card-number', action, find: findCards, lookahead: 3 * CARD_LENGTH.max };
}

/**
 * A number may have other groups around it, such as an expiry date, so every run of groups is tried. A table of numbers has
 * millions of those, so each is checked by one subtraction of running sums, and nothing is allocated for it.
 */
function* findCards(text: string): Generator<Span> {
  /** Where each recent digit stands, if a card can begin with it, and else -1. */
  const starts = new Int32Array(RING + 1);
  /** Luhn's sum of all before each recent digit. It doubles every second digit from the end, so it is kept both ways. */
  const [even, odd] = [new Int32Array(RING + 1), new Int32Array(RING + 1)];
  let count = 0;
  let firstOfRun = 0;
  let lastEnd = -1;
  for (let at = 0; at < text.length; at++) {
    const digit = digitAt(text, at);
    if (digit < 0) continue;
    const beginsGroup = at !== lastEnd;
    if (beginsGroup && !isSeparator(text, lastEnd, at)) firstOfRun = count;
    starts[count & RING] = beginsGroup && digit >= 2 && digit <= 6 ? at : -1;
    const plain = count % 2 === 0 ? even : odd;
    const doubled = count % 2 === 0 ? odd : even;
    plain[(count + 1) & RING] = (plain[count & RING]! + digit) % 10;
    doubled[(count + 1) & RING] = (doubled[count & RING]! + digit * 2 - (digit > 4 ? 9 : 0)) % 10;
    count++;
    lastEnd = at + 1;
    if (digitAt(text, lastEnd) >= 0) continue;
    // The longest card that ends here covers any other that does.
    for (let first = Math.max(firstOfRun, count - CARD_LENGTH.max); count - first >= CARD_LENGTH.min; first++) {
      const start = starts[first & RING]!;
      if (start < 0 || plain[first & RING] !== plain[count & RING]) continue;
      yield [start, lastEnd];
      break;
    }
  }
}

/** The value of an ASCII or a full-width digit, and else -1. */
function digitAt(text: string, at: number): number {
  const code = at < text.length ? text.charCodeAt(at) : 0;
  const digit = code - (code < 0xff_10 ? 0x30 : 0xff_10);
  return digit >= 0 && digit <= 9 ? digit : -1;
}

function isSeparator(text: string, from: number, to: number): boolean {
  if (to - from > 4) return false;
  const gap = text.slice(from, to);
  // The usual ones are spared the pattern.
  return gap === ' ' || gap === '\t' || gap === '.' || gap === '-' || SEPARATOR.test(gap);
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
  function* find(text: string): Generator<Span> {
    for (const pattern of compiled)
      for (const { 0: match, index } of text.matchAll(pattern)) yield [index, index + match.length];
  }
  return { name, action, find, lookahead };
}
