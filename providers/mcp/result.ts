/**
 * What `ctx.call` gives of an MCP result: its structured value, or else its text. Content that says more goes beside
 * the value's fields as `mcpContent`, and a value that has no fields then stands in `mcpValue`.
 */
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isJson } from '../../graph/json-text.ts';
import { isPlainObject } from '../../graph/json.ts';

type Content = CallToolResult['content'];

export function resultOf(content: Content, structured: unknown): unknown {
  if (structured === undefined) {
    if (content.length === 0) return null;
    return content.every((part) => part.type === 'text') ? textIn(content) : { mcpContent: content };
  }
  const mcpContent = content.filter((part) => part.type !== 'text' || !repeats(part.text, structured));
  if (mcpContent.length === 0) return structured;
  return { ...(isPlainObject(structured) ? structured : { mcpValue: structured }), mcpContent };
}

/** The protocol asks for the value as text too. Python's servers put it under `result`, and give a text for each item. */
function repeats(text: string, structured: unknown): boolean {
  const wrapped = isPlainObject(structured) ? structured.result : undefined;
  const readings = isJson(text) ? [text, JSON.parse(text), parseJsonKeepingDigits(text)] : [text];
  const values = [structured, wrapped, ...(Array.isArray(wrapped) ? (wrapped as unknown[]) : [])];
  return !text.trim() || values.some((value) => readings.some((reading) => isDeepStrictEqual(reading, value)));
}

/** The value that the server's output schema describes. */
export function structuredIn(result: unknown): unknown {
  if (!isPlainObject(result) || !result.mcpContent) return result;
  const { mcpContent: _content, ...fields } = result;
  return 'mcpValue' in fields ? fields.mcpValue : fields;
}

/** The reverse of `resultOf`, for serving a result. `text` is what a model would be told of it. */
export function toMcpResult(result: unknown, text: string): CallToolResult {
  const structured = structuredIn(result);
  const own = isPlainObject(result) && Array.isArray(result.mcpContent) ? (result.mcpContent as Content) : [];
  const isOnlyContent = own.length > 0 && isDeepStrictEqual(structured, {});
  const asText = (said: string): Content => [{ type: 'text', text: said }];
  const isWhole = own.length > 0 && text === forModel(result);
  return {
    content: isWhole
      ? [...own, ...(isOnlyContent ? [] : asText(JSON.stringify(structured)))]
      : [...asText(text), ...own.filter(({ type }) => type !== 'text')],
    ...(isPlainObject(structured) && !isOnlyContent && { structuredContent: structured }),
  };
}

export function forModel(result: unknown): unknown {
  if (!isPlainObject(result) || !result.mcpContent) return result;
  const text = textIn(result.mcpContent as Content);
  return Object.keys(result).length > 1 ? `${text}\n${JSON.stringify(structuredIn(result))}` : text;
}

export function textIn(content: Content): string {
  const lines = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `${part.name}: ${part.uri}`;
    return part.type === 'resource' && 'text' in part.resource ? part.resource.text : `[${part.type} not shown]`;
  });
  return lines.join('\n');
}
