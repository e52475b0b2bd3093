import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import type { Client } from '../../support/client.ts';
import { personWith } from '../../support/people.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const finishers: (() => void)[] = [];
const slow = defineTool({
  name: 'slow',
  description: '',
  input: z.object({ label: z.string() }),
  run: () => new Promise<string>((resolve) => finishers.push(() => resolve('a secret'))),
});
const stack = useStack({ config: { agents: [lineAgent('quick', { only: () => {} })], tools: [slow] } });

/** Each stays open until the tool ends, or for ever. */
function requestsOf({ url, key }: Client, threadId: string) {
  const headers = {
    authorization: `Bearer ${key}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const post = (path: string, body: object) =>
    fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) });
  const params = { name: 'slow', arguments: { label: `mcp ${key}` } };
  return [
    fetch(`${url}/v1/threads/${threadId}/events`, { headers }),
    post('/v1/tools/slow/calls?wait=30', { args: { label: `rest ${key}` } }),
    post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  ];
}

test("a removed person and an expired key lose MCP, tool calls and a thread's stream, open or new", async () => {
  const { threadId } = await stack.run({ agent: 'quick' });
  const holders = [await personWith(stack, 'admin', 'leaver'), await personWith(stack, 'client', 'temp')];
  const endings = holders
    .flatMap((holder) => requestsOf(holder, threadId))
    .map((request) => request.then((response) => response.text()).catch(() => 'cut off'));
  await until(() => finishers.length === 4);

  await stack.send('DELETE', '/v1/people/leaver');
  await stack.runtime.db.apiKey.updateMany({ where: { name: 'temp' }, data: { expiresAt: new Date(0) } });
  expect(await Promise.all(endings)).toEqual(Array(6).fill('cut off'));
  const again = await Promise.all(holders.flatMap((holder) => requestsOf(holder, threadId)));
  expect(again.map(({ status }) => status)).toEqual(Array(6).fill(401));
  for (const finish of finishers) finish();
});
