/** Chat Completions, as OpenAI defines it and as compatible servers really speak it. */
import type { SentCall, SentMessage } from '../../sdk/models/history.ts';
import { isStrict } from '../../sdk/models/json-schema.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';
import { isJson, keptFor, type Draft, type Protocol, type ProviderFault, type Target } from './protocol.ts';

type Loose<Shape> = { [Name in keyof Shape]?: Shape[Name] | null };

type CallFragment = Loose<{
  index: number;
  id: string;
  function: Loose<{ name: string; arguments: string | object }>;
  extra_content: unknown;
}>;

type Delta = Loose<{
  content: string | { type: string; text?: string }[];
  refusal: string;
  tool_calls: CallFragment[];
  reasoning: string;
  reasoning_content: string;
  reasoning_details: unknown[];
  extra_content: unknown;
}>;

type Chunk = Loose<{
  choices: Loose<{ index: number; delta: Delta; message: Delta; finish_reason: string }>[];
  usage: Loose<{ prompt_tokens: number; completion_tokens: number; prompt_tokens_details: { cached_tokens?: number } }>;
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

function body({ messages, tools, format, temperature, maxTokens }: ModelRequest, target: Target): object {
  const { model, refused } = target;
  const limit = OPENAI_MODEL.test(model) || refused.has('max_tokens') ? 'max_completion_tokens' : 'max_tokens';
  const common = {
    model,
    messages: messages.map((message) => wireMessage(message, target)),
    tools: tools?.map((tool) => ({ type: 'function', function: tool })),
    temperature: refused.has('temperature') ? undefined : temperature,
    [limit]: maxTokens,
  };
  if (!format) {
    return {
      ...common,
      stream: true,
      ...(!refused.has('stream_options') && { stream_options: { include_usage: true } }),
    };
  }
  if (refused.has('json_schema')) {
    const rule = { role: 'system', content: `Answer with JSON that fits this schema: ${JSON.stringify(format)}` };
    return { ...common, messages: [rule, ...common.messages], response_format: { type: 'json_object' } };
  }
  const schema = { name: 'answer', schema: format, strict: isStrict(format) };
  return { ...common, response_format: { type: 'json_schema', json_schema: schema } };
}

function wireMessage(message: SentMessage, { model, refused }: Target): object {
  const { role, content, name, tool_call_id } = message;
  const { reasoning_content, reasoning_details, extra_content, call_extras } = keptFor(model, message);
  const tool_calls = message.tool_calls?.map((call, index) => {
    const isRefused = refused.has('broken_arguments') && !isJson(call.function.arguments);
    return {
      ...call,
      ...(isRefused && { function: { ...call.function, arguments: '{}' } }),
      extra_content: (call_extras as Record<number, unknown> | undefined)?.[index],
    };
  });
  return { role, content, name, tool_calls, tool_call_id, reasoning_content, reasoning_details, extra_content };
}

function reader(draft: Draft, onText: (text: string) => void): (chunk: Chunk) => void {
  const addFragment = callAssembler(draft);
  return ({ choices, usage, error }) => {
    if (error) draft.fault = typeof error === 'string' ? { message: error } : error;
    if (typeof usage?.prompt_tokens === 'number') {
      const cached = usage.prompt_tokens_details?.cached_tokens ?? 0;
      draft.tokens = { input: usage.prompt_tokens, cached, output: usage.completion_tokens ?? 0 };
    }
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

function keepReasoning(kept: Draft['kept'], delta: Delta): void {
  for (const field of ['reasoning', 'reasoning_content'] as const) {
    if (delta[field]) kept[field] = ((kept[field] as string | undefined) ?? '') + delta[field];
  }
  if (delta.reasoning_details?.length) ((kept.reasoning_details ??= []) as unknown[]).push(...delta.reasoning_details);
  if (delta.extra_content) kept.extra_content = delta.extra_content;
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
