import type { Message } from '../../graph/messages.ts';
import { callsTools, resultsOf } from '../models/history.ts';
import type { KeyedCall } from './results.ts';

/** A model's own call ids may be empty or reused, so a call is known by its message and its place in it. */
export function keyedCalls(message: Message | undefined): KeyedCall[] {
  return message?.tool_calls?.map((call, index) => ({ key: `${message.id}#${index}`, call })) ?? [];
}

/** The calls of the last message that asked for any, if they have no result yet. A fallback reply may follow it. */
export function unansweredCalls(messages: readonly Message[]): KeyedCall[] {
  const position = messages.findLastIndex(callsTools);
  if (position < 0) return [];
  const results = resultsOf(messages, position);
  return keyedCalls(messages[position]).filter((_call, index) => !results[index]);
}
