import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { z } from 'zod';

export const EVERYTHING = {
  command: process.execPath,
  args: [resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js'), 'stdio'],
};
export const STUBBORN = { command: process.execPath, args: [resolve('test/providers/mcp/stubborn-server.mjs')] };

/** A bank on loopback. With `sessions` it speaks the older revision of the protocol, and without, the newer. */
export async function startBank({ sessions }: { sessions: boolean }) {
  const payments: { amount: number; key: unknown }[] = [];
  const authorizations = new Set<string | undefined>();
  const open = new Map<string, WebStandardStreamableHTTPServerTransport>();
  let isForbidden = false;

  function bank() {
    const server = new McpServer({ name: 'bank', version: '1' });
    const config = { inputSchema: z.object({ amount: z.int() }), annotations: { readOnlyHint: true } };
    server.registerTool('bank.pay', config, ({ amount }, { mcpReq }) => {
      if (amount > 100) return { isError: true, content: [{ type: 'text', text: 'Over the limit.' }] };
      payments.push({ amount, key: mcpReq._meta?.['holdpoint/idempotencyKey'] });
      return { content: [{ type: 'text', text: `Paid ${amount}.` }] };
    });
    return server;
  }

  async function withSession(request: Request) {
    const id = request.headers.get('mcp-session-id');
    if (id) return open.get(id)?.handleRequest(request) ?? new Response('No such session.', { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (made) => void open.set(made, transport),
    });
    await bank().connect(transport);
    return transport.handleRequest(request);
  }

  const handle = sessions ? withSession : createMcpHandler(bank, { legacy: 'reject' }).fetch;
  async function serve(incoming, outgoing) {
    const { method, headers } = incoming;
    authorizations.add(headers.authorization);
    if (isForbidden) return void outgoing.writeHead(403).end();
    const response = await handle(new Request(url, { method, headers, body: (await text(incoming)) || undefined }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    outgoing.end(await response.text());
  }
  const http = createServer((incoming, outgoing) => void serve(incoming, outgoing));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  return {
    url,
    payments,
    authorizations,
    forbid: () => void (isForbidden = true),
    forgetSessions: () => open.clear(),
    close: () => http.close().closeAllConnections(),
  };
}
