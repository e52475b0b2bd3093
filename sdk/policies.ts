import { z } from 'zod';

/** The longest that a Node timer can run. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const CENTURY_MS = 100 * 365 * 86_400_000;

export const count = z.int().positive();
export const timeout = z.number().positive().max(MAX_TIMER_MS);
export const duration = z.number().nonnegative().max(CENTURY_MS);
export const callback = z.custom<unknown>((value) => typeof value === 'function', 'expected a function');
/** What OpenAI accepts as a tool's name, which also suits URLs and queue names. */
export const identifier = z.string().regex(/^[\w-]{1,64}$/, 'use 1 to 64 of a-z, A-Z, 0-9, _ and -');

export interface RetryPolicy {
  /** All attempts, the first included. */
  attempts?: number;
  /** The first pause. Each later one doubles, with jitter, up to `maxBackoffMs`. */
  backoffMs?: number;
  maxBackoffMs?: number;
  /** For an idempotent effect: how long to keep trying before a person is asked. */
  forMs?: number;
}

export interface RateLimit {
  calls: number;
  perMs: number;
}

export interface BreakerPolicy {
  /** Failures in a row that open it or, with `windowMs`, failures within that time. */
  failures: number;
  cooldownMs: number;
  windowMs?: number;
}

/** A number of slots across all workers or, with `key`, that many for each key. */
export type Concurrency<Subject> = number | { limit: number; key: (subject: Subject) => string };

/** What protects a tool or a model, across all workers. */
export interface CallPolicy<Subject> {
  /** For one attempt. */
  timeoutMs?: number;
  retry?: RetryPolicy;
  concurrency?: Concurrency<Subject>;
  rateLimit?: RateLimit;
  breaker?: BreakerPolicy;
}

export const policyShape = {
  timeoutMs: timeout.optional(),
  retry: z
    .strictObject({ attempts: count, backoffMs: duration, maxBackoffMs: duration, forMs: duration })
    .partial()
    .optional(),
  concurrency: z.union([count, z.strictObject({ limit: count, key: callback })]).optional(),
  rateLimit: z.strictObject({ calls: count, perMs: timeout }).optional(),
  breaker: z.strictObject({ failures: count, cooldownMs: timeout, windowMs: timeout.optional() }).optional(),
};

/** What must admit one attempt. `name` is as in `tool:pay`; `locks` and the semaphore's `key` are scoped by tenant. */
export interface Guards {
  name: string;
  /** Sorted, so that two calls cannot each hold what the other waits for. */
  locks?: string[];
  semaphore?: { limit: number; key?: string };
  rateLimit?: RateLimit;
  breaker?: BreakerPolicy;
}

export function guardsOf<Subject>(name: string, policy: CallPolicy<Subject>, subject: Subject): Guards {
  const { concurrency, rateLimit, breaker } = policy;
  if (typeof concurrency !== 'object') {
    return { name, rateLimit, breaker, semaphore: concurrency === undefined ? undefined : { limit: concurrency } };
  }
  return { name, rateLimit, breaker, semaphore: { limit: concurrency.limit, key: String(concurrency.key(subject)) } };
}

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 60_000;

/** The pause after so many failed attempts. Half of it is random, so that runs that failed together come back apart. */
export function backoffMs(policy: RetryPolicy, failures: number): number {
  const doubled = (policy.backoffMs ?? FIRST_BACKOFF_MS) * 2 ** Math.min(failures - 1, 32);
  return Math.ceil(Math.min(doubled, policy.maxBackoffMs ?? MAX_BACKOFF_MS) * (0.5 + Math.random() / 2));
}
