const QUICK_MS = 25;

/**
 * The start of a read that has been sent without waiting for it to be stored. A quick read's result takes its place.
 * Otherwise it is stored after a moment, or before the step's next write, so that the journal has no gaps.
 */
export class LateStart {
  readonly #timer = setTimeout(() => void this.#storeNow().catch(() => {}), QUICK_MS);
  #storing: Promise<unknown> | undefined;

  constructor(
    private readonly callId: string,
    private readonly store: () => Promise<unknown>,
  ) {}

  /** Await it before any other write. `savedId` is the call that this write stores whole, if any. */
  giveWay(savedId: string | undefined): Promise<unknown> {
    clearTimeout(this.#timer);
    return savedId === this.callId ? (this.#storing ??= Promise.resolve()) : this.#storeNow();
  }

  #storeNow(): Promise<unknown> {
    return (this.#storing ??= this.store());
  }
}
