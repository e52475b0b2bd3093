/** Agents of every shape, and a run of each that ends in a known way. */
import { appended, defineAgent, defineTool, END, Send, START, StateGraph, z } from 'holdpoint';
import type { RunView } from '../../api/types.ts';
import { lineAgent } from '../support/small-agents.ts';
import type { Stack } from '../support/stack.ts';
import { until } from '../support/until.ts';

export const world = { isDown: true };

const order = z.object({ orderId: z.string(), amount: z.int() });
const takeBack = defineTool({
  name: 'take_back',
  description: 'Reverses a charge.',
  input: order,
  effect: 'idempotent',
  run: () => 'reversed',
});
const charge = defineTool({
  name: 'charge',
  description: 'Charges a card.',
  input: order,
  effect: 'idempotent',
  undo: { tool: takeBack, args: (args) => args },
  run: () => 'charged',
});
const refund = defineTool({
  name: 'refund',
  description: 'Pays a customer back.',
  input: order,
  effect: 'idempotent',
  approval: { editable: true, expiresMs: 86_400_000 },
  describe: ({ orderId, amount }) => `Refund $${(amount / 100).toFixed(2)} for order ${orderId}`,
  money: ({ amount }) => ({ amount, currency: 'USD' }),
  run: () => 'paid',
});
const stock = defineTool({
  name: 'stock',
  description: 'Never answers.',
  input: z.object({}),
  retry: { attempts: 1 },
  breaker: { failures: 1, cooldownMs: 3_600_000 },
  run: (): string => fail(),
});

function fail(): never {
  throw new Error('The warehouse is down.');
}

const rest = () => ({});
const blank = () => new StateGraph({ n: z.number().default(0), log: appended(z.unknown()) });
const review = blank()
  .addNode('read', rest)
  .addNode('score', fail)
  .addNode('sign', rest)
  .addEdge(START, 'read')
  .addEdge('read', 'score')
  .addEdge('score', 'sign')
  .addEdge('sign', END)
  .compile();

const graphs = {
  fan: blank()
    .addNode('split', rest)
    .addNode('pack', async ({ n }, ctx) => (n === 0 ? ctx.interrupt('Go on?').then(fail) : { log: [n] }))
    .addEdge(START, 'split')
    .addConditionalEdges('split', () => [0, 1, 2].map((n) => new Send('pack', { n })), ['pack'])
    .addEdge('pack', END),
  nested: blank()
    .addNode('review', review)
    .addNode('ship', rest)
    .addEdge(START, 'review')
    .addEdge('review', 'ship')
    .addEdge('ship', END),
  loop: blank()
    .addNode('add', ({ n }) => ({ n: n + 1 }))
    .addEdge(START, 'add')
    .addConditionalEdges('add', ({ n }) => (n < 3 ? 'add' : END), ['add', END]),
  uneven: blank()
    .addNode('short', rest)
    .addNode('long', fail, { onError: 'rescue' })
    .addNode('rescue', rest)
    .addEdge(START, 'short')
    .addEdge(START, 'long')
    .addConditionalEdges('short', () => END, ['rescue', END])
    .addEdge('long', END)
    .addEdge('rescue', END),
};

const agents = [
  ...Object.entries(graphs).map(([name, graph]) => defineAgent({ name, graph: graph.compile() })),
  lineAgent('fragile', { work: () => (world.isDown ? fail() : {}) }),
  lineAgent(
    'refunder',
    {
      check: rest,
      pay: async ({ key, n }, ctx) => ({
        log: [await ctx.call(refund, { orderId: key, amount: n }).catch(() => 'declined')],
      }),
    },
    { tools: [refund] },
  ),
  lineAgent(
    'booker',
    { book: async (_state, ctx) => ({ log: [await ctx.call(charge, { orderId: 'B1', amount: 100 })] }), confirm: fail },
    { tools: [charge] },
  ),
  lineAgent('looker', { look: async (_state, ctx) => ({ log: [await ctx.call(stock, {})] }) }, { tools: [stock] }),
  lineAgent('teller', { tell: async ({ messages }, ctx) => ({ messages: [await ctx.model({ messages })] }) }),
  lineAgent('parent', {
    async delegate(_state, ctx) {
      await ctx.waitForRun((await ctx.startRun({ agent: 'loop', input: {} })).id);
    },
    watch: (_state, ctx) => ctx.waitForEvent('parcel', { key: 'P1' }).then(rest),
  }),
  lineAgent('idle', { rest }),
  lineAgent('unready', { rest }, { lacks: ['Set SHOP_URL to the address of your shop.'] }),
];

/** Its model costs a cent for each call that the model server answers. */
export const config = {
  agents,
  tools: [refund],
  models: { default: { model: 'test-model', price: { input: 500, output: 1000 } } },
};

export async function runKnownMix(stack: Stack) {
  const run = (agent: string, more = {}) => stack.run({ agent, ...more });
  const ask = (key: string, n: number, userId: string) =>
    run('refunder', {
      userId,
      input: { key, n, messages: [{ role: 'user', content: `Please refund order #${key}.` }] },
    });
  async function decided({ id }: RunView, decision: 'approve' | 'reject', more = {}) {
    await stack.decide((await stack.pendingApproval(id)).id, decision, more);
    return stack.ended(id);
  }

  // Its first branch fails only once the others have succeeded.
  const { id: fanId } = await run('fan');
  await until(
    async () =>
      (await stack.steps(fanId)).map(({ status }) => status).join() === 'succeeded,waiting,succeeded,succeeded',
  );
  await stack.post(`/v1/runs/${fanId}/resume`, {
    interruptId: (await stack.read(fanId)).interrupts[0]!.id,
    value: true,
  });

  const retried = await run('fragile');
  world.isDown = false;
  await stack.post(`/v1/runs/${retried.id}/retry`);
  await stack.ended(retried.id);
  world.isDown = true;

  const paid = await decided(await ask('7001', 2500, 'ada'), 'approve', { args: { orderId: '7001', amount: 2000 } });
  const toFork = await decided(await ask('7002', 900, 'bob'), 'reject');
  const fork = await stack.post<RunView>(`/v1/runs/${toFork.id}/fork`, {
    stepId: (await stack.steps(toFork.id))[1]!.id,
  });
  const parent = await run('parent');
  await until(async () => (await stack.read(parent.id)).waitingFor[0]?.kind === 'event');
  await stack.post('/v1/tools/refund/calls?wait=10', { args: { orderId: '7005', amount: 300 } });
  await stack.post('/v1/agents/idle/pause');
  const held = await stack.submit({ agent: 'idle' });
  await until(async () => (await stack.read(held.id)).waitingFor[0]?.kind === 'paused');

  return {
    fan: await stack.ended(fanId),
    nested: await run('nested'),
    loop: await run('loop'),
    uneven: await run('uneven'),
    retried,
    paid,
    declined: toFork,
    fork: await decided(fork, 'approve'),
    pending: await ask('7003', 400, 'cy'),
    cancelled: await stack.post<RunView>(`/v1/runs/${(await ask('7004', 100, 'di')).id}/cancel`),
    undone: await run('booker'),
    broken: await run('looker'),
    told: await run('teller', { message: 'Hello' }),
    parent,
    held,
    gated: (await stack.list<RunView>('/v1/runs?agent=gate.call'))[0]!,
  };
}
