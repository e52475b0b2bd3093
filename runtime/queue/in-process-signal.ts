import { within } from '../within.ts';

const MAX_POLL_MS = 2000;

/** Wakes a reader when there is news of a run. Since news can be lost, it also wakes it every little while. */
export class InProcessSignal {
  readonly #pollMs: number;
  #isNotified = false;
  #wake: (() => void) | undefined;

  constructor({ leaseMs }: { leaseMs: number }, signal: AbortSignal) {
    this.#pollMs = Math.min(MAX_POLL_MS, leaseMs / 3);
    signal.addEventListener('abort', () => this.notify());
  }

  notify(): void {
    this.#isNotified = true;
    this.#wake?.();
  }

  /** Returns at once if it was notified since the last wait. Resolves to false if the time ran out first. */
  async wait(atMostMs = Infinity): Promise<boolean> {
    if (!this.#isNotified)
      await within(Math.min(atMostMs, this.#pollMs), new Promise<void>((wake) => (this.#wake = wake)), () => {});
    const wasNotified = this.#isNotified;
    this.#isNotified = false;
    return wasNotified;
  }
}
