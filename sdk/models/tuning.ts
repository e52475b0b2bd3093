import { z } from 'zod';
import type { Json } from '../../graph/json.ts';
import { count } from '../policies.ts';

const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export type ReasoningEffort = (typeof EFFORTS)[number];
export type ToolChoice = 'auto' | 'none' | 'required' | { type: 'tool'; toolName: string };
/** By provider, as in `{ anthropic: { … } }`. A model reads only its own provider's. */
export type ProviderOptions = Record<string, Record<string, Json | undefined>>;

/** What a model's settings may hold for all its calls, and a call may set for itself. */
export interface ProviderTuning {
  reasoningEffort?: ReasoningEffort;
  /** These and `providerOptions` may hold secrets, so neither is stored. */
  headers?: Record<string, string>;
  providerOptions?: ProviderOptions;
}

/** How a model is to answer. The names are the AI SDK's, but for `maxTokens` and `reasoningEffort`. */
export interface Tuning extends ProviderTuning {
  toolChoice?: ToolChoice;
  temperature?: number;
  maxTokens?: number;
  topP?: number;
  topK?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
  stopSequences?: string[];
  seed?: number;
}

export const providerTuningShape = {
  reasoningEffort: z.enum(EFFORTS),
  // `fetch` would refuse any other with an error that quotes the value.
  headers: z.record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
    z.string().regex(/^[\t -~\u0080-\u00ff]*$/, 'use one line of Latin-1 text'),
  ),
  providerOptions: z.record(z.string(), z.record(z.string(), z.unknown())),
};

export const tuningShape = {
  ...providerTuningShape,
  toolChoice: z.union(
    [z.enum(['auto', 'none', 'required']), z.strictObject({ type: z.literal('tool'), toolName: z.string() })],
    "use 'auto', 'none', 'required' or { type: 'tool', toolName }",
  ),
  temperature: z.number().nonnegative(),
  maxTokens: count,
  topP: z.number().min(0).max(1),
  topK: z.int(),
  presencePenalty: z.number(),
  frequencyPenalty: z.number(),
  stopSequences: z.array(z.string()),
  seed: z.int(),
};

/** Of two settings of one option of a provider, the later wins. */
export function mergeProviderOptions(base: ProviderOptions = {}, own: ProviderOptions = {}): ProviderOptions {
  const providers = Object.keys({ ...base, ...own });
  return Object.fromEntries(providers.map((provider) => [provider, { ...base[provider], ...own[provider] }]));
}
