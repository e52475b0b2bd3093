/** A hit is recorded as the call's result, so a node that starts again gets it even after the entry has gone. */
import type { CachePolicy } from '../cache.ts';
import type { Call } from '../journal.ts';
import { attemptCall, type Attempt } from './attempts.ts';
import type { Host } from './execution.ts';
import { digestOf } from './ledger.ts';

export interface Caching {
  policy: CachePolicy;
  /** All that the result depends on. */
  asked: unknown;
}

/** As `attemptCall`, but through the cache. */
export async function attemptCached(attempt: Attempt, { policy, asked }: Caching): Promise<void> {
  const { execution, ledger, call } = attempt;
  const { cache } = execution.host;
  const key = digestOf([audienceOf(execution.host, call, policy), asked]);
  // A call that was recorded earlier may hold a slot, which only an attempt gives back.
  const found = ledger.isNew(call) ? await execution.record(() => cache.find(key)) : undefined;
  if (found) {
    const cacheHit = { match: 'exact', savedTokens: found.tokens } as const;
    return execution.save(call, { status: 'succeeded', result: found.value, cacheHit });
  }
  await attemptCall(attempt);
  if (call.status !== 'succeeded') return;
  await execution.record(() => cache.keep(key, { value: call.result, tokens: 0 }, policy.ttlMs));
}

/**
 * Who may read an entry. Two runs with no user may be two different people, so those share only within a thread. The
 * lifetime is part of it, so that one that is shortened holds at once.
 */
function audienceOf({ agent, identity }: Host, { kind, name }: Call, { shared, ttlMs }: CachePolicy): unknown {
  const { tenant, userId, threadId } = identity;
  const reader = shared ? 'everyone' : userId === null ? { threadId } : { userId };
  return [tenant, reader, agent.name, agent.version, kind, name, ttlMs];
}
