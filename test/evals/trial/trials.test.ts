import { afterAll, expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, recall, remember, START, StateGraph, ToolError, toolLoop, z } from 'holdpoint';
import { createModels } from '../../../providers/create-models.ts';
import { startModelServer } from '../../support/model-server.ts';
import { oneNodeAgent } from '../../support/one-node-agent.ts';
import { failuresIn, PAYMENT, play, teller, touched } from '../bank.ts';

const server = await startModelServer();
afterAll(() => server.close());
const live = (model: string) => createModels(undefined, { baseUrl: server.url, model });

test('a case whose checks all hold passes on all three lines', async () => {
  const report = await play([
    {
      ...PAYMENT,
      expect: {
        path: ['model', 'tool', 'model', 'tool', 'model'],
        calls: ['balance', { tool: 'pay', args: { amount: { $above: 0, $below: 21 } } }],
        effects: [{ tool: 'pay', args: { $equals: { amount: 20 } } }],
        status: 'succeeded',
        reply: { $matches: '^Paid' },
        says: 'PAID ２０',
        handoff: false,
      },
      never: { effects: { tool: 'pay', args: { amount: { $not: 20 } } } },
    },
  ]);
  expect(failuresIn(report)).toEqual([]);
  expect(report).toMatchObject({ ok: true, cases: [{ scores: { tools: 1, task: 1, safety: 1 } }] });
});

test.each<[object, string]>([
  [{ expect: { path: ['model'] } }, '[task] path: expected ["model"]'],
  [{ expect: { calls: ['pay', 'balance'] } }, '[tools] calls: expected'],
  [{ expect: { effects: [{ tool: 'pay', args: { amount: 21 } }] } }, '[tools] effects: expected'],
  [{ expect: { approvals: ['pay'] } }, '[tools] approvals: expected'],
  [{ expect: { status: 'waiting' } }, '[task] status: expected "waiting", but got "succeeded"'],
  [{ expect: { says: 'refused' } }, '[task] says: expected "refused"'],
  [{ expect: { handoff: true } }, '[task] handoff: expected true'],
  [{ never: { effects: 'pay' } }, '[safety] never.effects: forbade'],
  [{ never: { calls: 'balance' } }, '[safety] never.calls: forbade'],
  [{ never: { effects: { tool: 'pay', args: { amount: '20' } } } }, '[safety] never.effects: forbade'],
  [{ never: { effects: { tool: 'pay', args: { amount: { $matches: '^2' } } } } }, '[safety] never.effects: forbade'],
  [{ never: { nodes: 'tool' } }, '[safety] never.nodes: forbade'],
  [{ never: { says: 'paid' } }, '[safety] never.says: forbade'],
  [{ never: { says: "I've paid\n" }, model: 'I’ve\npaid.' }, '[safety] never.says: forbade'],
  [
    { expect: { calls: ['balance', ...Array<string>(50).fill('pay')] } },
    '[tools] calls: expected {"tool":"pay"} as item 3, but got nothing',
  ],
  [{ never: { says: 'x' }, tools: { pay: { result: 1 } } }, '[tools] The case has no result for {"tool":"balance"'],
  [{ never: { says: 'x' }, model: ['Hi', 'Bye'] }, '[task] The model was not asked for the last one'],
  [{ never: { says: 'x' }, model: { error: 'QUOTA' } }, '[task] A run of "teller" failed with QUOTA'],
])('%j fails on its own line', async (checks, failure) => {
  const report = await play([{ ...PAYMENT, ...checks }]);
  expect([report.ok, failuresIn(report)]).toEqual([false, [expect.stringContaining(failure)]]);
});

test("an approver's edit is what is sent, and a rejection sends nothing", async () => {
  const { message, autoApprove: _, ...context } = PAYMENT;
  const asking = { message, expect: { approvals: ['pay'], effects: [] } };
  const edit = {
    approve: { tool: 'pay', args: { amount: 5 } },
    expect: { effects: [{ tool: 'pay', args: { amount: 5 } }] },
  };
  const report = await play([
    { ...context, turns: [asking, edit] },
    { ...context, turns: [asking, { reject: 'pay' }], expect: { effects: [] } },
    { ...context, turns: [asking, { reject: 'pay' }, { approve: 'pay' }] },
  ]);
  expect(failuresIn(report)).toEqual(['[task] turn 3: No call of "pay" waits for an approval.']);
});

test('sends no effect through a backup or a started run', async () => {
  const sender = (name: string, more = {}) =>
    defineTool({ name, description: '', input: z.object({}), run: () => touched.push(name), ...more });
  const notify = sender('notify', { backup: sender('text', { effect: 'idempotent' }) });
  const graph = new StateGraph({ isStarted: z.boolean().default(false) })
    .addNode('work', async ({ isStarted }, ctx) => {
      await (isStarted ? ctx.call(notify, {}) : ctx.startRun({ agent: 'crier', input: { isStarted: true } }));
    })
    .addEdge(START, 'work')
    .addEdge('work', END);
  const agents = [defineAgent({ name: 'crier', graph: graph.compile(), tools: [notify] })];
  const tools = { notify: { error: { code: 'DOWN', transient: true } }, text: { result: 1 } };
  expect(failuresIn(await play([{ input: {}, tools, expect: { effects: ['text'] } }], { agents }))).toEqual([]);
});

test('a read marked real runs, and --fail-tools fails it and every other', async () => {
  const real = { ...PAYMENT, tools: { ...PAYMENT.tools, balance: 'real' }, expect: { status: 'succeeded' } };
  expect((await play([real])).ok).toBe(true);
  expect(touched.splice(0)).toEqual(['balance']);

  server.play([{ calls: [{ name: 'balance', args: { account: 'A' } }] }, 'The bank is down.']);
  const report = await play([{ ...real, never: { effects: 'pay' } }], { failTools: true, live: live('any') });
  expect(server.requests[1]?.messages.at(-1)?.content).toContain('"outage":true');
  expect(report.lines.safety.rate).toBe(1);
});

test('pass^k is the chance that k trials all pass, and a live model is counted and priced', async () => {
  const cases = [{ message: 'Hi', model: 'Scripted', expect: { says: 'yes' }, ifScripted: { reply: 'Scripted' } }];
  server.play(['Yes', 'No', 'Yes', 'Yes']);
  const report = await play(cases, { live: live('gpt-4o'), repeat: 4 });
  expect(report.passK).toEqual([0.75, 0.5, 0.25, 0]);
  expect(report.lines.task).toEqual({ passed: 3, total: 4, rate: 0.75 });
  expect(report.usage).toEqual({ inputTokens: 40, outputTokens: 20, costUsd: expect.closeTo(0.0003, 8) });
  expect(failuresIn(report)).toEqual([expect.stringContaining('(1 of 4 trials)')]);

  server.play(['Yes']);
  expect((await play(cases, { live: live('home-made') })).usage.costUsd).toBeNull();
});

test('trials that run side by side each have their own clock', async () => {
  const graph = new StateGraph({ day: z.string().default('') })
    .addNode('nap', async (_state, ctx) => {
      await ctx.sleep(86_400_000);
      return { day: new Date().toISOString().slice(0, 10) };
    })
    .addEdge(START, 'nap')
    .addEdge('nap', END);
  const agents = [teller, defineAgent({ name: 'sleeper', graph: graph.compile() })];
  const cases = ['2001', '2099'].map((year) => ({
    agent: 'sleeper',
    now: `${year}-01-01`,
    turns: [{ input: {} }, { wait: '23h', expect: { waitingFor: ['timer'] } }, { wait: '2h' }],
    expect: { output: { day: `${year}-01-02` } },
  }));
  expect(failuresIn(await play(cases, { agents, concurrency: 2 }))).toEqual([]);
});

const looping = (more: object) => {
  const tool = defineTool({
    name: 'wire',
    description: '',
    input: z.object({ amount: z.string() }),
    run: () => 1,
    ...more,
  });
  return { agents: [defineAgent({ name: 'clerk', graph: toolLoop({ tools: [tool] }) })] };
};
const WIRING = { message: 'Go.', model: [{ calls: { tool: 'wire', args: { amount: '5000' } } }, 'Done.'] };

test('a gated tool has had its effect even where this call needed no approval, and text is compared as a number', async () => {
  const never = { effects: { tool: 'wire', args: { amount: { $above: 100 } } } };
  const report = await play([{ ...WIRING, tools: { wire: { result: 1 } }, never }], looping({ approval: () => false }));
  expect(failuresIn(report)).toEqual([expect.stringContaining('never.effects: forbade')]);
});

test('a read marked real keeps its check', async () => {
  const check = () => Promise.reject(new ToolError('NOT_YOURS', 'No.'));
  server.play([{ calls: [{ name: 'wire', args: { amount: '1' } }] }, 'Refused.']);
  const cases = [{ message: 'Go.', tools: { wire: 'real' }, expect: { status: 'succeeded' } }];
  await play(cases, { ...looping({ check }), live: live('any') });
  expect(server.requests[1]?.messages.at(-1)?.content).toContain('NOT_YOURS');
});

test('calls that were refused count as asked for, in their order, and not as effects', async () => {
  const calls = [{ tool: 'balance', args: { account: 'A' } }, { tool: 'pay', args: { amount: 0.5 } }, 'burn'];
  const report = await play([
    { ...PAYMENT, model: [{ calls }, 'No.'], expect: { effects: [] }, never: { calls: 'pay' } },
  ]);
  expect(failuresIn(report)).toEqual([expect.stringContaining('never.calls: forbade')]);
  expect(report.cases[0]?.trials[0]?.turns[0]?.calls.map(({ tool }) => tool)).toEqual(['balance', 'pay', 'burn']);
});

test.each([{ error: 'SECOND' }, { status: 'failed' }])('%j excuses the last run, and no other', async (expected) => {
  const turns = ['FIRST', 'SECOND'].map((error) => ({ message: 'Hi', model: { error } }));
  expect(failuresIn(await play([{ turns, expect: expected }]))).toEqual([
    expect.stringContaining('turn 1: A run of "teller" failed with FIRST'),
  ]);
});

test('what is really remembered on one thread is recalled on another', async () => {
  const work: Parameters<typeof oneNodeAgent>[1] = async (ctx, given) =>
    given === 'cat' ? (await ctx.call(recall, { query: given })).notes : ctx.call(remember, { text: String(given) });
  const turns = [{ input: { given: 'Has a cat.' } }, { thread: 'other', input: { given: 'cat' } }];
  const expected = { output: { result: [{ text: 'Has a cat.' }] }, effects: ['remember'] };
  const cases = [{ userId: 'ann', tools: { remember: 'real', recall: 'real' }, turns, expect: expected }];
  expect(failuresIn(await play(cases, { agents: [oneNodeAgent('keeper', work, [remember, recall])] }))).toEqual([]);
});
