import { z } from 'zod';
import type { Json } from '../graph/json.ts';
import { duration } from './policies.ts';

export interface CachePolicy {
  /** How long an entry is served. */
  ttlMs: number;
  /** Serves it to every user of the tenant. By default it is one user's or, in a run with no user, one thread's. */
  shared?: boolean;
}

export interface ModelCachePolicy extends CachePolicy {
  /** Also answers a question that is worded differently. `similarity` is the least cosine, and 0.95 by default. */
  semantic?: boolean | { similarity: number };
}

export const cacheSchema = z.strictObject({ ttlMs: duration.positive(), shared: z.boolean().optional() });
export const modelCacheSchema = cacheSchema.extend({
  semantic: z.union([z.boolean(), z.strictObject({ similarity: z.number().positive().max(1) })]).optional(),
});

export interface Cached {
  value: Json;
  /** What it took to make. */
  tokens: number;
}

/** A question's vector. Only those of one `family` are compared. */
export interface Meaning {
  family: string;
  vector: number[];
}

export interface NewEntry extends Cached {
  key: string;
  ttlMs: number;
  meaning?: Meaning | undefined;
}

/** One tenant's entries. A key or a family says who may read them. Any rejection abandons the step. */
export interface Cache {
  find(key: string): Promise<Cached | undefined>;
  findSimilar(meaning: Meaning, leastSimilarity: number): Promise<Cached | undefined>;
  keep(entry: NewEntry): Promise<void>;
}
