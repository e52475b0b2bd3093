import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, mcpTools, textOf, toolLoop } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { toMcpResult } from '../../../providers/mcp/result.ts';
import { serveChat } from '../../../testing/recordings/chat-server.ts';

let served: { tool: object; result: object };

/** Speaks the protocol by hand, since a server in JavaScript could not have these schemas. */
const server = await serveChat(({ id, method }, response) => {
  if (id === undefined) return void response.writeHead(202).end();
  const serverInfo = { name: 'other', version: '1' };
  const result = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo },
    'tools/list': { tools: [{ name: 'open', inputSchema: { type: 'object' }, ...served.tool }] },
    'tools/call': served.result,
  }[String(method)];
  const answer = result ? { result } : { error: { code: -32_601, message: 'Method not found' } };
  response
    .writeHead(200, { 'content-type': 'application/json' })
    .end(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
afterAll(() => server.close());

async function call(tool: object, result: object, args: object = {}, options: object = {}) {
  served = { tool, result };
  const tools = await mcpTools({ url: server.url, tools: { open: { effect: 'read', ...options } } });
  const model = scriptedModel(({ messages }) =>
    messages.length === 1 ? { calls: [{ name: 'open', args }] } : textOf(messages.at(-1)),
  );
  const agent = defineAgent({ name: 'clerk', graph: toolLoop({ tools }) });
  return testKit(agent, { model })
    .run({ message: 'Go.' })
    .finally(() => tools.close());
}

const text = (said: string) => [{ type: 'text', text: said }];
const withUrl = (pattern: string) => ({ type: 'object', properties: { url: { type: 'string', pattern } } });

test.each([
  [String.raw`^https\:`, true],
  [String.raw`^[\w-.]{5}:`, true],
  [String.raw`^\p{L}{5}:`, true],
  [String.raw`(?i)^HTTPS`, false],
  [String.raw`\Ahttps\:.*\z`, false],
])('takes a tool with the pattern %s', async (pattern, isChecked) => {
  const tool = { inputSchema: withUrl(pattern), outputSchema: withUrl(pattern) };
  const page = { url: 'https://shop.example' };
  const replyTo = async (args: object) => (await call(tool, { content: [], structuredContent: page }, args)).reply;
  expect(await replyTo(page)).toBe(JSON.stringify(page));
  expect((await replyTo({ url: 'ftp://shop.example' }))?.includes('INVALID_ARGUMENTS')).toBe(isChecked);
});

test('keeps text that says more than the structured result, for the node and the model', async () => {
  const outputSchema = { type: 'object', properties: { count: { type: 'number' } }, additionalProperties: false };
  const run = await call({ outputSchema }, { content: text('Two more are hidden.'), structuredContent: { count: 3 } });
  expect(run.calls[0]?.result).toEqual({ count: 3, mcpContent: text('Two more are hidden.') });
  expect(run.reply).toBe('Two more are hidden.\n{"count":3}');
});

test.each([
  ['{\n "count": 3\n}', { count: 3 }],
  ['Three', { result: 'Three' }],
])('leaves out the text %j, which only repeats it', async (said, structuredContent) => {
  expect((await call({}, { content: text(said), structuredContent })).calls[0]?.result).toEqual(structuredContent);
});

test("a policy judges the server's default, and the call is sent as it was asked", async () => {
  const inputSchema = { type: 'object', properties: { amount: { type: 'number', default: 500 } } };
  const paying = (limit: number) =>
    call({ inputSchema }, { content: text('Paid') }, {}, { approval: ({ amount }) => amount > limit });
  expect((await paying(100)).approvals).toHaveLength(1);
  expect((await paying(500)).calls.map(({ args, result }) => [args, result])).toEqual([[{}, 'Paid']]);
});

test('a result is not refused for its formats, since the effect has happened', async () => {
  const outputSchema = { type: 'object', properties: { at: { type: 'string', format: 'date-time' } } };
  const result = { content: [], structuredContent: { at: '' } };
  expect((await call({ outputSchema }, result, {}, { effect: 'at-most-once' })).reply).toBe('{"at":""}');
});

test('content is served on as it came, unless a forModel has cut it down', async () => {
  const content = [
    { type: 'image', data: 'aGk=', mimeType: 'image/png' },
    ...text('A receipt'),
    { type: 'resource', resource: { uri: 'file:///terms', text: 'Terms' } },
  ];
  const { calls, reply } = await call({}, { content });
  expect(toMcpResult(calls[0]?.result, reply!)).toEqual({ content });
  expect(toMcpResult(calls[0]?.result, 'Short').content).toEqual([...text('Short'), content[0], content[2]]);
});
