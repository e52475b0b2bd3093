/** What a case expects of a value. An object matches by the fields that it names, and a list item by item. */
import { isPlainObject } from '../graph/json.ts';
import { didYouMean } from '../graph/suggest.ts';

export type Path = PropertyKey[];
/** Something wrong at a place in a case. */
export type Fault = { path: Path; message: string };

const OPERATORS: Record<string, (operand: never, value: unknown) => boolean> = {
  $equals: (operand: unknown, value) => isSame(operand, value),
  $not: (operand: unknown, value) => !matches(operand, value),
  $above: (operand: number, value) => numberIn(value) > operand,
  $below: (operand: number, value) => numberIn(value) < operand,
  $matches: (operand: string, value) => isScalar(value) && new RegExp(operand, 'u').test(String(value)),
  $contains: (operand: unknown, value) =>
    [operand].flat().every((part) => {
      if (Array.isArray(value)) return value.some((item) => matches(part, item));
      return isScalar(value) && includesText(String(value), String(part));
    }),
};

export const isOperator = (key: string): boolean => key.startsWith('$');

export function matches(pattern: unknown, value: unknown): boolean {
  if (Array.isArray(pattern)) {
    return (
      Array.isArray(value) && value.length === pattern.length && pattern.every((item, at) => matches(item, value[at]))
    );
  }
  if (!isPlainObject(pattern)) return pattern === value || isSameNumber(pattern, value);
  if (Object.keys(pattern).length === 0) return isPlainObject(value);
  return Object.entries(pattern).every(([key, part]) =>
    isOperator(key)
      ? OPERATORS[key]?.(part as never, value)
      : isPlainObject(value) && matches(part, value[key] ?? null),
  );
}

/** Whatever the case, and however an accent, a full-width sign, a quote or a space was typed. */
export function includesText(text: string, part: string): boolean {
  const folded = (each: string): string =>
    each.normalize('NFKC').toLowerCase().replaceAll(/[‘’]/g, "'").replaceAll(/[“”]/g, '"').replaceAll(/\s+/g, ' ');
  // A block of YAML ends with a line break that nobody meant.
  return folded(text).includes(folded(part.replace(/(?<=\S)\n$/, '')));
}

/** An id may be a number on one side and text on the other, and what must never happen must not slip past for that. */
function isSameNumber(pattern: unknown, value: unknown): boolean {
  return isScalar(pattern) && isScalar(value) && String(pattern) === String(value);
}

function isScalar(value: unknown): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}

/** Amounts often travel as text. Anything else is NaN, which is neither above nor below. */
function numberIn(value: unknown): number {
  return isScalar(value) && String(value).trim() !== '' ? Number(value) : NaN;
}

function isSame(one: unknown, other: unknown): boolean {
  if (Array.isArray(one))
    return Array.isArray(other) && one.length === other.length && one.every((item, at) => isSame(item, other[at]));
  if (!isPlainObject(one) || !isPlainObject(other)) return one === other || isSameNumber(one, other);
  const keys = Object.keys(one);
  return keys.length === Object.keys(other).length && keys.every((key) => isSame(one[key], other[key]));
}

export function faultsOfPattern(pattern: unknown, path: Path = []): Fault[] {
  if (Array.isArray(pattern)) return pattern.flatMap((item, at) => faultsOfPattern(item, [...path, at]));
  if (!isPlainObject(pattern)) return [];
  return Object.entries(pattern).flatMap(([key, part]) => {
    const message = isOperator(key) && objectionTo(key, part);
    if (message) return [{ path: [...path, key], message }];
    return key === '$equals' ? [] : faultsOfPattern(part, [...path, key]);
  });
}

function objectionTo(operator: string, operand: unknown): string | undefined {
  const known = Object.keys(OPERATORS);
  if (!known.includes(operator))
    return `There is no such operator.${didYouMean(operator, known) || ` Use ${known.join(', ')}.`}`;
  if ((operator === '$above' || operator === '$below') && typeof operand !== 'number') return 'Expected a number.';
  if (operator === '$contains' && [operand].flat().every((part) => part === '')) return 'Everything contains nothing.';
  if (operator === '$matches' && !isRegExp(operand)) return 'Expected a regular expression.';
  return undefined;
}

function isRegExp(source: unknown): boolean {
  try {
    return typeof source === 'string' && Boolean(new RegExp(source, 'u'));
  } catch {
    return false;
  }
}
