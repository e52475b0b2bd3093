/** Messages are stored in OpenAI's shape, and travel here in LangChain's. */
import { z } from 'zod';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isPlainObject } from '../../graph/json.ts';
import type { Message, ToolCall } from '../../graph/messages.ts';
import { invalid, parseRequest } from '../../runtime/requests/refusal.ts';
import { unansweredCalls } from '../../sdk/tool-loop/history.ts';

const TYPES = { user: 'human', assistant: 'ai', tool: 'tool', system: 'system', developer: 'system' } as const;

export interface LangChainMessage {
  id: string;
  type: (typeof TYPES)[keyof typeof TYPES] | 'remove';
  content: NonNullable<Message['content']>;
  [more: string]: unknown;
}

export function toLangChain(message: Message | { id: string; remove: true }): LangChainMessage {
  if ('remove' in message) return { id: message.id, type: 'remove', content: '' };
  const { id, role, content, name, tool_calls = [], tool_call_id, error } = message;
  const calls = tool_calls.map(toolCallOf);
  return {
    id,
    type: TYPES[role],
    content: content ?? '',
    name,
    additional_kwargs: {},
    response_metadata: {},
    ...(role === 'tool' && { tool_call_id, status: error === undefined ? 'success' : 'error' }),
    ...(role === 'assistant' && {
      tool_calls: calls.filter(({ type }) => type === 'tool_call'),
      invalid_tool_calls: calls.filter(({ type }) => type !== 'tool_call'),
    }),
  };
}

function toolCallOf({ id, function: { name, arguments: text } }: ToolCall): { type: string; [more: string]: unknown } {
  try {
    return { type: 'tool_call', id, name, args: z.looseObject({}).parse(parseJsonKeepingDigits(text)) };
  } catch {
    return { type: 'invalid_tool_call', id, name, args: text, error: 'The arguments are not a JSON object.' };
  }
}

const kind = z.enum(['human', 'user', 'ai', 'assistant', 'system', 'developer', 'tool', 'remove']);

/** Brings LangChain's other ways to write a message to the plain one: a text, a pair, and a serialised class. */
function plain(given: unknown): unknown {
  if (typeof given === 'string') return { type: 'human', content: given };
  if (Array.isArray(given)) return { type: given[0], content: given[1] };
  if (!isPlainObject(given)) return given;
  if (!Array.isArray(given.id)) return { ...given, type: given.role ?? given.type };
  const className = String(given.id.at(-1));
  return { ...(given.kwargs as object), type: className.replace(/Message(Chunk)?$/, '').toLowerCase() };
}

const sentMessage = z.preprocess(
  plain,
  z.object({
    type: kind,
    id: z.string().nullish(),
    content: z.unknown().optional(),
    name: z.string().nullish(),
    tool_calls: z.array(z.unknown()).nullish(),
    tool_call_id: z.string().nullish(),
  }),
);

type Sent = z.infer<typeof sentMessage>;

const roleOf = ({ type }: Sent): string => (type === 'human' ? 'user' : type === 'ai' ? 'assistant' : type);

/**
 * What a client's messages add to a conversation. Some front ends send all of it again. Some make up a successful result
 * for each call that a stopped run left open: those give way to the recorded outcomes, which the next turn writes.
 */
export function fromLangChain(field: string, given: unknown, history: Message[], isEndUser: boolean): object[] {
  const stored = new Map(history.map((message) => [message.id, message]));
  const openCalls = new Set(unansweredCalls(history).map(({ call }) => call.id));
  function isKnown(sent: Sent): boolean {
    const known = stored.get(sent.id ?? '');
    if (!known) return sent.type === 'tool' && !isEndUser && openCalls.has(sent.tool_call_id ?? '');
    const { type, content } = toLangChain(known);
    const isSameKind = sent.type === type || sent.type === known.role;
    return isSameKind && JSON.stringify(sent.content ?? '') === JSON.stringify(content);
  }

  return parseRequest(z.array(sentMessage), [given].flat(), field)
    .filter((sent) => !isKnown(sent))
    .map((sent) => {
      const { type, id, content, name } = sent;
      // An end user's id is not kept, since it could replace another message.
      if (isEndUser) return { role: roleOf(sent), content };
      if (type === 'tool' || sent.tool_calls?.length)
        throw invalid(`${field}: a client cannot write tool calls or their results. Only the agent makes those.`);
      if (type !== 'remove') return { role: roleOf(sent), content, ...(id && { id }), ...(name && { name }) };
      if (!stored.has(id ?? '')) throw invalid(`${field}: there is no message "${id}" to remove.`);
      return { id, remove: true };
    });
}
