import { isMap, isSet } from 'node:util/types';

/** `JSON.stringify`, but what that would drop in silence is kept in JSON's nearest form, or is refused by name. */
export function resultAsJson(result: unknown): string {
  return JSON.stringify(result, representable) ?? 'null';
}

function representable(key: string, value: unknown): unknown {
  const refusal = (what: string): TypeError =>
    new TypeError(`${key ? `Its "${key}"` : 'It'} is ${what}, which JSON cannot hold.`);
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) throw refusal(String(value));
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  if (isSet(value)) return [...value];
  if (isMap(value))
    return [...value.keys()].every((name) => typeof name === 'string') ? Object.fromEntries(value) : [...value];
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind === 'Error') return { ...value, name: (value as Error).name, message: (value as Error).message };
  // A promise, a response or a stream has all that matters inside it, and would become `{}`.
  if (kind !== 'Object' && Object.keys(value).length === 0) throw refusal(`a ${kind}`);
  return value;
}
