import { z } from 'zod';
import { isPlainObject } from '../graph/json.ts';

/** Text for a column that is searched or indexed. Such a column cannot hold what JSON payloads can. */
export function columnText(maxLength: number): z.ZodString {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((text) => !/[\0\p{Surrogate}]/u.test(text), 'must not contain NUL or half of a surrogate pair');
}

/** An object as it was sent. `z.record` would drop a key named `__proto__` without a word. */
export const sentObject = z
  .custom<Record<string, unknown>>(isPlainObject, 'expected an object')
  .meta({ type: 'object' });

export const userIdText = columnText(256);
export const threadKeyText = columnText(4096);
/** A name or a value of a run's metadata, as it is searched for. */
export const labelText = columnText(4096);
