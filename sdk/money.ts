import { z } from 'zod';
import { duration, callback, count } from './policies.ts';
import type { RunIdentity } from './runs.ts';

export type Money = {
  /** In the currency's smallest unit, such as cents. */
  amount: number;
  currency: string;
};

export interface Allowance<Args> {
  /** By currency, the largest sum that may go through with no person. */
  each: Record<string, number>;
  /** By currency, the most that may go through so within any span of `perMs`. */
  total: Record<string, number>;
  perMs: number;
  /** Gives each key a total of its own. Calls with no key share one. */
  key?: (args: Args, ctx: RunIdentity) => string | null | undefined;
}

/** Providers write a currency in either case, and a ledger must not show it as two. */
export const moneySchema = z.object({
  amount: z.int('must be a whole number of the smallest unit, such as cents'),
  currency: z
    .string()
    .regex(/^\w{1,32}$/, 'must be a code such as USD')
    .toUpperCase(),
});

const byCurrency = z.record(z.string().regex(/^[A-Z\d_]{1,32}$/), count, {
  error: ({ code }) => (code === 'invalid_key' ? 'must be a currency in capitals, such as USD' : undefined),
});

export const allowanceSchema = z
  .strictObject({ each: byCurrency, total: byCurrency, perMs: duration.positive(), key: callback.optional() })
  .refine(
    ({ each, total }) => Object.keys(each).toSorted().join() === Object.keys(total).toSorted().join(),
    '"each" and "total" must name the same currencies',
  );
