import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { LanguageModel } from 'ai';
import type { JsonObject } from '../../../graph/json.ts';
import type { Context, ModelOptions } from '../../../sdk/context.ts';
import { invalidDefinition } from '../../../sdk/errors.ts';
import type { ToolSpec } from '../../../sdk/models/model.ts';
import type { ProviderOptions, ReasoningEffort } from '../../../sdk/models/tuning.ts';
import type { Usage } from '../../../sdk/models/usage.ts';
import { messagesOf } from './from-prompt.ts';
import { hidePause } from './hide-pause.ts';
import { resultOf, streamOf, type Result } from './to-result.ts';

export type DurableModelOptions = Pick<ModelOptions, 'model' | 'reasoningEffort' | 'timeoutMs' | 'stream' | 'cache'>;

/** `ai` 7 gives its `reasoning` to a model of the older interface too. */
type Call = LanguageModelV3CallOptions & { reasoning?: ReasoningEffort | 'provider-default' };

/** A model of the config, for the AI SDK. Each request is a `ctx.model`, so it is recorded and is not made twice. */
export function durableModel(
  ctx: Context,
  options: DurableModelOptions = {},
): Extract<LanguageModel, { specificationVersion: 'v3' }> {
  if (typeof options !== 'object' || !['undefined', 'string'].includes(typeof options.model) || 'modelId' in options) {
    throw invalidDefinition(
      'Put the model under "models" in the config, and name it: durableModel(ctx, { model: name }).',
    );
  }

  async function ask(call: Call): Promise<Result> {
    call.abortSignal?.throwIfAborted();
    let usage: Usage | undefined;
    const message = await hidePause(ctx.model({ ...questionOf(call), ...options, onUsage: (used) => (usage = used) }));
    return resultOf(message, usage);
  }

  // Version 3 of the interface is the one that both `ai` 6 and 7 take.
  return {
    specificationVersion: 'v3',
    provider: 'holdpoint',
    modelId: options.model ?? 'default',
    // Else the AI SDK would download each file, again at every start of the node.
    supportedUrls: { '*/*': [/^/] },
    doGenerate: ask,
    // The run's readers get tokens as they come. The loop gets an answer once it is recorded, since a retry may replace it.
    doStream: async (call) => ({ stream: streamOf(await ask(call)) }),
  } satisfies LanguageModelV3;
}

function questionOf(call: Call): ModelOptions {
  const { temperature, topP, topK, presencePenalty, frequencyPenalty, stopSequences, seed } = call;
  const { toolChoice, responseFormat, reasoning } = call;
  const headers = Object.entries(call.headers ?? {}).filter(([name, value]) => value && name !== 'user-agent');
  return {
    messages: messagesOf(call.prompt),
    tools: call.tools?.map(specOf),
    toolChoice: toolChoice?.type === 'tool' ? toolChoice : toolChoice?.type,
    format: responseFormat?.type === 'json' ? ((responseFormat.schema ?? { type: 'object' }) as JsonObject) : undefined,
    maxTokens: call.maxOutputTokens,
    reasoningEffort: reasoning === 'provider-default' ? undefined : reasoning,
    headers: Object.fromEntries(headers) as Record<string, string>,
    providerOptions: call.providerOptions as ProviderOptions | undefined,
    temperature,
    topP,
    topK,
    presencePenalty,
    frequencyPenalty,
    stopSequences,
    seed,
  };
}

function specOf(tool: NonNullable<Call['tools']>[number]): ToolSpec {
  if (tool.type !== 'function') {
    throw invalidDefinition(
      `Tool "${tool.name}" is the provider's own, so Holdpoint could neither record nor gate it.`,
    );
  }
  const { $schema: _dialect, ...parameters } = tool.inputSchema;
  return { name: tool.name, description: tool.description ?? '', parameters: parameters as JsonObject };
}
