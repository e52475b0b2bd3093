import { expect, jest, test } from '@jest/globals';
import {
  END,
  START,
  StateGraph,
  ToolError,
  appended,
  defineAgent,
  defineConfig,
  defineTool,
  toolLoop,
  z,
} from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';

function setUp() {
  const send = jest.fn((args: { invoice: string; amount: number }, _options: { key: string; signal: AbortSignal }) => ({
    receipt: `R-${args.invoice}`,
  }));
  const bank = { send, isPaid: async (invoice: string) => send.mock.calls.some(([args]) => args.invoice === invoice) };

  const pay = defineTool({
    name: 'pay',
    description: 'Pay an invoice. `amount` is in cents.',
    input: z.object({ invoice: z.string(), amount: z.int().positive() }),
    effect: 'idempotent',
    approval: true,
    lock: (args) => args.invoice,
    check: async (args) => {
      if (await bank.isPaid(args.invoice)) throw new ToolError('ALREADY_PAID', 'This invoice has been paid.');
    },
    timeoutMs: 5000,
    concurrency: 5,
    breaker: { failures: 5, cooldownMs: 30_000 },
    run: (args, ctx) => bank.send(args, { key: ctx.idempotencyKey, signal: ctx.signal }),
  });

  const graph = new StateGraph({ count: z.number().default(0), log: appended(z.string()) })
    .addNode('work', (state) => ({ count: state.count + 1, log: ['worked'] }))
    .addNode('confirm', async (_state, ctx) => {
      if (await ctx.interrupt({ question: 'Pay now?' })) await ctx.call(pay, { invoice: 'A1', amount: 500 });
      return { log: ['asked'] };
    })
    .addEdge(START, 'work')
    .addConditionalEdges('work', (state) => (state.count < 3 ? 'work' : 'confirm'), ['work', 'confirm'])
    .addEdge('confirm', END)
    .compile();

  const config = defineConfig({
    agents: [
      defineAgent({ name: 'counter', graph, tools: [pay], limits: { rounds: 100 } }),
      defineAgent({ name: 'clerk', graph: toolLoop({ system: 'You pay invoices.', tools: [pay] }) }),
    ],
  });
  return { send, pay, graph, config };
}

test('the counter works, asks, waits for an approval and pays an invoice once', async () => {
  const { send, config } = setUp();
  const kit = testKit(config.agents);
  const [first, second] = [await kit.run({ agent: 'counter' }), await kit.run({ agent: 'counter' })];
  expect(first.interrupts).toMatchObject([{ value: { question: 'Pay now?' } }]);
  for (const run of [first, second]) await (await run.resume(true)).approve();

  expect(first.output).toEqual({ count: 3, log: ['worked', 'worked', 'worked', 'asked'] });
  expect([second.error?.code, send.mock.calls.length]).toEqual(['ALREADY_PAID', 1]);
});

test('the clerk brings its own tool, gate included', async () => {
  const { send, config } = setUp();
  const model = scriptedModel([{ calls: [{ name: 'pay', args: { invoice: 'B2', amount: 700 } }] }, 'Paid.']);
  const run = await testKit(config.agents, { model }).run({ agent: 'clerk', message: 'Pay B2.' });
  expect(send).not.toHaveBeenCalled();
  expect([(await run.approve()).reply, send.mock.calls[0]?.[0]]).toEqual(['Paid.', { invoice: 'B2', amount: 700 }]);
});

// Jest strips types, so `tsc` is what holds the annotations and the expected errors here.
test('state, updates, arguments and results have their types without annotations', async () => {
  const { pay, graph } = setUp();
  const state: { count: number; log: string[] } = await graph.invoke({ count: 2 }, { answer: () => false });
  expect(state).toEqual({ count: 3, log: ['worked', 'asked'] });

  new StateGraph({ count: z.number(), receipt: z.string() })
    .addNode('pay', async (_state, ctx) => ({ receipt: (await ctx.call(pay, { invoice: 'A', amount: 1 })).receipt }))
    // @ts-expect-error The state has no such field.
    .addNode('read', (state) => ({ count: state.total }))
    // @ts-expect-error The field holds a number.
    .addNode('write', () => ({ count: 'one' }))
    // @ts-expect-error The amount is missing.
    .addNode('call', async (_state, ctx) => ctx.call(pay, { invoice: 'A' }))
    // @ts-expect-error The result has no such field.
    .addNode('use', async (_state, ctx) => ({ count: (await ctx.call(pay, { invoice: 'A', amount: 1 })).total }));
  // @ts-expect-error The state has no such field.
  expect(() => defineAgent({ name: 'counter', graph, output: ['total'] })).toThrow('"total"');
});
