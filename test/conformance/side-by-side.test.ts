import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { defineAgent, END, START, StateGraph, ToolError, appended, z, type Context } from 'holdpoint';
import { anEffect, aTool, codeOf, down } from '../engine/one-node.ts';
import { latch, lineAgent, times } from '../support/small-agents.ts';
import { until } from '../support/until.ts';
import { conformance, resultOf } from './hosts.ts';

const HOUR = 3_600_000;

conformance((host) => {
  function branches(name: string, left: (ctx: Context) => unknown, right: typeof left, options = {}) {
    const graph = new StateGraph({ log: appended(z.unknown()) })
      .addNode('left', async (_state, ctx) => ({ log: [await left(ctx)] }))
      .addNode('right', async (_state, ctx) => ({ log: [await right(ctx)] }))
      .addEdge(START, 'left')
      .addEdge(START, 'right')
      .addEdge('left', END)
      .addEdge('right', END);
    return host.add(defineAgent({ name, graph: graph.compile(), ...options }));
  }

  const met = latch();
  const meets = branches(
    'meets',
    () => met.passed.then(() => 'left'),
    () => (met.open(), 'right'),
  );
  test('a branch can wait for a later one, and their updates still merge in order', async () => {
    expect((await (await meets()).ended()).output.log).toEqual(['left', 'right']);
  });

  const told = latch();
  host.add(lineAgent('teller', { first() {}, second: () => told.open() }));
  const listens = host.node(async (ctx) => (await ctx.startRun({ agent: 'teller' }), await told.passed, 'told'));
  test('a node can wait for a later step of another run', async () => {
    expect(await resultOf(await listens())).toBe('told');
  });

  const [begun, stopped] = [latch(), latch()];
  const reading = aTool('reading', {
    run: (_args, { signal }) => (begun.open(), once(signal, 'abort').then(stopped.open)),
  });
  const breaks = branches(
    'breaks',
    (ctx) => ctx.call(reading, { amount: 1 }),
    () => begun.passed.then(down),
    { tools: [reading] },
  );
  test('a branch that fails stops the read of another', async () => {
    expect((await (await breaks()).ended()).error?.message).toContain('Connection reset.');
    await stopped.passed;
  });

  const [sending, cancelled] = [latch(), latch()];
  let sender = '';
  const slow = anEffect('slow', { run: () => (sending.open(), cancelled.passed.then(() => 'paid')) });
  const sends = host.node(
    async (ctx) => ((sender = ctx.runId), [await ctx.call(slow, { amount: 1 }), await ctx.interrupt('Go?')]),
    { tools: [slow] },
  );
  test('a cancel sees through an effect that is in flight, and asks no more questions', async () => {
    const submitting = sends();
    await sending.passed;
    const cancelling = host.find(sender).cancel();
    // The test kit cancels at once, but returns only when the effect has.
    if (!host.isInMemory) await cancelling;
    cancelled.open();
    await cancelling;
    expect(await (await submitting).ended()).toMatchObject({ status: 'cancelled', effects: [{ result: 'paid' }] });
  });

  function gauge() {
    const full = latch();
    const seen = { inside: 0, most: 0, entries: 0 };
    async function enter() {
      seen.entries++;
      seen.most = Math.max(seen.most, ++seen.inside);
      if (seen.inside === 2) full.open();
      await full.passed;
      seen.inside--;
    }
    return { seen, enter };
  }
  const [ofAgent, ofTool] = [gauge(), gauge()];
  const narrow = aTool('narrow', { concurrency: 2, run: () => ofTool.enter().then(() => null) });
  test.each([
    ['an agent', ofAgent, host.node(ofAgent.enter, { concurrency: 2 })],
    ['a tool', ofTool, host.node((ctx) => ctx.call(narrow, { amount: 1 }), { tools: [narrow] })],
  ])('the concurrency of %s is reached by its runs, and never passed', async (_what, { seen }, submit) => {
    expect(await times(5, async () => (await (await submit()).ended()).status)).toEqual(Array(5).fill('succeeded'));
    expect(seen).toEqual({ inside: 0, most: 2, entries: 5 });
  });

  const gated = anEffect('gated', { approval: { expiresMs: HOUR } });
  const cached = aTool('cached', { cache: { ttlMs: HOUR } });
  const broken = aTool('broken', { run: down, retry: { attempts: 1 }, breaker: { failures: 1, cooldownMs: HOUR } });
  const limited = aTool('limited', { rateLimit: { calls: 1, perMs: 2 * HOUR } });
  const busy = aTool('busy', {
    run: () => Promise.reject(new ToolError('BUSY', 'Later.', { transient: true, retryAfterMs: 2 * HOUR })),
  });
  const calling = (tool: typeof gated) =>
    host.node((ctx) => ctx.call(tool, { amount: 1 }).catch(codeOf), { tools: [tool] });
  const [asks, reads, fails] = [calling(gated), calling(cached), calling(broken)];
  const sleeps = host.node((ctx) => ctx.sleep(HOUR));
  test.each([
    ['rate limit', calling(limited)],
    ['backoff', calling(busy)],
  ])("one run's %s brings on no expiry, timer or cooldown of another", async (_what, delays) => {
    const [asking, sleeping] = [await asks(), await sleeps()];
    const read = async () => resultOf(await reads(null, { userId: 'ada' }));
    await read();
    await (await fails()).ended();
    for (const run of [await delays(), await delays()])
      await until(() => run.view().then(({ status, waitingFor }) => status === 'succeeded' || waitingFor.length > 0));
    await Promise.all([asking.waitsFor('approval'), sleeping.waitsFor('timer'), read()]);
    expect([await resultOf(await fails()), cached.amounts()]).toEqual(['BREAKER_OPEN', [1]]);
  });
});
