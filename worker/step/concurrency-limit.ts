import pLimit, { type LimitFunction } from 'p-limit';

/** Bounds the steps that a worker runs at once, whichever queues they came from. */
export class ConcurrencyLimit {
  readonly #limit: LimitFunction;

  constructor(private readonly count: number) {
    this.#limit = pLimit(count);
  }

  takeOne(work: () => Promise<void>): Promise<void> {
    return this.#limit(work);
  }

  /** Runs `work` with nothing beside it. The concurrency are asked for together, so two such callers cannot block each other. */
  async takeAll(work: () => Promise<void>): Promise<void> {
    const leave: (() => void)[] = [];
    const sit = (seated: () => void): Promise<void> =>
      new Promise((resolve) => {
        leave.push(resolve);
        seated();
      });
    await Promise.all(
      Array.from({ length: this.count }, () => new Promise<void>((seated) => void this.#limit(sit, seated))),
    );
    try {
      await work();
    } finally {
      for (const each of leave) each();
    }
  }
}
