/** A hit is recorded as the call's result, so a node that starts again gets it even after the entry has gone. */
import type { Json } from '../../graph/json.ts';
import type { Cached, CachePolicy, Meaning } from '../../sdk/cache.ts';
import { digestOf } from '../digest.ts';
import type { Host } from '../execution.ts';
import type { CacheHit, Call } from '../journal.ts';
import { embed } from './embed.ts';
import { attemptCall, type Attempt } from './send-call.ts';

export interface Caching {
  policy: CachePolicy;
  /** All that the result depends on. */
  asked: unknown;
  /** For a semantic cache: a `text` that may be worded otherwise, and the `rest` that must be equal. */
  question?: { text: string; rest: unknown; similarity: number } | undefined;
  /** What to keep of a result, if anything. The default is all. */
  keepable?: (result: Json) => Json | undefined;
}

type Lookup = { found?: Cached | undefined; match: CacheHit['match']; meaning?: Meaning };

/** As `attemptCall`, but through the cache. */
export async function attemptCached(attempt: Attempt, caching: Caching): Promise<void> {
  const { execution, callLog, call } = attempt;
  const { policy, asked, keepable = (result): Json => result } = caching;
  const key = digestOf([audienceOf(execution.host, call, policy), asked]);
  // A call that was recorded earlier may hold a slot, which only an attempt gives back.
  const lookup = callLog.isNew(call) ? await lookUp(attempt, key, caching) : undefined;
  if (lookup?.found) {
    const cacheHit = { match: lookup.match, savedTokens: lookup.found.tokens };
    if (call.kind === 'model') call.usage ??= { inputTokens: 0, outputTokens: 0, costUsd: 0 };
    return execution.save(call, { status: 'succeeded', result: lookup.found.value, cacheHit });
  }

  const spentBefore = tokensOf(call);
  await attemptCall(attempt);
  const value = call.status === 'succeeded' ? keepable(call.result) : undefined;
  if (value === undefined) return;
  const entry = { key, value, tokens: tokensOf(call) - spentBefore, ttlMs: policy.ttlMs, meaning: lookup?.meaning };
  await execution.record(() => execution.host.cache.keep(entry));
}

async function lookUp({ execution, call, signal }: Attempt, key: string, caching: Caching): Promise<Lookup> {
  const { host } = execution;
  const { policy, question } = caching;
  const exact = await execution.record(() => host.cache.find(key));
  if (exact || !question || !host.searchesVectors) return { found: exact, match: 'exact' };
  const [embedding] = await embed(host, call, [question.text], signal);
  if (!embedding) return { match: 'exact' };
  const { model, vector } = embedding;
  const meaning = { vector, family: digestOf([audienceOf(host, call, policy), model, vector.length, question.rest]) };
  const found = await execution.record(() => host.cache.findSimilar(meaning, question.similarity));
  return { found, meaning, match: 'semantic' };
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

function tokensOf({ usage }: Call): number {
  return usage ? usage.inputTokens + usage.outputTokens : 0;
}
