import { z } from 'zod';
import type { JsonObject } from '../../graph/json.ts';
import type { NewMessage } from '../../graph/messages.ts';
import { identifier, policyShape, type CallPolicy } from '../policies.ts';
import type { RunIdentity } from '../runs.ts';
import { providerTuningShape, type ProviderTuning, type Tuning } from './tuning.ts';
import type { Usage } from './usage.ts';

/** A language model of the AI SDK, such as `anthropic('claude-sonnet-4-5')`. Only its shape is named, as `ai` is optional. */
export interface AiSdkModel {
  readonly specificationVersion: (typeof AI_SDK_VERSIONS)[number];
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<unknown>;
}

export interface ModelSettings extends CallPolicy<RunIdentity>, ProviderTuning {
  /** An AI SDK model, or a name on a server of OpenAI's protocols. This and the next two default to `OPENAI_*`. */
  model?: string | AiSdkModel;
  baseUrl?: string;
  apiKey?: string;
  /** The default is `chat` with a base URL, and `responses` without. */
  protocol?: 'chat' | 'responses';
  /** The model to ask when this one is down. */
  backup?: string;
  /** US dollars for a million tokens. */
  price?: { input: number; output: number; cacheRead?: number; cacheWrite?: number };
}

/** Those of `ai` 6 and 7. In the one before, providers count cached tokens each their own way, so budgets would be wrong. */
const AI_SDK_VERSIONS = ['v3', 'v4'] as const;

function isAiSdkModel(value: unknown): boolean {
  const model = Object(value) as AiSdkModel;
  return typeof model.doStream === 'function' && AI_SDK_VERSIONS.includes(model.specificationVersion);
}

/** Where a server of OpenAI's protocols is. */
export const serverShape = { baseUrl: z.url({ protocol: /^https?$/ }), apiKey: z.string() };
const dollars = z.number().nonnegative();

export const modelSettingsSchema = z
  .strictObject({
    ...policyShape,
    ...providerTuningShape,
    ...serverShape,
    model: z.custom<string | AiSdkModel>(
      (value) => (typeof value === 'string' ? value !== '' : isAiSdkModel(value)),
      "expected a model's name, or a language model of a provider package for AI SDK 6 or 7, such as anthropic('claude-sonnet-4-5')",
    ),
    protocol: z.enum(['chat', 'responses']),
    backup: identifier,
    price: z.strictObject({
      input: dollars,
      output: dollars,
      cacheRead: dollars.optional(),
      cacheWrite: dollars.optional(),
    }),
  })
  .partial()
  .refine(
    ({ model, baseUrl, apiKey, protocol }) => !isAiSdkModel(model) || (baseUrl ?? apiKey ?? protocol) === undefined,
    'An AI SDK model takes no "baseUrl", "apiKey" or "protocol". Give them to its provider.',
  );

/** A tool as a model is told of it. `parameters` is a JSON Schema. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonObject;
}

/** What a model is sent, in no provider's words. It is JSON, and is stored with the call. */
export interface ModelRequest extends Tuning {
  messages: Omit<NewMessage, 'id' | 'error'>[];
  tools?: ToolSpec[];
  /** The JSON Schema of a structured answer. */
  format?: JsonObject;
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
  /** `provider` is set for a model of the AI SDK, and is its name there, such as `anthropic.messages`. */
  settings: Omit<ModelSettings, 'model'> & { model?: string | undefined; provider?: string };
  /** Makes one attempt, and throws a `ModelError` if it gives no whole answer. */
  complete(request: ModelRequest, completion: Completion): Promise<ModelAnswer>;
}

export type Models = ReadonlyMap<string, Model>;

export const NO_DEFAULT_MODEL =
  'No model is set up. Set OPENAI_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL, or "models.default" in the config.';
