import { setTimeout } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, START, StateGraph, ToolError, toolLoop, z } from 'holdpoint';
import { afterSales, httpShop } from 'holdpoint/agents';
import { startDemoShop } from '../../../cli/boot/bundled-agents.ts';
import { casesText } from '../../../cli/commands/cases.ts';
import { caseFromRun } from '../../../evals/convert/from-run.ts';
import { readHistory } from '../../../evals/convert/history.ts';
import { spawnHoldpoint } from '../../support/holdpoint-process.ts';
import { startModelServer } from '../../support/model-server.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';
import { evaluate, failuresIn, folder, saved, teller, touched } from '../bank.ts';

const payments: unknown[] = [];
const shop = await startDemoShop({
  entries: async () => [],
  record: async (_key, entry) => {
    payments.push(entry);
    return entry;
  },
});
const model = await startModelServer();
afterAll(() => Promise.all([shop.close(), model.close()]));

const news = defineTool({
  name: 'news',
  description: '',
  input: z.object({ trace: z.string() }),
  retry: { attempts: 1 },
  fallback: () => 'No news.',
  run(): string {
    throw new ToolError('BUSY', 'Busy.', { transient: true });
  },
});
const waiting = new StateGraph({ fails: z.boolean().default(false), heard: z.unknown().default(null) })
  .addNode('wait', async ({ fails }, ctx) => {
    if (fails) throw new Error('Told to.');
    await ctx.sleep(20);
    return { heard: [await ctx.call(news, { trace: ctx.runId }), await ctx.interrupt('Go on?')] };
  })
  .addEdge(START, 'wait')
  .addEdge('wait', END);
const selling = (returnDays?: number) => afterSales({ shop: httpShop({ url: shop.url }), returnDays });
const plain = { description: '', input: z.object({ amount: z.int() }), run: () => 1 };
const brokering = toolLoop({
  tools: [
    defineTool({ ...plain, name: 'quote', cache: { ttlMs: 60_000 } }),
    defineTool({ ...plain, name: 'buy', approval: ({ amount }) => amount > 100 }),
  ],
  cache: { ttlMs: 60_000 },
});
/** The first to start is the last to ask its model and to send. */
const racing = new StateGraph({ amount: z.int() })
  .addNode('dawdle', ({ amount }) => setTimeout(amount === 1 ? 500 : 0, {}))
  .addNode('send', async ({ amount }, ctx) => {
    const { content } = await ctx.model({ messages: [{ role: 'user', content: String(amount) }] });
    await ctx.call(send, { amount: amount * Number(content) });
  })
  .addEdge(START, 'dawdle')
  .addEdge('dawdle', 'send')
  .addEdge('send', END);
const send = defineTool({ ...plain, name: 'send', effect: 'idempotent' });
const starting = new StateGraph({ amounts: z.array(z.int()) })
  .addNode('start', async ({ amounts }, ctx) => {
    for (const amount of amounts) await ctx.startRun({ agent: 'racer', input: { amount } });
  })
  .addEdge(START, 'start')
  .addEdge('start', END);
const agents = [
  defineAgent({ name: 'racer', graph: racing.compile(), tools: [send] }),
  defineAgent({ name: 'starter', graph: starting.compile(), requiresModel: true }),
  teller,
  defineAgent({ name: 'broker', graph: brokering }),
  defineAgent({ name: 'waiter', graph: waiting.compile(), tools: [news] }),
  ...selling(),
];
const stack = useStack({ config: { agents }, env: model.env });

async function caseOf(runId: string) {
  const draft = caseFromRun(await readHistory(stack, runId));
  const file = saved(casesText([draft]));
  expect(failuresIn(await evaluate(file, { agents }))).toEqual([]);
  return { draft, file };
}

const refundOf = async (threadKey: string, orderId: string) => {
  model.play(() => ({ status: 400 }));
  const message = `Please refund $20 of order ${orderId}.`;
  const asked = await stack.run({ agent: 'after-sales', userId: 'demo', threadKey, message });
  return { asked, approval: await stack.pendingApproval(asked.output.refundRunId as string) };
};

test('a refund that staff cancelled plays again', async () => {
  const { asked, approval } = await refundOf('cancelled', '10086');
  await stack.post(`/v1/runs/${approval.runId}/cancel?wait=30`);
  expect((await caseOf(asked.id)).draft).toMatchObject({ turns: [{}, { cancel: 'refund' }], expect: { effects: [] } });
});

test('a conversation plays again with its started run and its edited approval, pays nothing, and fails on other code', async () => {
  const { asked, approval } = await refundOf('paid', '10086');
  const args = { ...(approval.args as object), amount: 500 };
  await stack.decide(approval.id, 'approve', { args });
  await stack.ended(approval.runId);
  await stack.run({ agent: 'after-sales', userId: 'demo', threadKey: 'paid', message: 'Thanks!' });

  const { draft, file } = await caseOf(asked.id);
  expect(draft).toMatchObject({
    turns: [{ message: expect.any(String) }, { approve: { args } }, { message: 'Thanks!' }],
    expect: { effects: [{ tool: 'issue_refund', args: { $equals: args } }] },
  });
  await caseOf(approval.runId);
  expect(payments).toHaveLength(1);
  expect(failuresIn(await evaluate(file, { agents: selling(1) }))).toContainEqual(
    expect.stringContaining('effects: expected'),
  );
});

test('a thread that went to staff and came back plays again', async () => {
  const say = (message: string) => stack.run({ agent: 'after-sales', userId: 'demo', threadKey: 'staff', message });
  const { id, handoffId } = await say('Let me talk to a human.');
  for (const ticket of await stack.list<{ id: string }>(`/v1/runs?parentRunId=${id}`)) await stack.ended(ticket.id);
  await say('Hello?');
  await stack.post(`/v1/handoffs/${handoffId}/release`);
  await say('Where is order 10086?');
  expect((await caseOf(id)).draft).toMatchObject({ turns: [{}, {}, { release: true }, {}] });
});

test("a model's answers, a tool's result and a rejection are recorded, and other code is caught", async () => {
  model.play([
    {
      calls: [
        { name: 'balance', args: { account: 'A' } },
        { name: 'pay', args: { amount: 9 } },
      ],
    },
    'Not paid.',
  ]);
  const { id } = await stack.submit({ agent: 'teller', message: 'Pay 9.' });
  await stack.decide((await stack.pendingApproval(id)).id, 'reject', { comment: 'No.' });
  await stack.ended(id);
  expect(touched.splice(0)).toEqual(['balance']);

  const { draft, file } = await caseOf(id);
  expect(draft).toMatchObject({
    turns: [{}, { reject: { comment: 'No.' } }],
    tools: { balance: [{ result: { amount: 1 } }] },
  });
  const hasty = defineAgent({ name: 'teller', graph: toolLoop({ tools: [...teller.tools.values()], maxTurns: 1 }) });
  expect((await evaluate(file, { agents: [hasty] })).ok).toBe(false);
});

test('a cache hit, refused calls and a gated call that needed no approval play again', async () => {
  const call = (name: string, amount = 1) => ({ calls: [{ name, args: { amount } }] });
  model.play([call('quote'), call('quote'), call('sell'), call('buy'), call('buy', 0.5), 'Bought.']);
  const { id } = await stack.run({ agent: 'broker', message: 'Buy one.' });
  expect((await caseOf(id)).draft).toMatchObject({ caches: false, expect: { effects: [{ tool: 'buy' }] } });
});

test('an earlier failure, a sleep, an outage and an answer play again, and a fork is refused', async () => {
  await stack.run({ agent: 'waiter', threadKey: 'w', input: { fails: true } });
  const { id } = await stack.submit({ agent: 'waiter', threadKey: 'w', input: { fails: false } });
  const question = await until(async () => (await stack.read(id)).interrupts[0]);
  await stack.post(`/v1/runs/${id}/resume?wait=30`, { interruptId: question.id, value: { $go: true } });
  await stack.ended(id);
  const { draft } = await caseOf(id);
  expect(draft).toMatchObject({ ifScripted: { output: { heard: { $equals: ['No news.', { $go: true }] } } } });

  const fork = await stack.post(`/v1/runs/${id}/fork`, { stepId: (await stack.steps(id))[0]?.id });
  await expect(readHistory(stack, fork.id)).rejects.toThrow('Its thread is a fork');
});

test('a run that requires a model and did not ask it plays again', async () => {
  const { id } = await stack.run({ agent: 'starter', input: { amounts: [] } });
  expect((await caseOf(id)).draft).toMatchObject({ model: [], expect: { status: 'succeeded' } });
});

test('runs that were started together play again, each with its own answers, whichever was first', async () => {
  model.play(({ messages }) => `${messages[0]?.content as string}0`);
  const { id } = await stack.run({ agent: 'starter', input: { amounts: [1, 2] } });
  for (const child of await stack.list<{ id: string }>(`/v1/runs?parentRunId=${id}`)) await stack.ended(child.id);
  expect((await caseOf(id)).draft).toMatchObject({ model: ['10', '20'] });
});

test("the command reads with a viewer's key, and overwrites no file", async () => {
  const { id } = await stack.run({ agent: 'waiter', input: { fails: true } });
  const { key } = await stack.post<{ key: string }>('/v1/keys', { name: 'evals', role: 'viewer' });
  const args = ['cases', 'from-run', id, '--url', stack.url, '--out', 'made/run.jsonl'];
  expect((await spawnHoldpoint(args, { HOLDPOINT_KEY: key }, folder).exited).code).toBe(0);
  expect(await evaluate(`${folder}/made`, { agents })).toMatchObject({ ok: true, cases: [{ id: `run-${id}` }] });

  const again = spawnHoldpoint(args, { HOLDPOINT_KEY: key }, folder);
  expect([(await again.exited).code, again.output.stderr]).toEqual([2, expect.stringContaining('exists')]);

  const unread = spawnHoldpoint(args.with(-1, 'made/run.json'), { HOLDPOINT_KEY: key }, folder);
  expect([(await unread.exited).code, unread.output.stderr]).toEqual([2, '--out must name a .yaml or .jsonl file.\n']);
});
