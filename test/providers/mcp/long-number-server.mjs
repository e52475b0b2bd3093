// An MCP server with 64-bit integers. Its JSON is written as text, because JavaScript could not hold them.
import { createInterface } from 'node:readline';

const INT64 = '{"type":"integer","maximum":9223372036854775807}';
const RESULTS = {
  initialize: '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"long","version":"1"}}',
  'tools/list': `{"tools":[{"name":"post","inputSchema":{"type":"object","properties":{"n":${INT64}}},"outputSchema":{"type":"object","properties":{"id":${INT64}}}}]}`,
  'tools/call': '{"content":[],"structuredContent":{"id":1830000000000000123,"size":1e21,"note":"退款"}}',
};

export function answerTo(request) {
  const { id, method } = JSON.parse(request);
  if (id === undefined) return undefined;
  const outcome = RESULTS[method] ? `"result":${RESULTS[method]}` : '"error":{"code":-32601,"message":"Unknown."}';
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`;
}

if (process.argv[2] === 'serve') {
  for await (const line of createInterface({ input: process.stdin })) {
    const answer = answerTo(line);
    // A byte at a time, so that numbers and characters may arrive in parts.
    if (answer) for (const byte of Buffer.from(`${answer}\n`)) process.stdout.write(Buffer.of(byte));
  }
}
