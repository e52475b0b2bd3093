/** The prompt that the AI SDK gives a model, as Holdpoint's messages. */
import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { textOf, type NewMessage } from '../../../graph/messages.ts';
import type { StoredPart } from '../../../sdk/models/parts.ts';

type Parts<Role> = Extract<LanguageModelV3Message, { role: Role }>['content'];

export function messagesOf(prompt: LanguageModelV3Message[]): NewMessage[] {
  return prompt.flatMap((message): NewMessage[] => {
    const { role, content, providerOptions } = message;
    if (role === 'system') return [{ role, content, ...optionsOf(providerOptions) }];
    if (role === 'tool') {
      const results = content.filter((part) => part.type === 'tool-result');
      return results.map((part) => ({
        role,
        tool_call_id: part.toolCallId,
        content: outputText(part.output),
        ...optionsOf(part === results.at(-1) ? providerOptions : undefined),
      }));
    }
    if (role === 'assistant') return [assistantMessage(content, providerOptions)];
    const parts = content.map((part) => (part.type === 'text' ? { type: 'text', text: part.text } : fileOf(part)));
    // As plain text it equals the thread's own message, to which the record can then refer.
    const isText = parts.length === 1 && parts[0]?.type === 'text';
    const options = optionsOf(providerOptions ?? content.at(-1)?.providerOptions);
    return [{ role, content: isText ? textOf({ content: parts }) : parts, ...options }];
  });
}

/** A message's own options, such as the point up to which Anthropic caches. */
function optionsOf(options: SharedV3ProviderOptions | undefined): Pick<NewMessage, 'provider'> {
  return options ? { provider: { options } } : {};
}

function assistantMessage(content: Parts<'assistant'>, options: SharedV3ProviderOptions | undefined): NewMessage {
  const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const tool_calls = content
    .filter((part) => part.type === 'tool-call')
    .map(({ toolCallId: id, toolName: name, input }) => ({
      id,
      function: { name, arguments: JSON.stringify(input ?? {}) },
    }));
  const carried = content.find((part) => part.providerOptions?.holdpoint)?.providerOptions?.holdpoint;
  return {
    role: 'assistant',
    ...(tool_calls.length > 0 ? { content: text || null, tool_calls } : { content: text }),
    ...((carried ?? options) && { provider: { ...carried, options } }),
  };
}

function fileOf({ data, mediaType, filename }: LanguageModelV3FilePart): StoredPart {
  if (data instanceof URL) return { type: 'file', mediaType, filename, url: data.href };
  if (typeof data === 'string') return { type: 'file', mediaType, filename, data };
  if (ArrayBuffer.isView(data))
    return { type: 'file', mediaType, filename, data: Buffer.from(data).toString('base64') };
  // `ai` 7 also has files that are text, and ones that only their provider can open.
  const { text } = data as { text?: string };
  return text === undefined ? { type: 'file' } : { type: 'text', text };
}

function outputText(output: LanguageModelV3ToolResultOutput): string {
  switch (output.type) {
    case 'text':
    case 'error-text':
      return output.value;
    case 'execution-denied':
      return output.reason ?? 'The call was not approved.';
    case 'content':
      return output.value.map((part) => (part.type === 'text' ? part.text : `[${part.type} not shown]`)).join('\n');
    default:
      return JSON.stringify(output.value);
  }
}
