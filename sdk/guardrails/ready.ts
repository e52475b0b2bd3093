import type { Guardrail, GuardrailAction, Span } from './guardrail.ts';

const DIGITS = /[0-9０-９]+/g;
const SEPARATOR = /^[\p{Zs}\p{Pd}.\t]{1,2}$/u;
const CARD_LENGTH = { min: 13, max: 19 };

/** Finds payment card numbers, whole or in groups, by their length, first digit and checksum. */
export function cardNumbers({ action = 'redact' }: { action?: GuardrailAction } = {}): Guardrail {
  return { name: 'card-number', action, find: findCards, lookahead: 3 * CARD_LENGTH.max };
}

/** A number may have other groups around it, such as an expiry date, so every run of groups is tried. */
function* findCards(text: string): Generator<Span> {
  let recent: { start: number; digits: string }[] = [];
  let lastEnd = 0;
  for (const { 0: group, index: start } of text.matchAll(DIGITS)) {
    const before = SEPARATOR.test(text.slice(lastEnd, start)) ? recent : [];
    const added = group.normalize('NFKC');
    lastEnd = start + group.length;
    recent = [...before, { start, digits: '' }]
      .map((run) => ({ start: run.start, digits: run.digits + added }))
      .filter(({ digits }) => digits.length <= CARD_LENGTH.max);
    for (const run of recent) if (isCard(run.digits)) yield [run.start, lastEnd];
  }
}

function isCard(digits: string): boolean {
  if (digits.length < CARD_LENGTH.min || !/^[2-6]/.test(digits)) return false;
  const weigh = (digit: number, place: number): number => (place % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0));
  return (
    Array.from(digits, Number)
      .toReversed()
      .reduce((sum, digit, place) => sum + weigh(digit, place), 0) %
      10 ===
    0
  );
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
