/**
 * The MCP client reads messages with `JSON.parse`, which changes a long number. So each message is rewritten before the
 * client sees it, with such numbers of a tool's result as text. Others stay numbers: a schema's `maximum` must be one.
 */
import { ReadBuffer, STDIO_DEFAULT_MAX_BUFFER_SIZE } from '@modelcontextprotocol/client';
import { createParser, type EventSourceMessage, type EventSourceParser } from 'eventsource-parser';
import { isInexact, parseJsonKeepingDigits } from '../../graph/json-numbers.ts';
import { isPlainObject } from '../../graph/json.ts';

const NEWLINE = 0x0a;

function keepDigits(text: string): string {
  if (!text.includes('"structuredContent"')) return text;
  try {
    return JSON.stringify(withResultOf(JSON.parse(text), parseJsonKeepingDigits(text)));
  } catch {
    // The client has its own way with what is not JSON.
    return text;
  }
}

/** A message, or a batch of them, with the structured result of its exact reading. */
function withResultOf(message: unknown, exact: unknown): unknown {
  if (Array.isArray(message)) return message.map((each, index) => withResultOf(each, (exact as unknown[])[index]));
  if (!isPlainObject(message) || !isPlainObject(message.result)) return message;
  const { structuredContent } = (exact as { result: Record<string, unknown> }).result;
  return { ...message, result: { ...message.result, structuredContent } };
}

/** A result as the server's own schema describes it, with the numbers that were kept as text as numbers again. */
export function withNumbersRounded(result: unknown): unknown {
  const wasNumber = (text: string): boolean => /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) && isInexact(text);
  return JSON.parse(JSON.stringify(result), (_key, item: unknown) =>
    typeof item === 'string' && wasNumber(item) ? Number(item) : item,
  );
}

/** For stdio, where a message is a line. */
export class DigitKeepingBuffer extends ReadBuffer {
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;

  override append(chunk: Buffer): void {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      const lines = Buffer.concat([...this.#unfinished.splice(0), chunk.subarray(0, end)]).toString();
      this.#unfinishedBytes = 0;
      super.append(Buffer.from(lines.split('\n').map(keepDigits).join('\n')));
    }
    this.#unfinished.push(chunk.subarray(end));
    this.#unfinishedBytes += chunk.length - end;
    if (this.#unfinishedBytes > STDIO_DEFAULT_MAX_BUFFER_SIZE)
      throw new Error(`A message of the MCP server is over ${STDIO_DEFAULT_MAX_BUFFER_SIZE} bytes.`);
  }

  override clear(): void {
    this.#unfinished = [];
    this.#unfinishedBytes = 0;
    super.clear();
  }
}

/** For HTTP, where a message is a whole body or an event of a stream. */
export async function responseKeepingDigits(response: Response): Promise<Response> {
  const type = response.headers.get('content-type')?.toLowerCase() ?? '';
  if (!response.ok || !response.body) return response;
  if (type.includes('application/json')) return new Response(keepDigits(await response.text()), response);
  if (!type.includes('text/event-stream')) return response;
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(eventsKeepingDigits());
  return new Response(events.pipeThrough(new TextEncoderStream()), response);
}

function eventsKeepingDigits(): TransformStream<string, string> {
  let parser: EventSourceParser;
  return new TransformStream({
    start(output) {
      parser = createParser({
        onEvent: (event) => output.enqueue(eventText({ ...event, data: keepDigits(event.data) })),
        onRetry: (ms) => output.enqueue(`retry: ${ms}\n`),
      });
    },
    transform: (text) => parser.feed(text),
  });
}

function eventText({ id, event, data }: EventSourceMessage): string {
  const fields = Object.entries({ id, event, data: data.replaceAll('\n', '\ndata: ') });
  return `${fields.map(([name, value]) => (value === undefined ? '' : `${name}: ${value}\n`)).join('')}\n`;
}
