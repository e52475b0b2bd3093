import { expect, test } from '@jest/globals';
import { appended, defineAgent, END, perRun, Send, START, StateGraph, z } from 'holdpoint';
import { lineAgent } from '../support/small-agents.ts';
import { conformance, resultOf } from './hosts.ts';

const fields = { log: appended(z.unknown()), n: z.number().default(0) };

conformance((host) => {
  const fanOut = new StateGraph(fields)
    .addNode('double', ({ n }) => ({ log: [2 * n] }))
    .addNode('sum', ({ log }) => ({ n: (log as number[]).reduce((a, b) => a + b) }))
    .addConditionalEdges(START, () => [3, 1, 2].map((n) => new Send('double', { n })), ['double'])
    .addEdge('double', 'sum')
    .addEdge('sum', END);
  const fans = host.add(defineAgent({ name: 'fans', graph: fanOut.compile() }));
  test('the branches of a round are merged in their order, and joined once', async () => {
    expect((await (await fans()).ended()).output).toEqual({ log: [6, 2, 4], n: 12 });
  });

  const clash = new StateGraph(fields).addNode('a', () => ({ n: 1 })).addNode('b', () => ({ n: 2 }));
  const clashing = clash.addEdge(START, 'a').addEdge(START, 'b').addEdge('a', END).addEdge('b', END);
  const clashes = host.add(defineAgent({ name: 'clashes', graph: clashing.compile() }));
  test('two branches that set one field fail the run, and neither is kept', async () => {
    expect(await (await clashes()).ended()).toMatchObject({ status: 'failed', output: { n: 0 } });
  });

  let attempts = 0;
  const flaky = new StateGraph(fields)
    .addNode('try', () => Promise.reject(new Error(`Attempt ${++attempts}.`)), {
      retry: { attempts: 3, backoffMs: 1 },
      onError: 'mend',
    })
    .addNode('mend', (_state, ctx) => ({ log: [ctx.error?.message] }));
  const mends = host.add(
    defineAgent({
      name: 'mends',
      graph: flaky.addEdge(START, 'try').addEdge('try', END).addEdge('mend', END).compile(),
    }),
  );
  test('a node is tried as often as its policy says, and then takes its error route', async () => {
    expect((await (await mends()).ended()).output.log).toEqual([expect.stringContaining('Attempt 3.')]);
  });

  const hanging = new StateGraph(fields).addNode('hang', () => new Promise<never>(() => {}), { timeoutMs: 20 });
  const hangs = host.add(
    defineAgent({ name: 'hangs', graph: hanging.addEdge(START, 'hang').addEdge('hang', END).compile() }),
  );
  test('a node that outlasts its time-out fails', async () => {
    expect((await (await hangs()).ended()).error?.code).toBe('NODE_TIMEOUT');
  });

  const loop = new StateGraph(fields).addNode('more', ({ n }) => ({ n: n + 1 })).addEdge(START, 'more');
  const loops = host.add(
    defineAgent({
      name: 'loops',
      graph: loop.addConditionalEdges('more', () => 'more', ['more', END]).compile(),
      limits: { rounds: 3 },
      fallback: ({ n }, { code }) => `${code} at ${n}`,
    }),
  );
  test('a run that meets its limit keeps its state, and replies with the fallback', async () => {
    expect(await (await loops()).ended()).toMatchObject({
      status: 'failed',
      output: { n: 3 },
      reply: 'ROUND_LIMIT at 3',
    });
  });

  const counting = new StateGraph({ all: z.number().default(0), own: perRun(z.number().default(0)) })
    .addNode('count', ({ all, own }) => ({ all: all + 1, own: own + 1 }))
    .addEdge(START, 'count');
  const counts = host.add(defineAgent({ name: 'counts', graph: counting.addEdge('count', END).compile() }));
  test("a thread keeps its state between runs, but not its per-run fields, nor another user's", async () => {
    const next = async (userId: string) => (await (await counts({ threadKey: 'k', userId })).ended()).output;
    expect([await next('ada'), await next('ada'), await next('bob')]).toEqual([
      { all: 1, own: 1 },
      { all: 2, own: 1 },
      { all: 1, own: 1 },
    ]);
  });

  const asks = host.node((ctx) => ctx.interrupt('Go?'));
  test('the runs of a thread take turns', async () => {
    const [first, second] = [await asks(null, { threadKey: 'k' }), await asks(null, { threadKey: 'k' })];
    expect((await second.waitsFor('thread')).status).toBe('queued');
    await first.resume(1);
    await second.waitsFor('input');
    await second.resume(2);
    expect([await resultOf(first), await resultOf(second)]).toEqual([1, 2]);
  });

  const forUsers = host.add(lineAgent('for-users', { work: () => {} }, { requiresUser: true }));
  test('an agent that needs a user refuses a run without one', async () => {
    await expect(forUsers()).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
  });

  let values = 0;
  const remembers = host.node(async (ctx) => [await ctx.once(() => ++values), await ctx.interrupt('Go?')]);
  test('a value of ctx.once survives a pause', async () => {
    const run = await remembers();
    expect(await run.waitsFor('input')).toMatchObject({ status: 'waiting', interrupts: ['Go?'] });
    await run.resume('go');
    expect([await resultOf(run), values]).toEqual([[1, 'go'], 1]);
  });

  let isDeployed = false;
  const changes = host.node(async (ctx) => [isDeployed && (await ctx.interrupt('New?')), await ctx.interrupt('Old?')]);
  test('an answer goes only to its own question', async () => {
    const run = await changes();
    await run.waitsFor('input');
    isDeployed = true;
    await run.resume('old');
    expect((await run.waitsFor('input')).interrupts).toEqual(['New?']);
    await run.resume('new');
    expect(await resultOf(run)).toEqual(['new', 'old']);
  });

  const sleeps = host.node(async (ctx) => {
    await ctx.sleep(100);
    await ctx.sleep(100);
    return (await ctx.interrupt('Still there?', { timeoutMs: 100 })) ?? 'timed out';
  });
  test('a timer that another timer sets fires too', async () => {
    const run = await sleeps();
    await host.letPass(1000);
    expect(await resultOf(run)).toBe('timed out');
  });

  const talks = host.add(
    lineAgent('talks', { ask: async (_state, ctx) => ({ log: [await ctx.interrupt('Which?', { to: 'user' })] }) }),
  );
  test("a user's next message answers the question that was put to them", async () => {
    const run = await talks({ threadKey: 'k', message: 'Hello.' });
    await run.waitsFor('input');
    const answered = await talks({ threadKey: 'k', input: { messages: [{ role: 'user', content: 'Red.' }] } });
    expect([answered.id, (await run.ended()).output.log]).toEqual([run.id, ['Red.']]);
  });

  const inner = new StateGraph(fields)
    .addNode('first', () => ({ log: [++values > 0] }))
    .addNode('second', async (_state, ctx) => ({ log: [await ctx.interrupt('Go?')] }));
  const outer = new StateGraph(fields)
    .addNode('inner', inner.addEdge(START, 'first').addEdge('first', 'second').addEdge('second', END).compile())
    .addEdge(START, 'inner');
  const nests = host.add(defineAgent({ name: 'nests', graph: outer.addEdge('inner', END).compile() }));
  test('the finished nodes of a nested graph do not run again after a pause', async () => {
    const before = values;
    const run = await nests();
    await run.resume('go');
    expect([(await run.ended()).output.log, values - before]).toEqual([[true, 'go'], 1]);
  });
});
