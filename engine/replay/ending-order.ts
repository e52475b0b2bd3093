import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Call } from '../journal.ts';

/** Hands a node its finished waits in the order in which they ended, so that a race has the same winner on every replay. */
export class EndingOrder {
  readonly #writes = new Set<Promise<void>>();
  readonly #gathered: { call: Call; release: () => void }[] = [];

  /** A wait that is being stored has ended before any that is stored later, whichever write returns first. */
  storing(write: Promise<void>): Promise<void> {
    this.#writes.add(write);
    return write.finally(() => this.#writes.delete(write));
  }

  turnOf(call: Call): Promise<void> {
    return new Promise((release) => {
      if (this.#gathered.push({ call, release }) === 1) void this.#releaseInOrder();
    });
  }

  async #releaseInOrder(): Promise<void> {
    await Promise.allSettled(this.#writes);
    await nextTurn();
    const ended = this.#gathered.splice(0);
    ended.sort((a, b) => (a.call.finishedAt ?? 0) - (b.call.finishedAt ?? 0) || a.call.position - b.call.position);
    for (const { release } of ended) {
      release();
      await nextTurn();
    }
  }
}
