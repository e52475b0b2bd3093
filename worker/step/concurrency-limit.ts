/** With no seat given back for this long, the steps that hold them may be stuck. */
const STUCK_MS = 1000;
/** The share of the limit that one agent may be lent. */
const LENT = 1 / 5;

interface Share {
  seated: number;
  waiting: (() => void)[];
}

/**
 * Bounds the steps that a worker runs at once, whichever queues they came from. A free seat goes to the agent that has the
 * fewest. While no seat comes free, an agent that has few is lent some above the limit.
 */
export class ConcurrencyLimit {
  /** By agent. The one that was served longest ago is first. */
  readonly #shares = new Map<string, Share>();
  /** Work that must have the worker to itself. It goes before all other work. */
  readonly #alone: Share = { seated: 0, waiting: [] };
  #seated = 0;
  #filledAt = 0;
  #recheck: NodeJS.Timeout | undefined;

  constructor(private readonly count: number) {}

  takeOne(agent: string, work: () => Promise<void>): Promise<void> {
    const share = this.#shares.get(agent) ?? { seated: 0, waiting: [] };
    this.#shares.set(agent, share);
    return this.#take(share, work);
  }

  /** Runs `work` with nothing beside it. */
  takeAll(work: () => Promise<void>): Promise<void> {
    return this.#take(this.#alone, work);
  }

  async #take(share: Share, work: () => Promise<void>): Promise<void> {
    await new Promise<void>((resolve) => {
      share.waiting.push(resolve);
      this.#seatWaiting();
    });
    try {
      await work();
    } finally {
      share.seated--;
      this.#seated--;
      this.#seatWaiting();
    }
  }

  #seatWaiting(): void {
    for (let share = this.#next(); share; share = this.#next()) {
      if (this.#seated < this.count) this.#filledAt = performance.now();
      share.seated++;
      this.#seated++;
      share.waiting.shift()?.();
    }
  }

  #next(): Share | undefined {
    const alone = this.#alone;
    if (alone.seated + alone.waiting.length > 0) return this.#seated === 0 ? alone : undefined;
    let neediest: [string, Share] | undefined;
    for (const entry of this.#shares)
      if (entry[1].waiting.length > 0 && entry[1].seated < (neediest?.[1].seated ?? Infinity)) neediest = entry;
    if (!neediest) return undefined;
    const [agent, share] = neediest;
    if (this.#seated >= this.count && !this.#mayLendTo(share)) return undefined;
    this.#shares.delete(agent);
    this.#shares.set(agent, share);
    return share;
  }

  /** A limit of one promises one step at a time. */
  #mayLendTo(share: Share): boolean {
    if (share.seated >= this.count * LENT || this.count === 1) return false;
    const inMs = this.#filledAt + STUCK_MS - performance.now();
    clearTimeout(this.#recheck);
    if (inMs > 0) this.#recheck = setTimeout(() => this.#seatWaiting(), inMs).unref();
    return inMs <= 0;
  }
}
