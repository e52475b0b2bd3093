/**
 * /v1 shows an end user their thread as it is now, and the output of each run. LangGraph's API also reads the past, which
 * holds drafts, and messages that staff have since removed or replaced. So an end user sees only the part that is still there.
 */
import { isDeepStrictEqual } from 'node:util';
import type { LangChainMessage } from './messages.ts';

type Values = Record<string, unknown>;

/** Whether a message is in one of these conversations, with the same content. */
export function isStillIn(present: Values, messageFields: readonly string[]): (message: LangChainMessage) => boolean {
  const messages = messageFields.flatMap((field) => (present[field] ?? []) as LangChainMessage[]);
  const contents = new Map(messages.map(({ id, content }) => [id, content]));
  return ({ id, content }) => isDeepStrictEqual(contents.get(id), content);
}

/** What of a past state the present one still holds. `isOutput` says that a run ended with it, which keeps all but messages. */
export function stillVisible(
  past: Values,
  present: Values,
  messageFields: readonly string[],
  isOutput: boolean,
): Values {
  const isStillThere = isStillIn(present, messageFields);
  const fields = Object.entries(past).flatMap(([field, value]): [string, unknown][] => {
    if (messageFields.includes(field)) return [[field, (value as LangChainMessage[]).filter(isStillThere)]];
    return isOutput || isDeepStrictEqual(value, present[field]) ? [[field, value]] : [];
  });
  return Object.fromEntries(fields);
}
