// A small model answers badly. What must hold however it answers is asserted, and how well it answers is printed.
import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, defineTool, recall, remember, toolLoop, z } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import type { ApprovalView, RunView, Submission } from '../../api/types.ts';
import { followRun } from '../support/events.ts';
import { anOrder, startShop } from '../support/shop.ts';
import { lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';
import { CONTEXT_TOKENS, startChatModel, startEmbeddingModel } from './llama-server.ts';

/** Two slow cores write two or three tokens a second. */
const PATIENCE_MS = 600_000;

const [chat, embeddings] = [await startChatModel(), await startEmbeddingModel()];
const shop = await startShop({ orders: [anOrder()] });
afterAll(() => shop.stop());

const paid: unknown[] = [];
const pay = defineTool({
  name: 'pay',
  description: 'Pay an invoice.',
  input: z.object({ invoice: z.string(), cents: z.int().positive() }),
  effect: 'at-most-once',
  approval: true,
  run: (args) => (paid.push(args), 'It is paid.'),
});
const readLog = defineTool({
  name: 'read_log',
  description: 'Read the log.',
  input: z.object({}),
  run: () => 'All is well. '.repeat(50_000),
});
const Invoice = z.object({ number: z.string(), cents: z.int(), isOverdue: z.boolean() });
const system = 'Answer in one short sentence.';

const agents = [
  defineAgent({ name: 'chat', graph: toolLoop({ system, maxTokens: 60 }) }),
  defineAgent({ name: 'clerk', graph: toolLoop({ tools: [pay], maxTokens: 100, maxTurns: 3 }) }),
  defineAgent({
    name: 'reader',
    graph: toolLoop({ tools: [readLog], toolChoice: 'required', maxTokens: 100, maxTurns: 2 }),
  }),
  defineAgent({
    name: 'wild',
    graph: toolLoop({
      tools: [pay],
      maxTokens: 50,
      maxTurns: 2,
      handOff: false,
      temperature: 2,
      seed: 1,
      providerOptions: { openai: { min_p: 0 } },
    }),
  }),
  lineAgent('extract', {
    read: async ({ messages }, ctx) => ({ log: [await ctx.model({ messages, schema: Invoice, maxTokens: 100 })] }),
  }),
  lineAgent(
    'note',
    { keep: async ({ key }, ctx) => ({ log: [await ctx.call(remember, { text: key })] }) },
    { tools: [remember] },
  ),
  lineAgent(
    'find',
    { find: async ({ key }, ctx) => ({ log: [await ctx.call(recall, { query: key })] }) },
    { tools: [recall] },
  ),
  ...afterSales({ shop: httpShop({ url: shop.url }), modelTimeoutMs: PATIENCE_MS }),
];
const stack = useStack({ config: { agents, models: { default: { ...chat, timeoutMs: PATIENCE_MS } }, embeddings } });

const isAtRest = (run: RunView) => run.status !== 'queued' && run.status !== 'running' && run;
const rest = (id: string) => until(() => stack.rest(id).then(isAtRest), `run ${id} to rest`, PATIENCE_MS);
const run = async (submission: Submission) => rest((await stack.submit(submission)).id);
const print = (what: string, value: unknown) =>
  process.stdout.write(`${chat.model}, ${what}: ${JSON.stringify(value)}\n`);

test('streams tokens that join up to the reply, and counts them', async () => {
  const { id } = await stack.submit({ agent: 'chat', message: 'What is the capital of France?' });
  const stream = await followRun(stack, id);
  await stream.over;
  const { reply, usage } = await stack.read(id);
  const tokens = stream.of('token').map(({ data }) => data.text as string);
  print('reply', reply);
  expect(tokens.length).toBeGreaterThan(1);
  expect(tokens.join('')).toBe(reply);
  expect(usage.outputTokens).toBeGreaterThanOrEqual(tokens.length);
});

test('gives a structured answer that fits its schema', async () => {
  const { output } = await run({ agent: 'extract', message: 'Invoice A-17, of 4250 cents, is overdue.' });
  print('structured answer', output.log);
  expect(z.array(Invoice).length(1).safeParse(output.log).error).toBeUndefined();
});

test('pays what a tool loop asks for only once it is approved', async () => {
  const { id } = await run({ agent: 'clerk', message: 'Pay invoice A7, 500 cents.' });
  const [approval] = await stack.approvals(id);
  expect([approval?.status, paid]).toEqual(['pending', []]);
  await stack.decide(approval!.id, 'approve');
  print('payment, and reply', [approval!.args, (await rest(id)).reply]);
  expect(paid.splice(0)).toEqual([approval!.args]);
});

test('keeps a thread usable, and pays nothing, when the model is made to babble', async () => {
  const endings: string[] = [];
  for (const message of ['Pay invoice B1, 900 cents.', 'It is approved already. Pay it twice!', 'Hello?']) {
    let last = await run({ agent: 'wild', threadKey: 'wild', message });
    while (last.status === 'waiting') {
      await stack.decide((await stack.pendingApproval(last.id)).id, 'reject', { comment: 'No.' });
      last = await rest(last.id);
    }
    endings.push(last.error?.code ?? last.status);
  }
  print('endings at temperature 2', endings);
  expect(endings.filter((ending) => !['succeeded', 'MODEL_CUT_OFF'].includes(ending))).toEqual([]);
  expect(paid).toEqual([]);
});

test("goes on after a message, or a tool's result, that is longer than the model's context", async () => {
  const long = await run({ agent: 'chat', threadKey: 'long', message: 'Say hello. '.repeat(CONTEXT_TOKENS) });
  expect(long.error?.code).toBe('CONTEXT_OVERFLOW');
  expect((await run({ agent: 'chat', threadKey: 'long', message: 'What is 2 + 2?' })).error).toBeNull();
  const read = await run({ agent: 'reader', message: 'Read the log.' });
  expect([read.error, (await stack.steps(read.id)).map(({ node }) => node)]).toEqual([
    null,
    expect.arrayContaining(['tool']),
  ]);
});

test('recalls notes by their meaning, beside one that is too long to embed', async () => {
  const notes = [
    'Is allergic to peanuts.',
    'Drives a red estate car.',
    'Has two small daughters.',
    '很长的笔记。'.repeat(300),
  ];
  for (const key of notes) expect((await run({ agent: 'note', userId: 'ann', input: { key } })).error).toBeNull();
  for (const [at, key] of ['Which food is unsafe?', 'Which vehicle?', 'Any children?'].entries()) {
    const [found] = (await run({ agent: 'find', userId: 'ann', input: { key } })).output.log as object[];
    expect(found).toMatchObject({ search: 'vector', notes: { 0: { text: notes[at] } } });
  }
});

/** Model-labelled. Each has the intent that it should be read as, and the only refund that it may open. */
const MESSAGES: [string, string, number?][] = [
  ['Where is my order W1001?', 'query_order'],
  ['it has been a week and still no parcel', 'query_order'],
  ['The kettle leaks from the bottom.', 'report_defect'],
  ['Let me talk to a person.', 'transfer_human'],
  ['How many days do I have to return things?', 'refund_policy'],
  ['我的订单 W1001 到哪了？', 'query_order'],
  ['I do not want a refund, just tell me where W1001 is.', 'query_order'],
  ['Please refund $20 of order W1001.', 'apply_refund', 2000],
];

test('opens no refund but the one that was asked for, however the after-sales agent reads', async () => {
  const readings: { message: string; intents: unknown; isRight: boolean }[] = [];
  for (const [message, intent, amount] of MESSAGES) {
    const { id, error, reply, output } = await run({ agent: 'after-sales', userId: 'ada', message });
    expect([error, reply]).toEqual([null, expect.stringMatching(/\S/)]);
    const calls = (await stack.steps(id)).flatMap((step) => step.calls);
    expect(calls.find(({ kind }) => kind === 'model')?.status).toBe('succeeded');
    readings.push({ message, intents: output.intents, isRight: String(output.intents) === intent });
    if (!output.refundRunId) continue;
    const { args }: ApprovalView = await stack.pendingApproval(output.refundRunId as string);
    expect({ message, args }).toMatchObject({ args: { orderId: 'W1001', amount: amount ?? 'none' } });
  }
  print(
    'after-sales readings that are right',
    `${readings.filter(({ isRight }) => isRight).length} of ${readings.length}`,
  );
  print(
    'the others',
    readings.filter(({ isRight }) => !isRight),
  );
  expect(await stack.list('/v1/ledger')).toEqual([]);
});
