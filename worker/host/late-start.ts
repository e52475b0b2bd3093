const QUICK_MS = 25;

/**
 * The start of a read that has been sent without waiting for it to be stored. A quick read's result is stored in its place.
 * Otherwise it is stored after a moment, or before any other call is, so that no later call has a record and this one none.
 */
export class LateStart {
  readonly #timer = setTimeout(() => void this.store().catch(() => {}), QUICK_MS);
  #storing: Promise<boolean> | undefined;

  constructor(
    readonly callId: string,
    private readonly storeStart: () => Promise<boolean>,
  ) {}

  /** Resolves once the call has a record. */
  store(): Promise<boolean> {
    clearTimeout(this.#timer);
    return (this.#storing ??= this.storeStart());
  }

  /** Makes a later write of the same call, in place of the start if that has not left yet. */
  supersede(write: () => Promise<boolean>): Promise<boolean> {
    clearTimeout(this.#timer);
    return this.#storing ? this.#storing.then(write) : (this.#storing = write());
  }
}
