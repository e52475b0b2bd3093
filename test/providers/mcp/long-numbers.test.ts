import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from '@jest/globals';
import { mcpTools } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import { oneNodeAgent } from '../../support/one-node-agent.ts';
import { answerTo } from './long-number-server.mjs';

async function serve(request: IncomingMessage, response: ServerResponse) {
  const answer = answerTo(await text(request));
  if (answer === undefined) return void response.writeHead(202).end();
  if (request.url === '/json') return void response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
  const lines = answer.replace(',"result"', '\r\ndata: ,"result"');
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`: a " comment\r\nid: 1\r\ndata: \r\n\r\nevent: message\r\ndata: ${lines}\r\n\r\n`);
}
const http = createServer((request, response) => void serve(request, response));
await once(http.listen(0, '127.0.0.1'), 'listening');
afterAll(() => http.close().closeAllConnections());
const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;

test.each([
  ['stdio', { command: process.execPath, args: [resolve('test/providers/mcp/long-number-server.mjs'), 'serve'] }],
  ['a JSON body', { url: `${origin}/json` }],
  ['an event stream', { url: `${origin}/events` }],
])("keeps the digits of a long number in an effect's result, over %s", async (_transport, server) => {
  const tools = await mcpTools({ ...server, tools: ['post'] });
  try {
    const run = await testKit(oneNodeAgent('posts', (ctx) => ctx.call(tools[0]!, { n: 1 }), tools)).run({
      input: { given: null },
    });
    expect(run.status).toBe('succeeded');
    expect(run.calls[0]?.result).toEqual({ id: '1830000000000000123', size: 1e21, note: '退款' });
  } finally {
    await tools.close();
  }
});
