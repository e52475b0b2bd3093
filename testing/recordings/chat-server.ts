/** The server's side of Chat Completions, on loopback, for whatever plays a model. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../graph/errors.ts';
import { textOf, type NewMessage } from '../../graph/messages.ts';

export interface ChatRequest {
  model: string;
  messages: NewMessage[];
  tools?: { function: { name: string; description: string; parameters: object } }[];
  stream?: boolean;
  [other: string]: unknown;
}

export interface ChatServer {
  /** The base URL. */
  url: string;
  close(): Promise<void>;
}

type Respond = (request: ChatRequest, response: ServerResponse, raw: IncomingMessage) => void | Promise<void>;

/** What `respond` throws becomes a 400, which no client retries. */
export async function serveChat(respond: Respond): Promise<ChatServer> {
  const server = createServer((raw, response) => {
    json(raw)
      .then((request) => respond(request as ChatRequest, response, raw))
      .catch((error: unknown) => {
        if (response.headersSent) return void response.destroy();
        response.writeHead(400, { 'content-type': 'application/json' });
        response.end(JSON.stringify({ error: { type: 'invalid_request_error', message: messageOf(error) } }));
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

export function writeAnswer(
  request: ChatRequest,
  response: ServerResponse,
  answer: Pick<NewMessage, 'content' | 'tool_calls'>,
  usage?: { prompt_tokens: number; completion_tokens: number },
): void {
  const { content = null, tool_calls } = answer;
  const finish_reason = tool_calls?.length ? 'tool_calls' : 'stop';
  if (!request.stream) {
    const choices = [{ index: 0, message: { role: 'assistant', content, tool_calls }, finish_reason }];
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ choices, usage }));
    return;
  }
  const deltas = [
    ...(textOf(answer).match(/\S+\s*|\s+/g) ?? []).map((word) => ({ content: word })),
    ...(tool_calls ?? []).map((call, index) => ({ tool_calls: [{ index, ...call }] })),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`);
}
