/** Some servers ignore a request's format, and others only hold the model to it. Either way the model has not read it. */
import type { JsonObject } from '../../graph/json.ts';
import { textOf } from '../../graph/messages.ts';
import type { SentMessage } from '../../sdk/models/history.ts';
import type { ModelRequest } from '../../sdk/models/model.ts';

export function formatRule(format: JsonObject): string {
  return `Give your answer as JSON that fits this schema, and nothing else: ${JSON.stringify(format)}`;
}

export function messagesWithFormatRule({ messages, format }: ModelRequest): SentMessage[] {
  if (!format) return messages;
  const rule = formatRule(format);
  const [first, ...rest] = messages;
  // Many chat templates take only one system message.
  if (first?.role !== 'system') return [{ role: 'system', content: rule }, ...messages];
  const { content } = first;
  const joined = Array.isArray(content) ? [...content, { type: 'text', text: rule }] : `${textOf(first)}\n\n${rule}`;
  return [{ ...first, content: joined }, ...rest];
}
