import { t } from 'i18next';
import { InexactNumberError, parseExactJson } from '../../graph/json-numbers.ts';
import { decimalsOf } from '../ui/format.ts';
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
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  exclusiveMaximum?: number;
  minLength?: number;
  maxLength?: number;
}

export interface Field {
  name: string;
  /** What has no plainer control is typed as JSON. */
  kind: 'text' | 'number' | 'boolean' | 'choice' | 'json';
  choices: string[];
  isRequired: boolean;
  description: string | undefined;
  fallback: unknown;
  schema: Schema;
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
      schema: only ?? schema,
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

/** Undefined for a field that was left empty. Throws if the text cannot be read. */
export function valueIn({ kind, isRequired }: Field, text: string, label: string): unknown {
  if (text === '' && !(isRequired && kind === 'text')) return undefined;
  if (kind === 'number') return numberOf(readNumber(text), { field: label, text });
  return kind === 'text' || kind === 'choice' ? text : parseJson(text, label);
}
