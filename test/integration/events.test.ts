import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { beforeEach, expect, test } from '@jest/globals';
import { defineAgent, END, Send, START, StateGraph, z } from 'holdpoint';
import { followRun } from '../support/events.ts';
import { newGate, oneNodeAgent } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

let gate: ReturnType<typeof newGate>;
beforeEach(() => void (gate = newGate()));

const WIDTH = 25;
const graph = new StateGraph({ answer: z.unknown().optional() })
  .addNode('first', (_state, ctx) => gate.pass().then(() => ctx.emit({ progress: 'a\n\nb' })))
  .addNode('ask', async (_state, ctx) => ({ answer: await ctx.interrupt('Go on?') }))
  .addNode('each', () => {})
  .addEdge(START, 'first')
  .addEdge('first', 'ask')
  .addConditionalEdges('ask', () => Array.from({ length: WIDTH }, (_, at) => new Send('each', at)), ['each'])
  .addEdge('each', END)
  .compile();
const flood = oneNodeAgent('flood', async (ctx, given) => {
  const { bursts, each } = given as { bursts: number; each: number };
  await gate.pass();
  for (let burst = 0; burst < bursts; burst++, await nextTurn()) {
    for (let count = 0; count < each; count++) ctx.emit('x'.repeat(50_000));
  }
});
const stack = useStack({ config: { agents: [defineAgent({ name: 'wide', graph }), flood] } });

async function answer(id: string) {
  const { interrupts } = await stack.rest(id);
  await stack.post(`/v1/runs/${id}/resume`, { interruptId: interrupts[0]?.id, value: 'yes' });
}

test('tells of statuses, custom events and steps as they happen, and ends with the run', async () => {
  const { id } = await stack.submit({ agent: 'wide' });
  const events = await followRun(stack, id);
  await events.hears('status');
  gate.open();
  await until(() => events.of('status').at(-1)?.data.status === 'waiting');
  expect(events.of('custom')).toMatchObject([{ data: { progress: 'a\n\nb' } }]);
  expect(events.of('step')).toMatchObject([{ data: { node: 'first' } }]);

  await answer(id);
  expect(await events.over).toBe(true);
  expect(events.of('step')[1]?.data).toMatchObject({ node: 'ask', update: { answer: 'yes' } });
  expect(events.heard.at(-1)).toEqual({ event: 'end', data: await stack.read(id) });
});

test('gives a reader that comes back with Last-Event-ID every step once', async () => {
  gate.open();
  const { id } = await stack.submit({ agent: 'wide' });
  await answer(id);
  const seen: unknown[] = [];
  for (let lastId: string | undefined; ;) {
    const events = await followRun(stack, id, lastId && { 'last-event-id': lastId });
    await until(() => events.of('step').length + events.of('end').length);
    events.close();
    const [next] = events.of('step');
    if (!next) break;
    seen.push(next.data.id);
    lastId = next.id;
  }
  expect(seen).toHaveLength(WIDTH + 2);
  expect(new Set(seen)).toEqual(new Set((await stack.steps(id)).map((step) => step.id)));
});

test('sends heartbeats while nothing happens', async () => {
  gate.open();
  const events = await followRun(stack, (await stack.run({ agent: 'wide' })).id);
  await events.hears('comment');
  events.close();
  expect(events.heard.map(({ event }) => event)).toEqual(['step', 'status', 'comment']);
});

test('cuts off a reader that never reads, and lets the run finish', async () => {
  const { id } = await stack.submit({ agent: 'flood', input: { given: { bursts: 1000, each: 1 } } });
  const request = get(`${stack.url}/v1/runs/${id}/events`, { headers: { authorization: `Bearer ${stack.key}` } });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  gate.open();
  expect((await stack.ended(id)).status).toBe('succeeded');

  let received = 0;
  response.on('data', ({ length }) => (received += length));
  await expect(once(response, 'end')).rejects.toThrow('aborted');
  expect(received).toBeLessThan(25_000_000);
});

test('keeps a reader that reads through a burst of events', async () => {
  const { id } = await stack.submit({ agent: 'flood', input: { given: { bursts: 1, each: 40 } } });
  const events = await followRun(stack, id);
  await events.hears('status');
  gate.open();
  expect([await events.over, events.of('custom').length]).toEqual([true, 40]);
});
