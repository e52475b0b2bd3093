import { z } from 'zod';
import { listIn, type Change, type Identified } from './changes.ts';
import { Field } from './fields.ts';
import type { Json } from './json.ts';

const toolCall = z.object({
  id: z.string(),
  type: z.literal('function').default('function'),
  function: z.object({ name: z.string(), arguments: z.string() }),
});

export const messageSchema = z.object({
  id: z.string().min(1).optional(),
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  content: z.union([z.string(), z.array(z.looseObject({ type: z.string() })), z.null()]).default(null),
  name: z.string().optional(),
  tool_calls: z.array(toolCall).optional(),
  tool_call_id: z.string().optional(),
  /** On a tool result: the code of the error that it reports. Never sent to a model. */
  error: z.string().optional(),
  /** What a provider needs back on later turns, such as a reasoning signature. */
  provider: z.record(z.string(), z.unknown()).optional(),
});

const stored = messageSchema.transform(({ id, ...message }) => ({ id: id ?? crypto.randomUUID(), ...message }));
const removal = z.strictObject({ id: z.string(), remove: z.literal(true) });

export type ToolCall = z.output<typeof toolCall>;
/** A chat message in OpenAI's shape, plus an `id`. */
export type Message = z.output<typeof stored>;
/** A message as it is written: the `id` is made when it is missing. */
export type NewMessage = z.input<typeof messageSchema>;

/** A conversation. A new message is appended, one with a known `id` replaces it, and `{ id, remove: true }` deletes. */
export function messages(): Field<Message[], (NewMessage | z.input<typeof removal>)[]> {
  return new Field({
    kind: 'messages',
    value: z.array(stored).default([]),
    written: z.array(z.discriminatedUnion('role', [removal.extend({ role: z.undefined().optional() }), stored])),
    merge,
  });
}

function merge(current: Json | undefined, writes: Json[]): Change {
  const items = writes.flatMap(listIn) as Identified[];
  const ids = new Set(items.map((item) => item.id));
  const onlyAdds =
    ids.size === items.length &&
    !items.some((item) => item.remove) &&
    !(listIn(current) as Identified[]).some((item) => ids.has(item.id));
  return onlyAdds ? { append: items } : { merge: items };
}

/** A message's text, without its images or other parts. */
export function textOf(message: Pick<NewMessage, 'content'> | undefined): string {
  const content = message?.content ?? '';
  if (typeof content === 'string') return content;
  return content.map((part) => (typeof part.text === 'string' ? part.text : '')).join('');
}
