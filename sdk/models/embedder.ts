import { z } from 'zod';
import { count, timeout } from '../policies.ts';
import { serverShape, type ModelSettings } from './model.ts';
import type { Usage } from './usage.ts';

export interface EmbeddingSettings extends Pick<ModelSettings, 'baseUrl' | 'apiKey'> {
  /** The provider's name for it. The default is `OPENAI_EMBEDDING_MODEL`. */
  model?: string;
  /** Asks for shorter vectors, where the model can give them. */
  dimensions?: number;
  timeoutMs?: number;
  /** US dollars for a million tokens. */
  price?: { input: number };
}

export const embeddingSettingsSchema = z
  .strictObject({
    ...serverShape,
    model: z.string().min(1),
    dimensions: count,
    timeoutMs: timeout,
    price: z.strictObject({ input: z.number().nonnegative() }),
  })
  .partial();

export interface Embedder {
  /** Only vectors of one name can be compared. */
  name: string;
  /** A vector for each text, in order. Its callers can all do without, so a failure gives nothing. */
  embed(texts: string[], signal: AbortSignal): Promise<{ vectors: number[][]; usage: Usage } | undefined>;
}
