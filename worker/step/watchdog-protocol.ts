/** What the main thread and the watchdog's thread share. */

/** The places in `shared`. The main thread counts up the first, and sets the second to have its running script ended. */
export const BEAT = 0;
export const CUT_OFF = 1;

/** The event of `process` by which the watchdog interrupts the main thread. */
export const PROBE = 'holdpoint:probe';

export interface WatchdogData {
  shared: Int32Array;
  tickMs: number;
  /** After this many ticks without a beat, the process is killed. */
  fatalTicks: number;
}
