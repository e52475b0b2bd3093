/** How the outcome of a tool call reads to a model. */
import type { Failure } from '../../graph/errors.ts';
import { textOf, type NewMessage, type ToolCall } from '../../graph/messages.ts';
import { excerpt } from '../models/excerpt.ts';
import type { Tool } from '../tool.ts';

/** One call that a model asked for. `key` names it in the journal, and is the id of its result. */
export type KeyedCall = { key: string; call: ToolCall };

export interface Told {
  content: string;
  error?: string;
}

const OUTAGE_MARK = '"outage":true}}';

/** In characters: about 10,000 tokens. A result stays in its thread, and is sent again on every later turn. */
const MAX_RESULT_LENGTH = 40_000;

export function resultMessage({ key, call }: KeyedCall, told: Told, editedArgs?: unknown, length?: number): NewMessage {
  return { id: key, role: 'tool', tool_call_id: call.id, ...told, content: resultText(told, editedArgs, length) };
}

export function resultText({ content }: Told, editedArgs?: unknown, length = MAX_RESULT_LENGTH): string {
  const edit = `An approver changed the arguments to ${JSON.stringify(editedArgs)}. With those, the result is:\n`;
  return (editedArgs === undefined ? '' : edit) + excerpt(content, length);
}

export function toldSuccess(tool: Tool | undefined, result: unknown): Told {
  if (result === null || result === undefined) {
    // Told that a payment was "not found", a model would try to pay again.
    if (tool?.effect) return { content: 'The call was carried out, and returned nothing.' };
    return toldFailure({ code: 'NOT_FOUND', message: 'The tool found nothing.' });
  }
  try {
    return { content: asText(tool?.definition.forModel?.(result) ?? result) };
  } catch {
    // The call has happened, and a fault in `forModel` must not hide that.
    return { content: asText(result) };
  }
}

export function toldFailure({ code, message, transient }: Failure & { transient?: boolean }): Told {
  const isOutage = transient === true || code === 'TOOL_FAILED';
  return { content: JSON.stringify({ error: { code, message, ...(isOutage && { outage: true }) } }), error: code };
}

/** Whether the tool was unwell, as opposed to having said no. */
export function reportsOutage(result: NewMessage): boolean {
  return result.error !== undefined && textOf(result).endsWith(OUTAGE_MARK);
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
