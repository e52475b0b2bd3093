/** A circuit breaker as pure transitions. It is closed, or open until a time, after which one probe at a time may pass. */
import type { BreakerPolicy } from '../../sdk/policies.ts';

export type Breaker = {
  /** When each failure that still counts happened. */
  failures: number[];
  openUntil?: number;
  probe?: { id: string; until: number };
  /** An admin opened it, and only a reset closes it. */
  isForced?: boolean;
};

export const CLOSED: Breaker = Object.freeze({ failures: [] });

export function stateOf({ isForced, openUntil }: Breaker, now: number): 'closed' | 'open' | 'half-open' {
  if (isForced) return 'open';
  if (openUntil === undefined) return 'closed';
  return now < openUntil ? 'open' : 'half-open';
}

/** When a caller that is turned away should look again, or nothing if it may pass. */
export function refusedUntil(
  breaker: Breaker,
  policy: BreakerPolicy,
  callerId: string,
  now: number,
): number | undefined {
  const { isForced, openUntil = 0, probe } = breaker;
  if (isForced) return now + policy.cooldownMs;
  if (now < openUntil) return openUntil;
  if (probe && probe.id !== callerId && now < probe.until) return Math.min(probe.until, now + policy.cooldownMs);
  return undefined;
}

/** A probe that never reports, because its worker died, gives way to another after `probeMs`. */
export function afterPassing(breaker: Breaker, callerId: string, now: number, probeMs: number): Breaker {
  return breaker.openUntil === undefined ? breaker : { ...breaker, probe: { id: callerId, until: now + probeMs } };
}

export function afterReport(
  breaker: Breaker,
  policy: BreakerPolicy,
  callerId: string,
  healthy: boolean,
  now: number,
): Breaker {
  const opened = { failures: [], openUntil: now + policy.cooldownMs };
  if (breaker.isForced) return breaker;
  if (breaker.openUntil !== undefined) {
    // A straggler from before it opened says nothing about now.
    if (breaker.probe?.id !== callerId) return breaker;
    return healthy ? CLOSED : opened;
  }
  if (healthy) return policy.windowMs === undefined && breaker.failures.length > 0 ? CLOSED : breaker;
  const failures = [...breaker.failures.filter((at) => now - at < (policy.windowMs ?? Infinity)), now];
  return failures.length >= policy.failures ? opened : { failures };
}
