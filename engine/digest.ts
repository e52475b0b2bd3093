import { createHash } from 'node:crypto';
import { isPlainObject } from '../graph/json.ts';

/** The same for equal values, whatever the order of their keys. */
export function digestOf(value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isPlainObject(item) ? Object.fromEntries(Object.entries(item).toSorted(([a], [b]) => (a < b ? -1 : 1))) : item;
  return createHash('sha256')
    .update(JSON.stringify(value, sorted) ?? '')
    .digest('base64url');
}
