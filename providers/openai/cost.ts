import type * as Prices from '@pydantic/genai-prices';
import type { ModelSettings } from '../../sdk/models/model.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import type { TokenCounts } from './protocol.ts';

type Priced = Pick<ModelSettings, 'price'> & { model: string; baseUrl: string };

const TOKENS_PER_PRICE = 1_000_000;

/** The table is a megabyte of code, so it is loaded when first needed. It is kept, since each `import` resolves anew. */
let prices: Promise<typeof Prices> | undefined;

export async function usageOf(tokens: TokenCounts, priced: Priced): Promise<Usage> {
  return { inputTokens: tokens.input, outputTokens: tokens.output, costUsd: await costOf(tokens, priced) };
}

async function costOf(
  { input, cached, output }: TokenCounts,
  { price, model, baseUrl }: Priced,
): Promise<number | null> {
  if (price) return (input * price.input + output * price.output) / TOKENS_PER_PRICE;
  const { calcPrice } = await (prices ??= import('@pydantic/genai-prices'));
  const usage = { input_tokens: input, cache_read_tokens: Math.min(cached, input), output_tokens: output };
  // Behind a gateway that the table does not know, the maker's list price is the best guess.
  return (calcPrice(usage, model, { providerApiUrl: baseUrl }) ?? calcPrice(usage, model))?.total_price ?? null;
}
