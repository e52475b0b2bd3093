import type { Cache, Cached, Meaning, NewEntry } from '../../sdk/cache.ts';
import { cosine } from './cosine.ts';

/** Entries in memory, which expire by the kit's clock. */
export class InMemoryCache implements Cache {
  readonly #entries = new Map<string, NewEntry & { expiresAt: number }>();

  constructor(private readonly now: () => number) {}

  async find(key: string): Promise<Cached | undefined> {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAt > this.now() ? structuredClone(entry) : undefined;
  }

  async findSimilar({ family, vector }: Meaning, least: number): Promise<Cached | undefined> {
    const similarity = ({ meaning }: NewEntry): number => cosine(meaning?.vector ?? [], vector);
    const [best] = [...this.#entries.values()]
      .filter((entry) => entry.meaning?.family === family && entry.expiresAt > this.now() && similarity(entry) >= least)
      .toSorted((a, b) => similarity(b) - similarity(a));
    return structuredClone(best);
  }

  async keep(entry: NewEntry): Promise<void> {
    this.#entries.set(entry.key, { ...structuredClone(entry), expiresAt: this.now() + entry.ttlMs });
  }
}
