/** A sliding-window rate limit as pure transitions: no span of `perMs` ever holds more than `calls` admissions. */
import type { RateLimit } from '../../sdk/policies.ts';

/** Admissions are counted in this many buckets a window, so the state stays small whatever the limit. */
const BUCKETS = 50;

export type Rate = {
  /** How many admissions leave the window at each time, soonest first. */
  leaving: [at: number, count: number][];
  /** The time given to the last caller that was told to wait. It is stored under this name. */
  lineEndsAt: number;
};

export const UNUSED: Rate = Object.freeze({ leaving: [], lineEndsAt: 0 });

/**
 * Admits a caller, or gives it a time of its own to come back, so that waiters do not return as a herd. A newcomer goes
 * behind all who wait, and one that has waited does not.
 */
export function requestAdmission(
  rate: Rate,
  { calls, perMs }: RateLimit,
  hasWaited: boolean,
  now: number,
): { rate: Rate; until?: number } {
  const leaving = rate.leaving.filter(([at]) => at > now);
  const isFull = leaving.reduce((sum, [, count]) => sum + count, 0) >= calls;
  const nextFree = isFull ? (leaving[0]?.[0] ?? now) : now;
  const bucketMs = perMs / BUCKETS;
  if (!hasWaited && (isFull || rate.lineEndsAt > now)) {
    const until = Math.max(nextFree, rate.lineEndsAt + (perMs + bucketMs) / calls);
    return { rate: { leaving, lineEndsAt: until }, until: Math.ceil(until) };
  }
  if (isFull) return { rate, until: Math.ceil(nextFree) };

  const leavesAt = Math.ceil((now + perMs) / bucketMs) * bucketMs;
  const last = leaving.at(-1);
  const counted: Rate['leaving'] =
    last?.[0] === leavesAt ? leaving.with(-1, [leavesAt, last[1] + 1]) : [...leaving, [leavesAt, 1]];
  return { rate: { ...rate, leaving: counted } };
}
