import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Call } from '../journal.ts';

/** Hands a node its recorded waits in the order in which they ended, so that a race has the same winner on every replay. */
export class EndingOrder {
  readonly #gathered: { call: Call; release: () => void }[] = [];

  turnOf(call: Call): Promise<void> {
    return new Promise((release) => {
      if (this.#gathered.push({ call, release }) === 1) void this.#releaseInOrder();
    });
  }

  async #releaseInOrder(): Promise<void> {
    await nextTurn();
    const ended = this.#gathered.splice(0);
    ended.sort((a, b) => (a.call.finishedAt ?? 0) - (b.call.finishedAt ?? 0) || a.call.position - b.call.position);
    for (const { release } of ended) {
      release();
      await nextTurn();
    }
  }
}
