/** OpenAI's Responses API. Nothing is stored at the provider, so reasoning travels encrypted with its message. */
import type { Response, ResponseOutputItem, ResponseStreamEvent } from 'openai/resources/responses/responses';
import { textOf } from '../../graph/messages.ts';
import type { SentMessage } from '../../sdk/models/history.ts';
import { isStrict } from '../../sdk/models/json-schema.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';
import type { StoredPart } from '../../sdk/models/parts.ts';
import { keptFor, type Draft } from '../common/draft.ts';
import type { ProviderFault } from '../common/errors.ts';
import { formatRule } from '../common/format-rule.ts';
import type { Protocol, Target } from './protocol.ts';
import { tokenCountsOf } from './token-counts.ts';
import { effortOf } from './tuning.ts';

type Event = ResponseStreamEvent | (Response & { type?: undefined });

export const responses: Protocol = { path: '/responses', body, reader };

/** This API has no `topK`, penalties, stop sequences or seed. */
function body(request: ModelRequest, target: Target): object {
  const { messages, tools, toolChoice, format, temperature, maxTokens, topP, providerOptions } = request;
  const { model, refused } = target;
  const effort = effortOf(request, target);
  return {
    model,
    instructions: format && formatRule(format),
    input: messages.flatMap((message) => inputItems(message, model)),
    // Left unsaid, `strict` would make every optional argument required.
    tools: tools?.map((tool) => ({ type: 'function', ...tool, strict: false })),
    tool_choice: typeof toolChoice === 'object' ? { type: 'function', name: toolChoice.toolName } : toolChoice,
    reasoning: effort && { ...(providerOptions?.openai?.reasoning as object), effort },
    text: format && { format: { type: 'json_schema', name: 'answer', schema: format, strict: isStrict(format) } },
    temperature: refused.has('temperature') ? undefined : temperature,
    max_output_tokens: maxTokens,
    top_p: topP,
    store: false,
    stream: !format || refused.has('unstreamed'),
  };
}

function inputItems(message: SentMessage, model: string): unknown[] {
  const { role, content, tool_calls = [], tool_call_id } = message;
  const text = textOf(message);
  if (role === 'tool') return [{ type: 'function_call_output', call_id: tool_call_id, output: text }];
  if (role !== 'assistant') return [{ role, content: Array.isArray(content) ? content.map(inputPart) : text }];
  const { reasoning_items = [], phase } = keptFor(model, message);
  return [
    ...(reasoning_items as unknown[]),
    ...(text || tool_calls.length === 0 ? [{ role, content: text, phase }] : []),
    ...tool_calls.map((call) => ({ type: 'function_call', call_id: call.id, ...call.function })),
  ];
}

function inputPart(part: StoredPart): object {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  if (part.type === 'file') return { type: 'input_file', ...(part.file as object) };
  if (part.type !== 'image_url') return part;
  const { url, detail = 'auto' } = part.image_url as { url: string; detail?: string };
  return { type: 'input_image', image_url: url, detail };
}

function reader(draft: Draft, onText: (text: string) => void): (event: Event) => void {
  const streamedItems: ResponseOutputItem[] = [];
  let hasStreamedText = false;

  function finish({ output, status, error, incomplete_details, usage }: Response): void {
    if (error) draft.fault = error;
    draft.tokens = tokenCountsOf(usage) ?? draft.tokens;
    for (const item of output?.length ? output : streamedItems) addItem(draft, item);
    if (!hasStreamedText && draft.text) onText(draft.text);
    if (status === 'incomplete') draft.ending = incomplete_details?.reason === 'content_filter' ? 'filtered' : 'length';
    else if (output && (status ?? 'completed') === 'completed') draft.ending = 'complete';
  }

  return (event) => {
    switch (event.type) {
      case 'response.output_text.delta':
        hasStreamedText = true;
        return onText(event.delta);
      case 'response.output_item.done':
        return void streamedItems.push(event.item);
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        return finish(event.response);
      case 'error':
        draft.fault = (event as { error?: ProviderFault }).error ?? event;
        return;
      case undefined:
        return finish(event);
    }
  };
}

function addItem(draft: Draft, item: ResponseOutputItem): void {
  if (item.type === 'function_call') {
    draft.calls.push({ id: item.call_id, type: 'function', function: { name: item.name, arguments: item.arguments } });
  } else if (item.type === 'reasoning' && item.encrypted_content) {
    const { type, id, summary, encrypted_content } = item;
    ((draft.kept.reasoning_items ??= []) as unknown[]).push({ type, id, summary, encrypted_content });
  } else if (item.type === 'message') {
    if (item.phase) draft.kept.phase = item.phase;
    for (const part of item.content) {
      if (part.type === 'refusal') draft.refusal += part.refusal;
      else draft.text += part.text;
    }
  }
}
