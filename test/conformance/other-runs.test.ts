import { expect, test } from '@jest/globals';
import { defineAgent, recall, remember, toolLoop, type Context } from 'holdpoint';
import { anEffect, aTool, codeOf } from '../engine/one-node.ts';
import { lineAgent } from '../support/small-agents.ts';
import { until } from '../support/until.ts';
import { conformance, resultOf, type Run } from './hosts.ts';

conformance((host) => {
  const pay = anEffect('pay');
  const child = lineAgent(
    'child',
    {
      async work({ n }, ctx) {
        if (n > 0) await ctx.call(pay, { amount: n });
        return { log: [ctx.userId, await ctx.interrupt('Go?')] };
      },
      async tell(_state, ctx) {
        if (ctx.parent) await ctx.postMessage({ threadId: ctx.parent.threadId, content: 'Done.' });
      },
    },
    { tools: [pay] },
  );
  const children = host.add(child);
  const parents = host.add(
    lineAgent('parent', {
      start: async (_state, ctx) => ({ log: [await ctx.startRun({ agent: 'child' }), await ctx.interrupt('Go?')] }),
    }),
  );
  test("a child run is started once, for the same user, and its message waits for the parent's turn to end", async () => {
    const parent = await parents({ userId: 'ada' });
    await parent.waitsFor('input');
    await parent.resume('go');
    const [{ id }] = (await parent.ended()).output.log as [{ id: string }];
    await host.find(id).resume('yes');
    expect((await host.find(id).ended()).output.log).toEqual(['ada', 'yes']);
    expect(await until(async () => (await parent.said()).at(-1))).toBe('Done.');
    expect(await resultOf(await lists({ agent: 'child' }, { userId: 'ada' }))).toEqual([id]);
  });

  const lists = host.node(async (ctx, filter: object) => (await ctx.listRuns(filter)).map(({ id }) => id));
  const reads = host.node((ctx, id: string) => ctx.getRun(id));
  const cancels = host.node((ctx, id: string) => ctx.cancelRun(id).catch(codeOf));

  test("a run sees and cancels its own user's runs, and no others", async () => {
    const run = await children({ userId: 'bob' });
    await run.waitsFor('input');
    expect(await resultOf(await reads(run.id, { userId: 'eve' }))).toBeNull();
    expect(await resultOf(await cancels(run.id, { userId: 'eve' }))).toBe('NOT_FOUND');
    expect(await resultOf(await reads(run.id, { userId: 'bob' }))).toMatchObject({
      status: 'waiting',
      waitingFor: ['input'],
    });
    expect(await resultOf(await cancels(run.id, { userId: 'bob' }))).toEqual({ stopped: true });
    expect((await run.ended()).status).toBe('cancelled');
    expect(await resultOf(await lists({ agent: 'child', live: true }, { userId: 'bob' }))).toEqual([]);
  });

  test('ctx.cancelRun leaves a run that has sent an effect to finish', async () => {
    const run = await children({ userId: 'cy', input: { n: 5 } });
    await run.waitsFor('input');
    expect(await resultOf(await cancels(run.id, { userId: 'cy' }))).toEqual({ stopped: false });
    expect((await run.view()).status).toBe('waiting');
  });

  const chainOf = (name: string, limits = {}) =>
    host.add(
      lineAgent(
        name,
        { start: async ({ n }, ctx) => ({ log: [(await ctx.startRun({ agent: name, input: { n: n + 1 } })).id] }) },
        { limits },
      ),
    );
  test.each([
    [50, chainOf('chain')],
    [53, chainOf('longer-chain', { depth: 53 })],
  ])('a run that starts itself is refused at depth %i', async (depth, chains) => {
    let [view, reached] = [await (await chains()).ended(), 0];
    for (; view.status === 'succeeded' && reached < 60; reached++)
      view = await host.find((view.output.log as string[])[0]).ended();
    expect([reached, view.error?.code]).toEqual([depth, 'DEPTH_LIMIT']);
  });

  const tries = host.node((ctx: Context, [method, argument]: ['startRun', never]) =>
    ctx[method](argument).catch(codeOf),
  );
  test.each([
    ['startRun', { agent: 'nobody' }, 'NOT_FOUND'],
    ['startRun', { agent: 'child', input: { n: 'five' } }, 'INVALID_REQUEST'],
    ['startRun', { agent: 'child', threadKey: 'k', threadId: 'both' }, 'INVALID_REQUEST'],
    ['listRuns', { limit: 0 }, 'INVALID_REQUEST'],
    ['handOff', { reason: 5 }, 'INVALID_REQUEST'],
    ['postMessage', { threadId: 'none', content: 'Hello.' }, 'NOT_FOUND'],
  ])('ctx.%s(%j) is refused with %s, which the node can catch', async (method, argument, code) => {
    expect(await resultOf(await tries([method, argument]))).toBe(code);
  });

  const givesUp = host.add(
    lineAgent(
      'gives-up',
      { work: async ({ n }, ctx) => (await ctx.handOff({ reason: 'HARD', summary: 'Too hard.' }), { n: n + 1 }) },
      { whenHandedOff: { key: 'with staff' } },
    ),
  );
  test('no node runs on a thread that was handed off', async () => {
    await (await givesUp({ threadKey: 'k' })).ended();
    expect((await (await givesUp({ threadKey: 'k' })).ended()).output).toMatchObject({ n: 1, key: 'with staff' });
  });

  const gated = anEffect('gated', { approval: true });
  const chats = host.add(
    defineAgent({ name: 'chats', graph: toolLoop({ tools: [gated, aTool('read')] }), limits: { tokens: 40 } }),
  );
  const asksToPay = { calls: [{ name: 'gated', args: { amount: 5 } }] };
  test('a tool loop asks its model once for each turn, through a pause', async () => {
    host.model.play([asksToPay, 'Paid.']);
    const run = await chats({ message: 'Pay.' });
    await run.approve();
    expect([(await run.ended()).reply, host.model.requests.length]).toEqual(['Paid.', 2]);
  });

  test('the next run tells the model what became of a call that a cancel left open', async () => {
    host.model.play([asksToPay, 'Not paid.']);
    const run = await chats({ message: 'Pay.', threadKey: 'k' });
    await run.waitsFor('approval');
    await run.cancel();
    await (await chats({ message: 'Well?', threadKey: 'k' })).ended();
    expect(host.model.requests[1]?.messages.find(({ role }) => role === 'tool')?.content).toContain('was not run');
  });

  test('a spent token budget ends the run', async () => {
    host.model.play(({ messages }) => ({ calls: [{ name: 'read', args: { amount: messages.length } }] }));
    expect((await (await chats({ message: 'Loop.' })).ended()).error?.code).toBe('TOKEN_LIMIT');
    expect(host.model.requests).toHaveLength(3);
  });

  const notes = host.node(
    (ctx, text: string | null) => (text ? ctx.call(remember, { text }) : ctx.call(recall, { query: 'tea' })),
    { tools: [remember, recall] },
  );
  test('what is remembered of a user is recalled for that user alone', async () => {
    await (await notes('Likes green tea.', { userId: 'ada' })).ended();
    const recalled = async (userId: string) => JSON.stringify(await resultOf(await notes(null, { userId })));
    expect([await recalled('ada'), await recalled('bob')]).toEqual([
      expect.stringContaining('green tea'),
      expect.not.stringContaining('green tea'),
    ]);
  });

  const threadOf = async (run: Run, userId: string) =>
    ((await resultOf(await reads(run.id, { userId }))) as { threadId: string }).threadId;
  const starts = (request: object, userId: string) => tries(['startRun', request], { userId }).then(resultOf);
  test('ctx.startRun is refused a thread of another agent', async () => {
    const threadId = await threadOf(await children({ userId: 'di' }), 'di');
    expect(await starts({ agent: 'parent', threadId }, 'di')).toBe('NOT_FOUND');
    expect(await starts({ agent: 'child', threadId }, 'di')).toEqual({ id: expect.any(String) });
  });

  test('ctx.startRun may name its own user, and no other', async () => {
    expect(await starts({ agent: 'child', userId: 'eve' }, 'flo')).toBe('NOT_FOUND');
    expect(await starts({ agent: 'child', userId: 'flo' }, 'flo')).toEqual({ id: expect.any(String) });
  });

  test('ctx.startRun on a busy thread is refused, or replaces its run, as onBusy says', async () => {
    const earlier = await children({ userId: 'gil', threadKey: 'k' });
    await earlier.waitsFor('input');
    expect(await starts({ agent: 'child', threadKey: 'k', onBusy: 'reject' }, 'gil')).toBe('THREAD_BUSY');
    const { id } = (await starts({ agent: 'child', threadKey: 'k', onBusy: 'replace' }, 'gil')) as { id: string };
    expect((await earlier.ended()).status).toBe('cancelled');
    await host.find(id).waitsFor('input');
  });

  const insists = host.node(async (ctx) => [
    await ctx.handOff({ reason: 'HARD', summary: 'Too hard.' }),
    await ctx.handOff({ reason: 'HARDER', summary: 'Still too hard.' }),
  ]);
  test('a second ctx.handOff joins the handoff that is open', async () => {
    const [first, second] = (await resultOf(await insists())) as unknown[];
    expect([first, second]).toEqual([{ id: expect.any(String) }, first]);
  });
});
