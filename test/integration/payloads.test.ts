import { afterAll, describe, expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, Send, START, StateGraph, toolLoop, ToolError, z } from 'holdpoint';
import type { CallView } from '../../api/types.ts';
import { followRun } from '../support/events.ts';
import { startModelServer } from '../support/model-server.ts';
import { oneNodeAgent } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';

const TEXTS = ['a\0b', '\ud800 and \udc00', '\\u0000', '"quoted"', '123', 'null', '{"a":1}', '2026-01-01T00:00:00Z'];
/** As JSON, which is the only way to write an own `__proto__`, and compares every key. */
const VALUES = [
  ...['a\0b\ud800', '123', '{"a":1}', ''].map((text) => JSON.stringify(text)),
  'null',
  'false',
  '[]',
  '[null,[1e+21,0.1,9007199254740991]]',
  '{"\\u0000\\ud800":1,"b":2,"a":3}',
  '{"$type":"DateTime","value":"x"}',
  '{"$type":"Json","value":"[1]"}',
  '[{"$type":"Unheard","value":1},{"$type":"BigInt","value":"1"},{"$type":"Raw","value":2}]',
  '{"prisma__type":"bigint","prisma__value":"1"}',
  '{"__proto__":{"isAdmin":true},"constructor":1,"toJSON":2}',
];

const echo = defineTool({
  name: 'echo',
  description: 'Gives its arguments back.',
  input: z.unknown(),
  effect: 'idempotent',
  approval: true,
  run: (args) => args,
});
const refuse = defineTool({
  name: 'refuse',
  description: 'Refuses, in the words that it is given.',
  input: z.string(),
  run: (text) => Promise.reject(new ToolError('REFUSED', text)),
});
const relay = new StateGraph({ given: z.unknown(), sent: z.unknown().optional(), other: z.boolean().optional() })
  .addNode('sent', (sent: unknown) => ({ sent }))
  .addNode('other', () => ({ other: true }))
  .addConditionalEdges(START, ({ given }) => [new Send('sent', given), 'other'], ['sent', 'other'])
  .addEdge('sent', END)
  .addEdge('other', END)
  .compile();

const model = await startModelServer(({ messages }) => messages.at(-1)?.content as string);
afterAll(() => model.close());
const agents = [
  oneNodeAgent(
    'echo',
    async (ctx, given) => {
      const kept = await ctx.once(() => given);
      const returned = await ctx.call(echo, given);
      return { kept, returned, answer: await ctx.interrupt(given) };
    },
    [echo],
  ),
  oneNodeAgent('refused', (ctx, given) => ctx.call(refuse, given as string), [refuse]),
  defineAgent({ name: 'relay', graph: relay }),
  defineAgent({ name: 'parrot', graph: toolLoop() }),
];
const stack = useStack({ config: { agents }, env: model.env });

const asJson = (places: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(places).map(([place, value]) => [place, JSON.stringify(value)]));
const expectEverywhere = (json: string, places: Record<string, unknown>) =>
  expect(asJson(places)).toEqual(Object.fromEntries(Object.keys(places).map((place) => [place, json])));

describe.each(VALUES)('the value %s', (json) => {
  const given = JSON.parse(json);

  test('is read back unchanged from a run, its calls, its approval and its question', async () => {
    const { id, threadId } = await stack.run({ agent: 'echo', input: { given }, metadata: { given } });
    const approval = await stack.decide((await stack.pendingApproval(id)).id, 'approve');
    const [question] = (await stack.rest(id)).interrupts;
    await stack.post(`/v1/runs/${id}/resume`, { interruptId: question?.id, value: given });
    const run = await stack.ended(id);
    const [step] = await stack.steps(id);
    const call = await stack.get<CallView>(`/v1/calls/${step?.calls[1]?.id}`);
    const audited = (await stack.audit(id)).find(({ action }) => action === 'approval.requested');

    expect(run).toMatchObject({ status: 'succeeded', error: null });
    expectEverywhere(json, {
      ...(run.output.result as object),
      input: run.input.given,
      metadata: run.metadata.given,
      state: (await stack.thread(threadId)).state.given,
      update: Object(step?.update?.result).returned,
      question: question?.value,
      approval: approval.args,
      requested: approval.requestedArgs,
      audited: audited?.detail.args,
      effectArgs: run.effects[0]?.args,
      effectResult: run.effects[0]?.result,
      listedArgs: step?.calls[1]?.args,
      callArgs: call.args,
      callResult: call.result,
    });
  });

  test('passes unchanged through a Send and a merge', async () => {
    const run = await stack.run({ agent: 'relay', input: { given } });
    const step = (await stack.steps(run.id)).find(({ node }) => node === 'sent');
    expectEverywhere(json, { output: run.output.sent, sent: step?.sent, update: step?.update?.sent });
  });
});

test.each(VALUES.filter((json) => json.startsWith('{')))('%s is kept whole as the metadata itself', async (json) => {
  const run = await stack.run({ agent: 'relay', input: { given: 1 }, metadata: JSON.parse(json) });
  expect(JSON.stringify(run.metadata)).toBe(json);
});

describe.each(TEXTS)('the text %j', (text) => {
  test("is read back unchanged as a tool's error and as a comment", async () => {
    const refused = await stack.run({ agent: 'refused', input: { given: text } });
    const [step] = await stack.steps(refused.id);
    expect(refused).toMatchObject({ status: 'failed', error: { message: expect.stringContaining(text) } });
    expect(step).toMatchObject({ error: refused.error, calls: [{ error: { code: 'REFUSED', message: text } }] });

    const { id } = await stack.run({ agent: 'echo' });
    const approval = await stack.decide((await stack.pendingApproval(id)).id, 'reject', { comment: text });
    expect(approval.decisions).toMatchObject([{ comment: text }]);
    expect((await stack.ended(id)).error?.message).toContain(text);
    expect((await stack.audit(id)).find(({ action }) => action === 'approval.rejected')?.detail.comment).toBe(text);
  });

  test('is read back unchanged as a message and as a reply', async () => {
    const run = await stack.run({ agent: 'parrot', message: text });
    const events = await followRun(stack, run.id);
    await events.over;
    expect([run.reply, events.of('end')[0]?.data.reply]).toEqual([text, text]);
    expect((await stack.thread(run.threadId)).state.messages).toMatchObject([{ content: text }, { content: text }]);
  });
});

describe('a number that would be read as another', () => {
  const LONG = '1830000000000000123';
  const REFUSED = { status: 400, code: 'INVALID_REQUEST', detail: expect.stringContaining('send it as text') };

  test.each([
    ['/v1/runs', `{"agent":"relay","input":{"given":${LONG}}}`],
    ['/langgraph/runs/wait', `{"assistant_id":"relay","input":{"given":[${LONG}]}}`],
    ['/langgraph/threads', `{"metadata":{"order":${LONG}}}`],
  ])('is refused by %s', async (path, body) => {
    expect((await stack.send('POST', path, body)).body).toMatchObject(REFUSED);
  });

  test('is refused in UTF-16 too', async () => {
    const response = await fetch(`${stack.url}/v1/runs`, {
      method: 'POST',
      headers: { authorization: `Bearer ${stack.key}`, 'content-type': 'application/json; charset=utf-16le' },
      body: Buffer.from(`{"agent":"relay","input":{"given":${LONG}}}`, 'utf16le'),
    });
    expect(await response.json()).toMatchObject(REFUSED);
  });
});
