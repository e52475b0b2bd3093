export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

/** Far above real data, and far below what overflows the stack of Node or PostgreSQL. */
export const MAX_JSON_DEPTH = 64;

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Not compared with Object.prototype, because an object may come from another realm.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Copies a value as storage would give it back, and throws where storing would change it. */
export function toJson(value: unknown, path: string, depth = 0): Json {
  if (depth > MAX_JSON_DEPTH) {
    throw new TypeError(`${path.split('.')[0]} refers to itself or is nested over ${MAX_JSON_DEPTH} levels deep`);
  }
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && Number.isFinite(value)) return value + 0;
  if (Array.isArray(value)) return Array.from(value, (item, index) => toJson(item, `${path}.${index}`, depth + 1));
  if (!isPlainObject(value)) throw new TypeError(`${path} is ${kindOf(value)}, which JSON cannot hold`);
  const present = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(present.map(([key, item]) => [key, toJson(item, `${path}.${key}`, depth + 1)]));
}

function kindOf(value: unknown): string {
  if (value === undefined || typeof value === 'number') return String(value);
  return `a ${typeof value === 'object' ? value?.constructor.name : typeof value}`;
}

/** Stops at what is frozen already, so a state costs only as much as is new in it. */
export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value)) {
    for (const item of Object.values(value)) deepFreeze(item);
    Object.freeze(value);
  }
  return value;
}
