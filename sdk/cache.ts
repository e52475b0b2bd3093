import { z } from 'zod';
import type { Json } from '../graph/json.ts';
import { duration } from './policies.ts';

export interface CachePolicy {
  /** How long an entry is served. */
  ttlMs: number;
  /** Serves it to every user of the tenant. By default it is one user's or, in a run with no user, one thread's. */
  shared?: boolean;
}

export const cacheShape = { ttlMs: duration.positive(), shared: z.boolean().optional() };

export interface Cached {
  value: Json;
  /** What it took to make. */
  tokens: number;
}

/** One tenant's entries. A key says who may read its entry. Any rejection abandons the step. */
export interface Cache {
  find(key: string): Promise<Cached | undefined>;
  keep(key: string, entry: Cached, ttlMs: number): Promise<void>;
}
