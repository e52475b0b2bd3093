import { t } from 'i18next';
import { InexactNumberError, parseExactJson } from '../../graph/json-numbers.ts';
import { isPlainObject } from '../../graph/json.ts';
import { decimalsOf, humanize } from '../ui/format.ts';
import { readNumber, readSum, type Reading } from './typed-numbers.ts';

/** The part of JSON Schema that a form can use. */
interface Schema {
  type?: string | string[];
  enum?: unknown[];
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  description?: string;
  default?: unknown;
}

export interface Field {
  name: string;
  /** What has no plainer control is typed as JSON. */
  kind: 'text' | 'number' | 'boolean' | 'choice' | 'json';
  choices: string[];
  isRequired: boolean;
  description: string | undefined;
  fallback: unknown;
}

const KINDS: Record<string, Field['kind']> = {
  string: 'text',
  number: 'number',
  integer: 'number',
  boolean: 'boolean',
};

function alternativesOf(schema: Schema): Schema[] {
  return (schema.anyOf ?? [schema]).filter(({ type }) => type !== 'null');
}

export function fieldsOf(whole: Schema): Field[] {
  const shapes = alternativesOf(whole);
  const { properties = {}, required = [] } = (shapes.length === 1 && shapes[0]) || {};
  return Object.entries(properties).map(([name, schema]) => {
    const [only, ...others] = alternativesOf(schema);
    const types = [only?.type].flat().filter((type) => type !== 'null');
    const kind = (others.length === 0 && KINDS[types.join()]) || 'json';
    return {
      name,
      kind: kind === 'text' && only?.enum ? 'choice' : kind,
      choices: only?.enum?.map(String) ?? [],
      isRequired: required.includes(name),
      description: schema.description ?? only?.description,
      fallback: schema.default,
    };
  });
}

export function textFor({ kind }: Field, value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' && kind !== 'json' ? value : JSON.stringify(value, null, 2);
}

export function parseJson(text: string, field: string): unknown {
  try {
    return parseExactJson(text);
  } catch (error) {
    throw new Error(t(error instanceof InexactNumberError ? 'number.tooLong' : 'common.notJson', { field }));
  }
}

/** In the currency's smallest unit. */
export function parseSum(text: string, currency: string): number {
  return numberOf(readSum(text, decimalsOf(currency)), { field: t('approval.amount'), text, currency });
}

function numberOf(reading: Reading, named: { field: string; text: string; currency?: string }): number {
  if ('fault' in reading) throw new Error(t(`number.${reading.fault}`, { currency: '', ...named }));
  return reading.value;
}

/** Lays what was typed over the first values. A field that nobody touched keeps its value exactly. */
export function valuesOf(fields: Field[], initial: unknown, typed: Map<string, string>): Record<string, unknown> {
  const values = new Map(Object.entries(isPlainObject(initial) ? initial : {}));
  for (const { name, kind, isRequired } of fields) {
    const text = typed.get(name);
    if (text === undefined) continue;
    if (text === '' && !(isRequired && kind === 'text')) values.delete(name);
    else if (kind === 'number') values.set(name, numberOf(readNumber(text), { field: humanize(name), text }));
    else values.set(name, kind === 'text' || kind === 'choice' ? text : parseJson(text, name));
  }
  return Object.fromEntries(values);
}
