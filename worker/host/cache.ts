import { findCached, findSimilarCached, keepCached } from '../../runtime/calls/cache.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Cache, Cached, Meaning, NewEntry } from '../../sdk/cache.ts';
import { retryWrite } from '../retry-write.ts';

/** The cache in PostgreSQL, as one thread's steps use it. */
export class PostgresCache implements Cache {
  constructor(
    private readonly runtime: Runtime,
    private readonly thread: { tenant: string; threadId: string },
  ) {}

  find(key: string): Promise<Cached | undefined> {
    return retryWrite(() => findCached(this.runtime.db, this.thread.tenant, key));
  }

  findSimilar(meaning: Meaning, leastSimilarity: number): Promise<Cached | undefined> {
    const { runtime, thread } = this;
    return retryWrite(() => findSimilarCached(runtime.db, thread.tenant, meaning, leastSimilarity));
  }

  keep(entry: NewEntry): Promise<void> {
    const { runtime, thread } = this;
    return retryWrite(() => runtime.writer.statement('upkeep', (write) => keepCached(write, thread.threadId, entry)));
  }
}
