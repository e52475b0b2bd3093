import type { NewMessage } from '../../graph/messages.ts';
import type { ModelRequest } from './model.ts';

export type SentMessage = ModelRequest['messages'][number];
export type SentCall = NonNullable<SentMessage['tool_calls']>[number];

const NO_RESULT = JSON.stringify({
  error: { code: 'NO_RESULT', message: 'No result was recorded for this call. Do not assume that it ran.' },
});

/**
 * A history that any provider accepts: each tool call is followed by exactly one result, and no result stands alone.
 * One that was valid already is unchanged, but for the fields that only Holdpoint reads.
 */
export function validHistory(messages: readonly NewMessage[]): SentMessage[] {
  return messages.flatMap((message, position): SentMessage[] => {
    const { id: _id, error: _error, tool_calls: _calls, tool_call_id: _callId, ...rest } = message;
    if (message.role === 'tool') return [];
    if (!callsTools(message)) return [{ ...rest, content: rest.content ?? '' }];
    const results = resultsOf(messages, position);
    const calls = withDistinctIds(message.tool_calls, (index) => `call_${position}_${index}`).map(withValidName);
    return [
      { ...rest, content: rest.content ?? null, tool_calls: calls },
      ...calls.map(({ id }, index): SentMessage => {
        const { content, name } = results[index] ?? { content: NO_RESULT };
        return { role: 'tool', content: content ?? '', tool_call_id: id, ...(name && { name }) };
      }),
    ];
  });
}

export function callsTools<M extends SentMessage>(message: M): message is M & Required<Pick<M, 'tool_calls'>> {
  return message.role === 'assistant' && Boolean(message.tool_calls?.length);
}

/**
 * The result of each call of the message at `position`. Ids may be empty or reused, so the search ends at the next
 * message that calls tools, and calls that share an id take their results in order.
 */
export function resultsOf<M extends SentMessage>(messages: readonly M[], position: number): (M | undefined)[] {
  const byId = new Map<string, M[]>();
  for (let at = position + 1, next = messages[at]; next && !callsTools(next); next = messages[++at]) {
    if (next.role !== 'tool') continue;
    const id = next.tool_call_id ?? '';
    if (!byId.get(id)?.push(next)) byId.set(id, [next]);
  }
  return (messages[position]?.tool_calls ?? []).map(({ id }) => byId.get(id)?.shift());
}

/** Replaces each id that is empty, or that an earlier call of the same message has. */
export function withDistinctIds(calls: readonly SentCall[], newId: (index: number) => string): SentCall[] {
  const seen = new Set(['']);
  return calls.map((call, index) => {
    const id = seen.has(call.id) ? newId(index) : call.id;
    seen.add(id);
    return { ...call, id, type: 'function' };
  });
}

/** A model may invent a name, such as `tools.pay`, that its own provider then refuses to read back. */
function withValidName(call: SentCall): SentCall {
  const name = call.function.name.replaceAll(/[^\w-]/g, '_').slice(0, 64) || '_';
  return { ...call, function: { ...call.function, name } };
}
