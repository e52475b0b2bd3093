import type { Cache, Cached } from '../cache.ts';

/** Entries in memory, which expire by the kit's clock. */
export class MemoryCache implements Cache {
  readonly #entries = new Map<string, { entry: Cached; expiresAt: number }>();

  constructor(private readonly now: () => number) {}

  async find(key: string): Promise<Cached | undefined> {
    const kept = this.#entries.get(key);
    return kept && kept.expiresAt > this.now() ? structuredClone(kept.entry) : undefined;
  }

  async keep(key: string, entry: Cached, ttlMs: number): Promise<void> {
    this.#entries.set(key, { entry: structuredClone(entry), expiresAt: this.now() + ttlMs });
  }
}
