import { expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, messages, Send, START, StateGraph, z } from 'holdpoint';
import { followRun } from '../support/events.ts';
import { endUser, JWT_SECRET, personWith } from '../support/people.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const MEGABYTE = 'x'.repeat(2 ** 20);
const huge = defineTool({ name: 'huge', description: '', input: z.object({}), run: () => MEGABYTE.repeat(5) });
const fanning = new StateGraph({})
  .addNode('work', () => {})
  .addConditionalEdges(START, () => Array.from({ length: 1001 }, (_, index) => new Send('work', index)), ['work'])
  .addEdge('work', END);
const seeing = new StateGraph({ messages: messages() }).addNode('look', () => {});

const stack = useStack({
  env: {
    HOLDPOINT_JWT_SECRET: JWT_SECRET,
    HOLDPOINT_USER_REQUESTS_PER_MINUTE: '3',
    HOLDPOINT_MAX_STREAMS: '2',
    HOLDPOINT_MAX_QUEUED_RUNS: '5',
  },
  config: {
    agents: [
      lineAgent('asks', {
        ask: async (_state, ctx) => {
          await ctx.interrupt('?');
        },
      }),
      lineAgent('hoards', { keep: () => ({ n: 1 }), hoard: () => ({ log: Array<string>(33).fill(MEGABYTE) }) }),
      lineAgent(
        'fetches',
        {
          fetch: async (_state, ctx) => {
            await ctx.call(huge, {});
          },
        },
        { tools: [huge] },
      ),
      defineAgent({ name: 'sees', graph: seeing.addEdge(START, 'look').addEdge('look', END).compile() }),
      defineAgent({ name: 'fans', graph: fanning.compile() }),
    ],
  },
});

test('refuses a body that is too large or too deep, and stores nothing', async () => {
  const client = await personWith(stack, 'client', 'client', 'bodies');
  expect((await client.send('POST', '/v1/runs', { agent: 'asks', message: MEGABYTE.repeat(4) })).body).toMatchObject({
    status: 413,
    code: 'BODY_TOO_LARGE',
  });
  const deep = `{"agent":"asks","metadata":{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}}`;
  expect((await client.send('POST', '/v1/runs', deep)).body).toMatchObject({
    status: 400,
    detail: expect.stringContaining('64 levels'),
  });
  expect(await client.list('/v1/runs')).toEqual([]);
});

test.each([
  ['hoards', 'STATE_LIMIT', '33554432', { n: 1, log: [] }],
  ['fetches', 'TOOL_FAILED', '4194304', { log: [] }],
  ['fans', 'FAN_OUT_LIMIT', '1000', {}],
])('a run that %s too much fails with %s, and its state is whole', async (agent, code, limit, output) => {
  expect(await stack.run({ agent })).toMatchObject({
    status: 'failed',
    error: { code, message: expect.stringContaining(limit) },
    output,
  });
});

test('tells a caller that sends too many requests when to come back, and nobody else', async () => {
  const user = await endUser(stack, 'eager');
  await times(3, () => user.get('/v1/runs'));
  const { status, headers, body } = await user.send('GET', '/v1/runs');
  expect([status, body.code]).toEqual([429, 'TOO_MANY_REQUESTS']);
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await (await endUser(stack, 'calm')).send('GET', '/v1/runs')).status).toBe(200);
});

test('bounds the open streams of a key, and counts a closed one no more', async () => {
  const client = await personWith(stack, 'client', 'client', 'streams');
  const { id } = await client.run({ agent: 'asks' });
  const streams = await times(2, () => followRun(client, id));
  expect((await client.send('GET', `/v1/runs/${id}/events`)).body).toMatchObject({
    status: 429,
    code: 'TOO_MANY_STREAMS',
  });
  streams.pop()?.close();
  streams.push(await until(() => followRun(client, id).catch(() => undefined)));
  for (const stream of streams) stream.close();
});

test('bounds the queued runs of a tenant, and takes more once they have gone', async () => {
  const client = await personWith(stack, 'client', 'client', 'flood');
  const submit = () => client.send('POST', '/v1/runs', { agent: 'asks', threadKey: 'one' });
  await client.run({ agent: 'asks', threadKey: 'one' });
  await until(async () => (await submit(), (await client.list('/v1/runs?status=queued')).length === 5));
  const refused = await submit();
  expect([refused.status, refused.body.code, refused.headers.get('retry-after')]).toEqual([429, 'TOO_MANY_RUNS', '5']);
  expect(
    (await (await personWith(stack, 'client', 'client', 'quiet')).send('POST', '/v1/runs', { agent: 'asks' })).status,
  ).toBe(202);

  const queued = await client.list<{ id: string }>('/v1/runs?status=queued');
  expect(queued).toHaveLength(5);
  await client.post(`/v1/runs/${queued[0]?.id}/cancel`);
  await until(async () => (await submit()).status === 202);
});

test("takes a phone's photo beyond the limit of a body, and no text beside it", async () => {
  const client = await personWith(stack, 'client', 'client', 'photos');
  const submit = (photoMegabytes: number, text: string) => {
    const photo = {
      type: 'image',
      mimeType: 'image/jpeg',
      data: Buffer.alloc(photoMegabytes * 1e6).toString('base64'),
    };
    const input = { messages: [{ role: 'user', content: [photo, { type: 'text', text }] }] };
    return client.send('POST', '/v1/runs', { agent: 'sees', input });
  };
  expect((await submit(3.5, 'It came broken.')).status).toBeLessThan(300);
  expect((await submit(3.5, MEGABYTE.repeat(5))).status).toBe(413);
  expect((await submit(13, 'It came broken.')).body.detail).toContain('16777216');
});
