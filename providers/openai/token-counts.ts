import type { TokenCounts } from '../common/cost.ts';

type Details = Partial<Record<'cached_tokens' | 'cache_write_tokens', number>> | null;
type Counted = 'prompt' | 'completion' | 'input' | 'output' | 'total' | 'cache_write' | 'prompt_cache_hit';

/** The `usage` of either protocol, with the fields that other servers add to it. */
export interface ReportedUsage extends Partial<Record<`${Counted | 'cache_creation_input'}_tokens`, number>> {
  prompt_tokens_details?: Details;
  input_tokens_details?: Details;
}

export function tokenCountsOf(usage: ReportedUsage | null | undefined): TokenCounts | undefined {
  const input = usage?.prompt_tokens ?? usage?.input_tokens;
  if (!usage || typeof input !== 'number') return undefined;
  const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
  return {
    input,
    cacheRead: details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWrite: details?.cache_write_tokens ?? usage.cache_write_tokens ?? usage.cache_creation_input_tokens,
    output: usage.completion_tokens ?? usage.output_tokens ?? 0,
    total: usage.total_tokens,
  };
}
