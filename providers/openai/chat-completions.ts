/** Chat Completions, as OpenAI defines it and as compatible servers really speak it. */
import { isJson } from '../../graph/json-text.ts';
import type { SentCall, SentMessage } from '../../sdk/models/history.ts';
import { isStrict } from '../../sdk/models/json-schema.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';
import type { Draft } from '../common/draft.ts';
import type { ProviderFault } from '../common/errors.ts';
import { messagesWithFormatRule } from '../common/format-rule.ts';
import type { Protocol, Target } from './protocol.ts';
import { keepReasoning, reasoningOf, type Reasoning } from './reasoning.ts';
import { tokenCountsOf, type ReportedUsage } from './token-counts.ts';
import { effortOf } from './tuning.ts';

type Loose<Shape> = { [Name in keyof Shape]?: Shape[Name] | null };

type CallFragment = Loose<{
  index: number;
  id: string;
  function: Loose<{ name: string; arguments: string | object }>;
  extra_content: unknown;
}>;

type Delta = Reasoning &
  Loose<{
    content: string | { type: string; text?: string }[];
    refusal: string;
    tool_calls: CallFragment[];
  }>;

type Chunk = Loose<{
  choices: Loose<{ index: number; delta: Delta; message: Delta; finish_reason: string }>[];
  usage: ReportedUsage;
  error: ProviderFault | string;
}>;

/** These know `max_completion_tokens`, and may refuse `max_tokens`. Many other servers know only the latter. */
const OPENAI_MODEL = /^(gpt-|o)\d/;
const ENDINGS: Record<string, Draft['ending']> = {
  length: 'length',
  model_length: 'length',
  content_filter: 'filtered',
};
const BROKEN_ENDINGS = ['error', 'insufficient_system_resource'];

export const chat: Protocol = { path: '/chat/completions', body, reader };

function body(request: ModelRequest, target: Target): object {
  const { tools, toolChoice, format } = request;
  const { model, refused } = target;
  const limit = OPENAI_MODEL.test(model) || refused.has('max_tokens') ? 'max_completion_tokens' : 'max_tokens';
  const isStreamed = !format || refused.has('unstreamed');
  return {
    model,
    messages: messagesWithFormatRule(request).map((message) => wireMessage(message, target)),
    tools: tools?.map((tool) => ({ type: 'function', function: tool })),
    tool_choice:
      typeof toolChoice === 'object' ? { type: 'function', function: { name: toolChoice.toolName } } : toolChoice,
    response_format: format && responseFormat(format, target),
    reasoning_effort: effortOf(request, target),
    temperature: refused.has('temperature') ? undefined : request.temperature,
    [limit]: request.maxTokens,
    top_p: request.topP,
    top_k: OPENAI_MODEL.test(model) ? undefined : request.topK,
    presence_penalty: request.presencePenalty,
    frequency_penalty: request.frequencyPenalty,
    stop: request.stopSequences,
    seed: request.seed,
    stream: isStreamed || undefined,
    stream_options: isStreamed && !refused.has('stream_options') ? { include_usage: true } : undefined,
  };
}

function responseFormat(schema: NonNullable<ModelRequest['format']>, { refused }: Target): object {
  if (refused.has('json_schema')) return { type: 'json_object' };
  return { type: 'json_schema', json_schema: { name: 'answer', schema, strict: isStrict(schema) } };
}

function wireMessage(message: SentMessage, target: Target): object {
  const { role, content, name, tool_call_id } = message;
  const { fields, extraOf } = reasoningOf(message, target);
  const tool_calls = message.tool_calls?.map((call, index) => {
    const isRefused = target.refused.has('broken_arguments') && !isJson(call.function.arguments);
    return {
      ...call,
      ...(isRefused && { function: { ...call.function, arguments: '{}' } }),
      extra_content: extraOf(index),
    };
  });
  return { role, content, name, tool_calls, tool_call_id, ...fields };
}

function reader(draft: Draft, onText: (text: string) => void): (chunk: Chunk) => void {
  const addFragment = callAssembler(draft);
  return ({ choices, usage, error }) => {
    if (error) draft.fault = typeof error === 'string' ? { message: error } : error;
    draft.tokens = tokenCountsOf(usage) ?? draft.tokens;
    const choice = choices?.find(({ index }) => !index);
    if (!choice) return;
    const delta = choice.delta ?? choice.message ?? {};
    const text = Array.isArray(delta.content) ? delta.content.map((part) => part.text ?? '').join('') : delta.content;
    if (text) {
      draft.text += text;
      onText(text);
    }
    draft.refusal += delta.refusal ?? '';
    keepReasoning(draft.kept, delta);
    for (const fragment of delta.tool_calls ?? []) addFragment(fragment, !choice.delta);
    const reason = choice.finish_reason ?? '';
    if (BROKEN_ENDINGS.includes(reason)) draft.fault ??= { message: `The answer ended with "${reason}".` };
    else if (reason || !choice.delta) draft.ending = ENDINGS[reason] ?? draft.ending ?? 'complete';
  };
}

/** Some servers give no `index`, or the same one to every call; some give no id, or the same one to every call. */
function callAssembler(draft: Draft): (fragment: CallFragment, isWhole: boolean) => void {
  const byIndex = new Map<number, SentCall>();
  return (fragment, isWhole) => {
    const { index, id, extra_content } = fragment;
    const given = fragment.function?.arguments ?? '';
    const text = typeof given === 'string' ? given : JSON.stringify(given);
    const name = fragment.function?.name ?? '';
    let call =
      typeof index === 'number'
        ? byIndex.get(index)
        : (draft.calls.findLast((each) => id && each.id === id) ?? draft.calls.at(-1));
    if (
      isWhole ||
      !call ||
      beginsAnother(call, { id: id ?? '', function: { name, arguments: text } }, typeof index === 'number')
    ) {
      if (!id && !name && !text) return;
      call = { id: '', type: 'function', function: { name: '', arguments: '' } };
      draft.calls.push(call);
    }
    if (typeof index === 'number') byIndex.set(index, call);
    call.id ||= id ?? '';
    call.function.name ||= name;
    call.function.arguments += text;
    if (extra_content) {
      draft.kept.call_extras = { ...(draft.kept.call_extras as object), [draft.calls.indexOf(call)]: extra_content };
    }
  };
}

function beginsAnother(
  open: SentCall,
  { id, function: { name, arguments: text } }: SentCall,
  hasIndex: boolean,
): boolean {
  if (!name || !open.function.name) return false;
  if (name !== open.function.name || (id && open.id && id !== open.id)) return true;
  // The same name again is either a server that repeats it on every fragment, or a second call of the same tool.
  const sofar = open.function.arguments.trimEnd();
  const isClosed = sofar.endsWith('}') && isJson(sofar);
  return text.trim() ? isClosed : !hasIndex && (isClosed || !sofar);
}
