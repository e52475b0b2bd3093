/** A recorded answer, as a model of the AI SDK gives it. */
import type {
  JSONObject,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3Text,
  LanguageModelV3ToolCall,
} from '@ai-sdk/provider';
import { parseJsonKeepingDigits } from '../../../graph/json-numbers.ts';
import { isJson } from '../../../graph/json-text.ts';
import { textOf, type Message } from '../../../graph/messages.ts';
import type { Usage } from '../../../sdk/models/usage.ts';

type Part = LanguageModelV3Text | LanguageModelV3ToolCall;
export type Result = Omit<LanguageModelV3GenerateResult, 'content'> & { content: Part[] };

export function resultOf(message: Message, usage: Usage | undefined): Result {
  const text = textOf(message);
  const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: given } }): Part => ({
    type: 'tool-call',
    toolCallId: id,
    toolName: name,
    // The AI SDK reads it with `JSON.parse`, which would change a long number.
    input: isJson(given) ? JSON.stringify(parseJsonKeepingDigits(given)) : given,
  }));
  const content: Part[] = text ? [{ type: 'text', text }, ...calls] : calls;
  // The AI SDK hands a part's metadata back in its next prompt, which is how signed reasoning reaches the model again.
  if (content[0] && message.provider) content[0].providerMetadata = { holdpoint: message.provider as JSONObject };
  return {
    content,
    finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
    usage: {
      inputTokens: { total: usage?.inputTokens, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
      outputTokens: { total: usage?.outputTokens, text: undefined, reasoning: undefined },
    },
    response: { id: message.id },
    warnings: [],
  };
}

export function streamOf({
  content,
  finishReason,
  usage,
  response,
}: Result): ReadableStream<LanguageModelV3StreamPart> {
  const id = response?.id ?? '';
  const eventsOf = (part: Part): LanguageModelV3StreamPart[] =>
    part.type === 'tool-call'
      ? [part]
      : [
          { type: 'text-start', id, providerMetadata: part.providerMetadata },
          { type: 'text-delta', id, delta: part.text },
          { type: 'text-end', id },
        ];
  return new ReadableStream({
    start(stream) {
      stream.enqueue({ type: 'stream-start', warnings: [] });
      stream.enqueue({ type: 'response-metadata', id });
      for (const event of content.flatMap(eventsOf)) stream.enqueue(event);
      stream.enqueue({ type: 'finish', finishReason, usage });
      stream.close();
    },
  });
}
