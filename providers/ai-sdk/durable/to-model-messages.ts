import type { ModelMessage } from 'ai';
import type { NewMessage } from '../../../graph/messages.ts';
import { validHistory } from '../../../sdk/models/history.ts';
import { promptOf } from '../prompt.ts';

/** A thread's messages as the `messages` of `generateText`, `streamText` or an agent. */
export function toModelMessages(messages: readonly NewMessage[]): ModelMessage[] {
  return promptOf(validHistory(messages), { author: '', specificationVersion: 'v3', owesReasoning: false });
}
