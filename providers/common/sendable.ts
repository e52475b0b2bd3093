/** Makes a request ready for any provider. It is stored as the node made it, so none of this can change a replay. */
import type { SentMessage } from '../../sdk/models/history.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';
import { attachmentOf, notShown, type StoredPart } from '../../sdk/models/parts.ts';
import { mergeProviderOptions, type ProviderTuning } from '../../sdk/models/tuning.ts';

export function sendable(request: ModelRequest, defaults: ProviderTuning): ModelRequest {
  const headers = [defaults.headers, request.headers].flatMap((given) => [...new Headers(given)]);
  return {
    ...request,
    messages: request.messages.map(sendableMessage),
    reasoningEffort: request.reasoningEffort ?? defaults.reasoningEffort,
    headers: Object.fromEntries(headers),
    providerOptions: mergeProviderOptions(defaults.providerOptions, request.providerOptions),
  };
}

function sendableMessage({ name, ...message }: SentMessage): SentMessage {
  const { role, content } = message;
  // OpenAI refuses a name with any of these.
  const named = { ...message, ...(name && { name: name.slice(0, 64).replaceAll(/[\s<|\\/>\p{Surrogate}]/gu, '_') }) };
  if (!Array.isArray(content)) return named;
  const parts = content.flatMap((part): StoredPart[] => {
    const { type, text, cache_control } = part;
    // What else an assistant's message holds is its reasoning, or its calls in another framework's shape.
    if (role === 'assistant' && (typeof text !== 'string' || type === 'reasoning')) return [];
    if (typeof text !== 'string') return [attachmentOf(part) ?? notShown(part)];
    return text ? [{ type: 'text', text, cache_control }] : [];
  });
  return { ...named, content: parts.length > 0 ? parts : '' };
}
