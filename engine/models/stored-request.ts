/** A model's request is stored with ranges of the checkpoint's messages in place of copies, so that cost stays linear. */
import { listIn, type State } from '../../graph/changes.ts';
import { toJson, type JsonObject } from '../../graph/json.ts';
import type { Message } from '../../graph/messages.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';

type Sent = ModelRequest['messages'][number];
type Range = { field: string; from: number; to: number };
type StoredRequest = Omit<ModelRequest, 'messages'> & { messages: (Sent | Range)[] };

function asSent({ role, content, name, tool_calls, tool_call_id, provider }: Sent): Sent {
  return { role, content, name, tool_calls, tool_call_id, provider };
}

const fingerprint = (message: Sent): string => JSON.stringify(asSent(message));
const gistOf = ({ content, tool_calls }: Sent): string | undefined =>
  (typeof content === 'string' && content) || tool_calls?.[0]?.function.arguments;
const messagesIn = (state: State, field: string): Message[] => listIn(state[field]) as Message[];

export function packRequest(request: ModelRequest, state: State, fields: string[]): JsonObject {
  // A request may be a short window on a long history, of which only the likely messages are worth a fingerprint.
  const gists = new Set(request.messages.map(gistOf));
  const likely = (message: Sent): string | undefined => (gists.has(gistOf(message)) ? fingerprint(message) : undefined);
  const prints = new Map(fields.map((field) => [field, messagesIn(state, field).map(likely)]));
  const places = new Map<string, Range>();
  for (const [field, list] of prints) {
    list.forEach((print, from) => !print || places.has(print) || places.set(print, { field, from, to: from + 1 }));
  }
  const messages: StoredRequest['messages'] = [];
  for (const message of request.messages) {
    const print = fingerprint(message);
    const last = messages.at(-1);
    if (last && 'field' in last && prints.get(last.field)?.[last.to] === print) last.to++;
    else messages.push({ ...(places.get(print) ?? message) });
  }
  return toJson({ ...request, messages }, 'request') as JsonObject;
}

/** `state` is the checkpoint that the call's step read. */
export function unpackRequest(stored: unknown, state: State): ModelRequest {
  const request = stored as StoredRequest;
  const messages = request.messages.flatMap((entry) =>
    'field' in entry ? messagesIn(state, entry.field).slice(entry.from, entry.to).map(asSent) : entry,
  );
  return { ...request, messages };
}
