/**
 * A language model of the AI SDK, asked through the interface that its providers implement. So `ai` itself is never
 * loaded, and its retries, downloads and telemetry stay out of a call that Holdpoint records and retries.
 */
import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { AiSdkModel, Model, ModelRequest } from '../../sdk/models/model.ts';
import { mergeProviderOptions } from '../../sdk/models/tuning.ts';
import { usageOf } from '../common/cost.ts';
import { answerOf, type Draft } from '../common/draft.ts';
import { messagesWithFormatRule } from '../common/format-rule.ts';
import { quirksBehind, type Quirk } from '../common/quirks.ts';
import { effortOptions } from './effort.ts';
import { failureOf, rejectionOf } from './errors.ts';
import { promptOf } from './prompt.ts';
import { readStream } from './read-stream.ts';

export function aiSdkModel(name: string, given: AiSdkModel, own: Model['settings']): Model {
  const { provider, modelId, specificationVersion } = given;
  const settings = { ...own, model: modelId, provider };
  /** One model's name may be served by several providers, which cannot read each other's signatures. */
  const author = `${provider}:${modelId}`;
  let owesReasoning = false;

  async function ask(request: ModelRequest, abortSignal: AbortSignal, onText: (text: string) => void): Promise<Draft> {
    const prompt = promptOf(messagesWithFormatRule(request), { author, specificationVersion, owesReasoning });
    const hasMadeUp = owesReasoning;
    try {
      // A structured answer is streamed too, since some models give no other.
      const { stream } = await (given as LanguageModelV3).doStream({
        ...optionsOf(request, given),
        prompt,
        abortSignal,
      });
      return await readStream(stream, onText);
    } catch (error) {
      abortSignal.throwIfAborted();
      const rejection = rejectionOf(error);
      const quirks: Quirk[] = rejection ? quirksBehind(rejection, request) : [];
      if (hasMadeUp || !quirks.includes('missing_reasoning')) throw failureOf(name, error);
      owesReasoning = true;
      return ask(request, abortSignal, onText);
    }
  }

  return {
    name,
    settings,
    async complete(request, { signal, onToken }) {
      const draft = await ask(request, signal, request.format ? () => {} : onToken);
      signal.throwIfAborted();
      return answerOf(draft, { name, model: author }, draft.tokens ? await usageOf(draft.tokens, settings) : null);
    },
  };
}

function optionsOf(request: ModelRequest, model: AiSdkModel): Omit<LanguageModelV3CallOptions, 'prompt'> {
  const { messages: _messages, tools, toolChoice, format, maxTokens, reasoningEffort, ...same } = request;
  // Only since version 4 does the interface have an effort, which each provider translates.
  const takesEffort = model.specificationVersion === 'v4';
  const effort = reasoningEffort && !takesEffort ? effortOptions(reasoningEffort, model) : undefined;
  return {
    ...same,
    ...(takesEffort && { reasoning: reasoningEffort }),
    maxOutputTokens: maxTokens,
    tools: tools?.map(({ parameters, ...tool }) => ({ type: 'function', ...tool, inputSchema: parameters })),
    toolChoice: typeof toolChoice === 'string' ? { type: toolChoice } : toolChoice,
    responseFormat: format && { type: 'json', name: 'answer', schema: format },
    providerOptions: mergeProviderOptions(effort, request.providerOptions),
  };
}
