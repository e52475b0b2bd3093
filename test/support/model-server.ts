import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { serveChat, writeAnswer, type ChatRequest } from '../../testing/recordings/chat-server.ts';

/** A string as `args` is sent as it is, so it need not be JSON. */
export type ScriptedCall = { name: string; args?: unknown; id?: string };

export type Reply =
  | string
  | { text?: string; calls: ScriptedCall[] }
  /** A structured answer. */
  | { json: unknown }
  /** A whole HTTP response. A body that is not a string is sent as JSON. */
  | { status: number; body?: unknown; headers?: Record<string, string> }
  /** A stream of exactly these events. After them, the connection ends, is cut, or hangs. */
  | { events: unknown[]; after?: 'end' | 'cut' | 'hang' };

export type Received = ChatRequest & { path: string; headers: IncomingHttpHeaders };
export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;
type Script = Reply[] | ((request: Received) => Reply | Promise<Reply>);

export const USAGE = { prompt_tokens: 10, completion_tokens: 5 };

/** A model on loopback. It gives a list's replies in turn, or whatever a function returns. */
export async function startModelServer(script: Script = []) {
  const requests: Received[] = [];
  let callCount = 0;
  const server = await serveChat(async (body, response, { url = '', headers }) => {
    const request = { ...body, path: url, headers };
    requests.push(request);
    const reply = Array.isArray(script) ? script.shift() : await script(request);
    if (reply === undefined) throw new Error('The script has no reply left.');
    if (typeof reply === 'string') return writeAnswer(body, response, { content: reply }, USAGE);
    if ('json' in reply) return writeAnswer(body, response, { content: JSON.stringify(reply.json) }, USAGE);
    if ('events' in reply) return writeEvents(response, reply.events, reply.after);
    if ('status' in reply) {
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
      return void response.end(asText(reply.body ?? {}));
    }
    const tool_calls = reply.calls.map(({ name, args = {}, id = `call_${++callCount}` }) => ({
      id,
      type: 'function' as const,
      function: { name, arguments: asText(args) },
    }));
    writeAnswer(body, response, { content: reply.text, tool_calls }, USAGE);
  });
  return {
    ...server,
    requests,
    /** Makes this the default model of a server process. */
    env: { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: 'test-key', OPENAI_MODEL: 'test-model' },
    /** Replaces the script, and forgets the requests so far. */
    play(next: Script) {
      script = next;
      requests.length = 0;
    },
  };
}

function writeEvents(response: ServerResponse, events: unknown[], after = 'end') {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  response.write(events.map((event) => `data: ${asText(event)}\n\n`).join(''), () => {
    if (after === 'end') response.end();
    if (after === 'cut') response.socket?.end();
  });
}

function asText(value: unknown) {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
