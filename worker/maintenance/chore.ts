import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { within } from '../../engine/within.ts';
import { messageOf } from '../../graph/errors.ts';
import { lockDeadlineMs } from '../../runtime/db/deadlines.ts';

/** A vital chore that has this many turns hanging at once is taken to be beyond repair. */
const MAX_HANGING = 3;
const MAX_PAUSE_MS = 1000;
/** How many rows a sweep takes at once. One that finds this many goes on without a pause. */
export const SWEEP_BATCH = 200;

export interface Chore {
  name: string;
  everyMs: number;
  /** It may honestly take any time, so it has no deadline of its own. Its statements have theirs. */
  isLong?: boolean;
  /** The worker's steps depend on it. */
  isVital?: boolean;
  /** Resolves to true if it left work undone, and should go on at once. */
  run: () => Promise<boolean | void>;
}

/** How often to look in the database for work that nobody announces. */
export function sweepPause({ leaseMs }: { leaseMs: number }): number {
  return Math.min(MAX_PAUSE_MS, leaseMs / 6);
}

/** Repeats a worker's chores. Chores of one period keep in step, so that they can share a query. */
export class Chores {
  readonly #stopping = new AbortController();
  readonly #loops: Promise<void>[];
  /** By chore, how many turns have begun since one last ended. */
  readonly #open = new Map<Chore, number>();

  /** `deadlineMs` is for one turn. By default it outlasts any one statement's, so only a fault of ours can miss it. */
  constructor(
    chores: Chore[],
    private readonly runtime: { log: Logger; leaseMs: number },
    private readonly deadlineMs = 3 * lockDeadlineMs(runtime.leaseMs),
  ) {
    setMaxListeners(0, this.#stopping.signal);
    this.#loops = chores.map((chore) => this.#repeat(chore));
  }

  /** What only a restart would mend. */
  breakdowns(): string[] {
    const broken = [...this.#open].filter(([chore, turns]) => chore.isVital && turns > MAX_HANGING);
    return broken.map(([{ name }]) => `The chore "${name}" hangs each time that it is tried.`);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#loops);
  }

  /** A spell of failures is logged once. */
  async #repeat(chore: Chore): Promise<void> {
    const { name, everyMs } = chore;
    const { signal } = this.#stopping;
    let isFailing = false;
    while (!signal.aborted) {
      let hasMore = false;
      try {
        hasMore = (await this.#takeTurn(chore)) === true;
        isFailing = false;
      } catch (error) {
        const about = { chore: name, reason: messageOf(error) };
        if (!isFailing) this.runtime.log.warn(about, 'A chore failed. It will be tried again.');
        isFailing = true;
      }
      if (!hasMore)
        await delay(Math.ceil(everyMs - (performance.now() % everyMs)), undefined, { signal }).catch(() => {});
    }
  }

  /** A turn that misses the deadline is left behind. That is safe, since other workers run the same chore at once anyway. */
  #takeTurn(chore: Chore): ReturnType<Chore['run']> {
    this.#open.set(chore, (this.#open.get(chore) ?? 0) + 1);
    const turn = chore.run().finally(() => this.#open.delete(chore));
    if (chore.isLong) return turn;
    return within(this.deadlineMs, turn, () => {
      throw new Error(`It did not end within ${this.deadlineMs} ms.`);
    });
  }
}
