import type { OpenAI } from 'openai';
import { z } from 'zod';
import { describeIssues, messageOf } from '../../graph/errors.ts';
import type { Embedder, EmbeddingSettings } from '../../sdk/models/embedder.ts';
import { usageOf } from '../common/cost.ts';
import { connect } from './openai-model.ts';
import { resolve, type Defaults } from './settings.ts';

/** Short, since recall and the cache can both go on without an embedding. */
const DEFAULT_TIMEOUT_MS = 10_000;
/** The most that pgvector takes. */
const MAX_DIMENSIONS = 16_000;

const vector = z
  .array(z.float32().transform(Math.fround))
  .max(MAX_DIMENSIONS)
  .refine((values) => values.some((value) => value !== 0), 'has no direction');
const answerSchema = z.object({
  data: z.array(z.object({ index: z.int().default(0), embedding: vector })),
  usage: z.object({ prompt_tokens: z.int32().nonnegative() }).optional().catch(undefined),
});

/** Nothing, where no embedding model is named. `onFault` hears why a request failed. */
export function createEmbedder(
  settings: EmbeddingSettings | undefined,
  defaults: Defaults,
  onFault: (reason: string) => void,
): Embedder | undefined {
  if (!settings && !defaults.model) return undefined;
  const { dimensions, timeoutMs = DEFAULT_TIMEOUT_MS, price, ...server } = settings ?? {};
  const { model, baseUrl, apiKey } = resolve('embeddings', server, defaults, 'OPENAI_EMBEDDING_MODEL');
  const priced = { model, baseUrl, price: price && { ...price, output: 0 } };
  let client: Promise<OpenAI> | undefined;

  async function request(input: string[], signal: AbortSignal): ReturnType<Embedder['embed']> {
    const openai = await (client ??= connect(baseUrl, apiKey));
    // Left unsaid, the client asks for base64, which not every compatible server gives.
    const body = { model, input, dimensions, encoding_format: 'float' } as const;
    const parsed = answerSchema.safeParse(await openai.embeddings.create(body, { signal }));
    if (!parsed.success) throw new TypeError(`Its answer is not valid. ${describeIssues(parsed.error)}`);
    const { data, usage } = parsed.data;
    if (data.length !== input.length) throw new TypeError(`It gave ${data.length} vectors for ${input.length} texts.`);
    return {
      vectors: data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding),
      usage: usage
        ? await usageOf({ input: usage.prompt_tokens, output: 0 }, priced)
        : { inputTokens: 0, outputTokens: 0, costUsd: null },
    };
  }

  return {
    name: dimensions ? `${model}/${dimensions}` : model,
    async embed(texts, signal) {
      const deadline = AbortSignal.timeout(Math.ceil(timeoutMs));
      try {
        return await request(texts, AbortSignal.any([signal, deadline]));
      } catch (error) {
        const reason = deadline.aborted ? `It did not answer within ${timeoutMs} ms.` : messageOf(error);
        if (!signal.aborted) onFault(apiKey ? reason.replaceAll(apiKey, '[key]') : reason);
        return undefined;
      }
    },
  };
}
