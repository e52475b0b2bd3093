import { AsyncLocalStorage } from 'node:async_hooks';
import { promiseHooks } from 'node:v8';

/** Tells when all the promises that some code has made are settled. It slows every promise of the process until closed. */
export class PromiseWatch {
  readonly #isWatched = new AsyncLocalStorage<boolean>();
  readonly #pending = new Set<Promise<unknown>>();
  #onNonePending: (() => void) | undefined;
  readonly #removeHooks = promiseHooks.createHook({
    init: (promise) => {
      if (this.#isWatched.getStore()) this.#pending.add(promise);
    },
    settled: (promise) => {
      if (this.#pending.delete(promise) && this.#pending.size === 0) this.#onNonePending?.();
    },
  });

  including<Value>(work: () => Value): Value {
    return this.#isWatched.run(true, work);
  }

  excluding<Value>(work: () => Value): Value {
    return this.#isWatched.run(false, work);
  }

  whenSettled(): Promise<void> {
    return new Promise((resolve) => (this.#pending.size === 0 ? resolve() : (this.#onNonePending = resolve)));
  }

  close(): void {
    this.#removeHooks();
    this.#isWatched.disable();
  }
}
