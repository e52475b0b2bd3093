import { z } from 'zod';

/** Text for a column that is searched or indexed. Such a column cannot hold what JSON payloads can. */
export function columnText(maxLength: number): z.ZodString {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((text) => !/[\0\p{Surrogate}]/u.test(text), 'must not contain NUL or half of a surrogate pair');
}

export const userIdText = columnText(256);
export const threadKeyText = columnText(4096);
