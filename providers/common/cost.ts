import type * as Prices from '@pydantic/genai-prices';
import type { Model } from '../../sdk/models/model.ts';
import type { Usage } from '../../sdk/models/usage.ts';

export interface TokenCounts {
  input: number;
  /** The parts of `input` that the provider read from its cache, and wrote to it. */
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
  output: number;
  /** Some providers leave reasoning out of `output`, and it shows only here. */
  total?: number | undefined;
}

type Priced = Pick<Model['settings'], 'price' | 'baseUrl' | 'provider'> & { model: string };

const TOKENS_PER_PRICE = 1_000_000;

/** The table is a megabyte of code, so it is loaded when first needed. It is kept, since each `import` resolves anew. */
let prices: Promise<typeof Prices> | undefined;

export async function usageOf(reported: TokenCounts, priced: Priced): Promise<Usage> {
  const cacheRead = countOf(reported.cacheRead);
  const cacheWrite = countOf(reported.cacheWrite);
  // A gateway may pass on Anthropic's way of counting, in which the cached tokens are beside the input.
  const isBeside = cacheRead + cacheWrite > countOf(reported.input);
  const input = countOf(reported.input) + (isBeside ? cacheRead + cacheWrite : 0);
  const output = Math.max(countOf(reported.output), countOf(reported.total) - input);
  const costUsd = await costOf({ input, cacheRead, cacheWrite, output }, priced);
  return { inputTokens: input, outputTokens: output, costUsd };
}

function countOf(reported: unknown): number {
  return Math.max(0, Math.round(Number(reported)) || 0);
}

async function costOf(
  { input, cacheRead, cacheWrite, output }: Record<Exclude<keyof TokenCounts, 'total'>, number>,
  { price, model, baseUrl, provider }: Priced,
): Promise<number | null> {
  if (price) {
    const uncached = (input - cacheRead - cacheWrite) * price.input;
    const cached = cacheRead * (price.cacheRead ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input);
    return (uncached + cached + output * price.output) / TOKENS_PER_PRICE;
  }
  const { calcPrice } = await (prices ??= import('@pydantic/genai-prices'));
  const usage = {
    input_tokens: input,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    output_tokens: output,
  };
  const [maker, makersName] = model.split('/');
  const found =
    calcPrice(usage, model, { providerApiUrl: baseUrl, providerId: provider }) ??
    // Behind a gateway that the table does not know, the maker's list price is the best guess.
    calcPrice(usage, model) ??
    (provider === 'gateway' && makersName ? calcPrice(usage, makersName, { providerId: maker }) : null);
  return found?.total_price ?? null;
}
