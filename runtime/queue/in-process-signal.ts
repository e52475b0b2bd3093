import { within } from '../../engine/within.ts';

/** Wakes a reader when there is news of a run, or when its request is over. */
export class InProcessSignal {
  #isNotified = false;
  #wake: (() => void) | undefined;

  constructor(signal: AbortSignal) {
    signal.addEventListener('abort', () => this.notify());
  }

  notify(): void {
    this.#isNotified = true;
    this.#wake?.();
  }

  /** Returns at once if it was notified since the last wait. Resolves to false if the time ran out first. */
  async wait(atMostMs?: number): Promise<boolean> {
    if (!this.#isNotified) {
      const notified = new Promise<void>((wake) => (this.#wake = wake));
      await (atMostMs === undefined ? notified : within(atMostMs, notified, () => {}));
    }
    const wasNotified = this.#isNotified;
    this.#isNotified = false;
    return wasNotified;
  }
}
