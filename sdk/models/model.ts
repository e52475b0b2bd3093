import { z } from 'zod';
import type { JsonObject } from '../../graph/json.ts';
import type { NewMessage } from '../../graph/messages.ts';
import { identifier, policyShape, type CallPolicy } from '../policies.ts';
import type { RunIdentity } from '../runs.ts';
import type { Usage } from './usage.ts';

export interface ModelSettings extends CallPolicy<RunIdentity> {
  /** The provider's name for it. This and the next two default to the `OPENAI_*` settings. */
  model?: string;
  baseUrl?: string;
  apiKey?: string;
  /** The default is `chat` with a base URL, and `responses` without. */
  protocol?: 'chat' | 'responses';
  /** The model to ask when this one is down. */
  backup?: string;
  /** US dollars for a million tokens. */
  price?: { input: number; output: number };
}

export const modelSettingsSchema = z
  .strictObject({
    ...policyShape,
    model: z.string().min(1),
    baseUrl: z.url({ protocol: /^https?$/ }),
    apiKey: z.string(),
    protocol: z.enum(['chat', 'responses']),
    backup: identifier,
    price: z.strictObject({ input: z.number().nonnegative(), output: z.number().nonnegative() }),
  })
  .partial();

/** What a model is sent, in neither protocol's words. It is JSON, and is stored with the call. */
export interface ModelRequest {
  messages: Omit<NewMessage, 'id' | 'error'>[];
  tools?: { name: string; description: string; parameters: JsonObject }[];
  /** The JSON Schema of a structured answer. */
  format?: JsonObject;
  temperature?: number;
  maxTokens?: number;
}

export interface ModelAnswer {
  message: Omit<NewMessage, 'id'>;
  /** Null when the provider reported none. */
  usage: Usage | null;
}

export interface Completion {
  signal: AbortSignal;
  onToken: (text: string) => void;
}

export interface Model {
  name: string;
  settings: ModelSettings;
  /** Makes one attempt, and throws a `ModelError` if it gives no whole answer. */
  complete(request: ModelRequest, completion: Completion): Promise<ModelAnswer>;
}

export type Models = ReadonlyMap<string, Model>;

export const NO_DEFAULT_MODEL =
  'No model is set up. Set OPENAI_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL, or "models.default" in the config.';
