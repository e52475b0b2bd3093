/** With no seat given back for this long, the steps that hold them may be stuck. */
const STUCK_MS = 1000;
/** The share of the limit that one queue may be lent. */
const LENT = 1 / 5;
/** Queues take turns on a seat that cannot be shared evenly. Were a turn one step, a quick agent would wait for a slow one's each time. */
const TURN_MS = 250;

/** A queue's part in a worker's seats. */
export interface Share {
  seated: number;
  /** How many more seats it could fill, as far as anyone knows. */
  wanted: number;
  /** Is given a seat, and must give it back with `leave`. */
  fill(): void;
}

/**
 * Bounds the jobs that a worker holds, whichever queues they came from. A free seat goes to the queue that has the fewest.
 * While no seat comes free, a queue that has few is lent some above the limit.
 */
export class Seats {
  /** Those that want a seat. The one that has had none for longest is first. */
  readonly #wanting = new Set<Share>();
  /** Work that holds a seat, and waits to have the worker to itself. The first may be under way. */
  readonly #loners: (() => void)[] = [];
  #seated = 0;
  #movedAt = 0;
  #recheck: NodeJS.Timeout | undefined;

  constructor(private readonly count: number) {}

  /** Sets how many seats a queue wants, and gives it those that it can have now. */
  want(share: Share, wanted: number): void {
    share.wanted = wanted;
    if (wanted > 0) this.#wanting.add(share);
    else this.#wanting.delete(share);
    this.#giveOut();
  }

  /** Whether a seat whose job is done may go straight on with the same queue's next. */
  mayKeep(share: Share, heldMs: number): boolean {
    if (this.#seated > this.count || this.#loners.length > 0) return false;
    const fair = heldMs < TURN_MS ? share.seated - 1 : share.seated;
    for (const other of this.#wanting) if (other !== share && other.seated < fair) return false;
    this.#movedAt = performance.now();
    return true;
  }

  leave(share: Share): void {
    share.seated--;
    this.#seated--;
    if (this.#wanting.delete(share)) this.#wanting.add(share);
    this.#giveOut();
  }

  /** From a seat, runs `work` with nothing beside it. */
  async alone(work: () => Promise<void>): Promise<void> {
    await new Promise<void>((begin) => {
      this.#loners.push(begin);
      this.#giveOut();
    });
    await work().finally(() => {
      this.#loners.shift();
      this.#giveOut();
    });
  }

  #giveOut(): void {
    if (this.#loners.length > 0) return this.#seated === this.#loners.length ? this.#loners[0]?.() : undefined;
    for (let share = this.#next(); share; share = this.#next()) {
      if (this.#seated < this.count) this.#movedAt = performance.now();
      this.#wanting.delete(share);
      if (--share.wanted > 0) this.#wanting.add(share);
      share.seated++;
      this.#seated++;
      share.fill();
    }
  }

  #next(): Share | undefined {
    let neediest: Share | undefined;
    for (const share of this.#wanting) if (share.seated < (neediest?.seated ?? Infinity)) neediest = share;
    return neediest && (this.#seated < this.count || this.#mayLendTo(neediest)) ? neediest : undefined;
  }

  /** A limit of one promises one step at a time. */
  #mayLendTo(share: Share): boolean {
    if (share.seated >= this.count * LENT || this.count === 1) return false;
    const inMs = this.#movedAt + STUCK_MS - performance.now();
    clearTimeout(this.#recheck);
    if (inMs > 0) this.#recheck = setTimeout(() => this.#giveOut(), inMs).unref();
    return inMs <= 0;
  }
}
