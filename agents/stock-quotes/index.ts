import { defineAgent, defineTool, toolLoop, z, type Agent } from 'holdpoint';
import { jsonApi } from '../json-api.ts';

/** Where `stockQuotes` gets its prices. */
export interface StockQuotesOptions {
  /** Of a quote API, as described in docs/more-agents.md. */
  url?: string | undefined;
  /** Sent as a bearer token. */
  token?: string | undefined;
}

const Quote = z.object({
  symbol: z.string(),
  name: z.string().nullish(),
  price: z.number().positive(),
  currency: z.string(),
  previousClose: z.number().nullish(),
  asOf: z.iso.datetime({ offset: true }),
});
const Quotes = z.object({ data: z.array(Quote) });

const SYSTEM = `You report stock prices, briefly and in the user's language.
Call get_quote for every price, also for one that you gave earlier. State its symbol, currency and time.
If a symbol is not found, or the service is down, say so. Never give a price from memory, and give no investment advice.`;

/** The smallest useful agent: one cached tool in a `toolLoop`, whose replies stream as `token` events. */
export function stockQuotes({ url, token }: StockQuotesOptions = {}): Agent {
  const api = jsonApi({ name: 'quote API', code: 'QUOTES', url, token });

  const getQuote = defineTool({
    name: 'get_quote',
    description: 'The latest price of one stock, by its ticker symbol, such as AAPL or 600519.SS.',
    // The cache sees the parsed arguments, so "aapl", "ＡＡＰＬ" and "AAPL" share an entry.
    input: z.object({ symbol: z.string().normalize('NFKC').trim().toUpperCase().min(1).max(32) }),
    output: Quote.nullable(),
    cache: { ttlMs: 30_000, shared: true },
    timeoutMs: 10_000,
    async run({ symbol }, ctx) {
      const { data } = await api.get(`/quotes?symbol=${encodeURIComponent(symbol)}`, Quotes, ctx);
      // A near match is another company. The model reads null as NOT_FOUND.
      return data.find((quote) => quote.symbol.toUpperCase() === symbol) ?? null;
    },
  });

  return defineAgent({
    name: 'stock-quotes',
    description: 'Looks up the latest prices of stocks.',
    graph: toolLoop({ system: SYSTEM, tools: [getQuote], maxTurns: 6, handOff: false }),
    endUsers: true,
    fallback: 'Sorry, I cannot get a quote right now.',
    requiresModel: true,
    lacks: url ? [] : ['No quote API is set up. Set QUOTES_URL.'],
  });
}
