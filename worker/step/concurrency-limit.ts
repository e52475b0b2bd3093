import pLimit, { type LimitFunction } from 'p-limit';

/** Bounds the steps that a worker runs at once, whichever queues they came from. */
export class ConcurrencyLimit {
  readonly #limit: LimitFunction;

  constructor(count: number) {
    this.#limit = pLimit(count);
  }

  takeOne(work: () => Promise<void>): Promise<void> {
    return this.#limit(work);
  }

  /** Runs `work` with nothing beside it. It asks for all places in one go, so two such callers cannot block each other. */
  async takeAll(work: () => Promise<void>): Promise<void> {
    const releases: (() => void)[] = [];
    const holdPlace = (): Promise<void> =>
      new Promise((held) => {
        void this.#limit(() => new Promise<void>((release) => held(void releases.push(release))));
      });
    await Promise.all(Array.from({ length: this.#limit.concurrency }, holdPlace));
    try {
      await work();
    } finally {
      for (const release of releases) release();
    }
  }
}
