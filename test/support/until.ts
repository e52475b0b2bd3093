import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

/** It polls less often as the wait grows, since polling takes the processor from what it waits for. */
const pauseAfter = (waitedMs: number): number => Math.min(20 + waitedMs / 4, 250);

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/**
 * Polls until `probe` gives a truthy value, and returns it. An error from `probe` ends the wait at once.
 * The default time-out is half of Jest's, so that a failure says what it waited for.
 */
export async function until<T>(
  probe: () => T | PromiseLike<T>,
  what: string = probe.toString(),
  timeoutMs: number = 30_000,
): Promise<Truthy<T>> {
  const began = performance.now();
  for (;;) {
    const value = await probe();
    if (value) return value as Truthy<T>;
    const waitedMs = performance.now() - began;
    if (waitedMs >= timeoutMs) {
      throw new Error(`Waited ${timeoutMs} ms in vain for: ${what}. The last value was ${inspect(value)}.`);
    }
    await sleep(pauseAfter(waitedMs));
  }
}
