import { expect, test } from '@jest/globals';
import type { Context, RunSummary } from 'holdpoint';
import { anEffect, codeOf } from '../engine/one-node.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { until } from '../support/until.ts';
import { conformance, resultOf } from './hosts.ts';

conformance((host) => {
  const parcel = (key: string | number, data?: unknown) => ({ name: 'parcel', key, data });
  const waits = host.node((ctx, key: string) => ctx.waitForEvent('parcel', { key }));

  test('an event wakes the runs that wait for its name and key, and no others', async () => {
    const [one, two, other] = [await waits('a'), await waits('a'), await waits('b')];
    for (const run of [one, two, other]) expect((await run.waitsFor('event')).status).toBe('waiting');
    await host.send({ name: 'letter', key: 'b' });
    await host.send(parcel('a', { kg: 2 }));
    expect([await resultOf(one), await resultOf(two)]).toEqual([{ kg: 2 }, { kg: 2 }]);
    await other.waitsFor('event');
  });

  test('an event that comes before the wait is found, whether its key is a number or text', async () => {
    await host.send(parcel(1001, 'early'));
    expect(await resultOf(await waits('1001'))).toBe('early');
  });

  const waitsForNew = host.node(async (ctx, key: string) => {
    await ctx.interrupt('Ready?');
    return ctx.waitForEvent('parcel', { key, onlyNew: true });
  });

  test('onlyNew passes over an event from before the run, and not one from before the wait', async () => {
    await host.send(parcel('again', 'old'));
    const run = await waitsForNew('again');
    await host.send(parcel('again', 'new'));
    await run.resume('go');
    expect(await resultOf(run)).toBe('new');
  });

  test('events that race with their waits all arrive', async () => {
    const results = await times(20, async (n) => {
      const [run] = await Promise.all([waits(`race ${n}`), host.send(parcel(`race ${n}`, n))]);
      return resultOf(run);
    });
    expect(results).toEqual([...results.keys()]);
  });

  const next = async ({ key }: { key: string }, ctx: Context) => ({
    log: [(await ctx.waitForEvent('parcel', { key, timeoutMs: 0 })) ?? 'none'],
  });
  const drains = host.add(lineAgent('drains', { first: next, second: next, third: next }));

  test('a run gets each event once, oldest first, and a repeat under one idempotency key is one event', async () => {
    await host.send(parcel('many', 1), 'hook 1');
    await host.send(parcel('many', 1), 'hook 1');
    await host.send(parcel('many', 2), 'hook 2');
    await expect(host.send(parcel('many', 3), 'hook 2')).rejects.toMatchObject({ code: 'IDEMPOTENCY_KEY_REUSED' });
    const run = await drains({ input: { key: 'many' } });
    await host.letPass(10);
    expect((await run.ended()).output.log).toEqual([1, 2, 'none']);
  });

  const gives = host.node(async (ctx, key: string) => {
    const data = await ctx.waitForEvent('parcel', { key, timeoutMs: key === 'late' ? 30 : 60_000 });
    await ctx.interrupt('Go?');
    return data === undefined ? 'timed out' : { data };
  });

  test('a wait that has timed out stays so when the event comes later', async () => {
    const run = await gives('late');
    await host.letPass(30);
    await run.waitsFor('input');
    await host.send(parcel('late', 1));
    await run.resume('go');
    expect(await resultOf(run)).toBe('timed out');
  });

  test('an event with no data gives null, which is not a time-out', async () => {
    const run = await gives('bare');
    await host.send(parcel('bare'));
    await run.resume('go');
    expect(await resultOf(run)).toEqual({ data: null });
  });

  const races = host.node(async (ctx) => {
    const winner = await Promise.race(['first', 'second'].map((key) => ctx.waitForEvent('race', { key })));
    return [await ctx.interrupt(winner), await ctx.interrupt('Sure?'), winner];
  });

  test('a race keeps its winner when the loser comes while the node is paused', async () => {
    const run = await races();
    await run.waitsFor('event', 'event');
    await host.send({ name: 'race', key: 'second', data: 'second' });
    await until(async () => (await run.view()).interrupts.length > 0);
    await host.send({ name: 'race', key: 'first', data: 'first' });
    await run.waitsFor('input');
    await run.resume(1);
    await until(async () => (await run.view()).interrupts[0] === 'Sure?');
    await run.resume(2);
    expect(await resultOf(run)).toEqual([1, 2, 'second']);
  });

  const nags = host.node(async (ctx) => {
    const heard: unknown[] = [];
    for (let turn = 0; heard.length < 4; turn++)
      heard.push(await Promise.race([ctx.waitForEvent('nag', { key: 'k' }), ctx.interrupt(turn)]));
    return heard;
  });

  test('a wait that lost its race in a loop does not swallow the event that the next one waits for', async () => {
    const run = await nags();
    const asked = (turn: number) => until(async () => (await run.view()).interrupts.includes(turn), `turn ${turn}`);
    for (const turn of [0, 1]) await asked(turn).then(() => run.resume('reminded'));
    await asked(2);
    await host.send({ name: 'nag', key: 'k', data: 1 });
    await asked(3);
    await host.send({ name: 'nag', key: 'k', data: 2 });
    expect(await resultOf(run)).toEqual(['reminded', 'reminded', 1, 2]);
  });

  const item = async (_state: unknown, ctx: Context) => ({
    log: [await Promise.race(['done', 'item'].map((key) => ctx.waitForEvent('list', { key })))],
  });
  const collects = host.add(lineAgent('collects', { first: item, second: item, third: item }));

  test('a race is won by the event that came first, and its loser is left for a later wait', async () => {
    for (const [n, key] of ['item', 'item', 'done'].entries())
      await host.send({ name: 'list', key, data: `${key} ${n}` });
    expect((await (await collects()).ended()).output.log).toEqual(['item 0', 'item 1', 'done 2']);
  });

  const pairs = host.node((ctx) => times(2, () => ctx.waitForEvent('pair', { key: 'k' })));

  test('two waits that begin together each take an event of their own', async () => {
    const run = await pairs();
    for (const data of [1, 2]) await host.send({ name: 'pair', key: 'k', data });
    expect(new Set((await resultOf(run)) as number[])).toEqual(new Set([1, 2]));
  });

  const gated = anEffect('gated', { approval: true });
  const pays = host.node((ctx) => ctx.call(gated, { amount: 5 }), { tools: [gated] });

  test('no event decides an approval', async () => {
    const run = await pays();
    await run.waitsFor('approval');
    for (const name of ['approval', 'approval.approved', 'gated'])
      await host.send({ name, key: run.id, data: { decision: 'approve' } });
    expect([await run.approvals(), gated.amounts()]).toEqual([[{ amount: 5 }], []]);
  });

  test.each([
    ['no name', { name: '', key: 'k' }],
    ['a key with NUL', parcel('a\0b')],
    ['a key that is a fraction', parcel(1.5)],
    ['too much data', parcel('k', 'x'.repeat(2 ** 18))],
  ])('an event with %s is refused', async (_what, event) => {
    await expect(host.send(event)).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
  });

  test('a wait with no key fails its run, and says why', async () => {
    expect((await (await waits()).ended()).error?.message).toMatch(/ctx.waitForEvent.*key/);
  });

  const checks = host.add(
    lineAgent('check', {
      async work({ n, key }, ctx) {
        if (key) await ctx.waitForEvent('go', { key });
        if (n < 0) throw new Error('Negative.');
        return { n: n * 2 };
      },
    }),
  );
  const start = async (ctx: Context, input: object, key?: string) =>
    (await ctx.startRun({ agent: 'check', input, key })).id;
  const awaits = host.node(async (ctx, input: object) => ctx.waitForRun(await start(ctx, input)));

  test('a run waits for its child, and is given it however it ended', async () => {
    const parent = await awaits({ n: 2, key: 'one' });
    expect((await parent.waitsFor('run')).status).toBe('waiting');
    await host.send({ name: 'go', key: 'one' });
    expect(await resultOf(parent)).toMatchObject({ status: 'succeeded', output: { n: 4 } });
    expect(await resultOf(await awaits({ n: -1 }))).toMatchObject({ status: 'failed', error: { code: 'NODE_FAILED' } });
  });

  const fansOut = host.node(async (ctx) => {
    const ids = await times(100, (n) => start(ctx, { n }, String(n)));
    return (await Promise.all(ids.map((id) => ctx.waitForRun(id)))).map(({ output }) => output.n);
  });

  test('a run waits for a hundred children', async () => {
    const run = await fansOut();
    await until(async () => (await run.view()).status === 'succeeded', 'all the children', 90_000);
    expect(await resultOf(run)).toEqual(await times(100, async (n) => n * 2));
  }, 100_000);

  const lists = host.node((ctx, filter: object) => ctx.listRuns(filter));
  const listed = async (filter: object) => (await resultOf(await lists(filter))) as RunSummary[];
  const mixes = host.node(async (ctx, stranger: string) => {
    await start(ctx, { key: 'not awaited' });
    const isTimedOut = (await ctx.waitForRun(await start(ctx, { key: 'given up' }), { timeoutMs: 1 })) === undefined;
    const child = await start(ctx, { key: 'awaited' });
    if (isTimedOut) await Promise.all([ctx.waitForRun(child), ctx.waitForRun(stranger)]);
  });

  test('cancelling a parent cancels the children that it is waiting for, and no others', async () => {
    const stranger = await checks({ input: { key: 'no child' } });
    const parent = await mixes(stranger.id);
    await host.letPass(5);
    await parent.waitsFor('run', 'run');
    await parent.cancel();
    const children = await listed({ parentId: parent.id });
    expect(children.map(({ input, status }) => [input.key, status === 'cancelled'])).toEqual([
      ['awaited', true],
      ['given up', false],
      ['not awaited', false],
    ]);
    await stranger.waitsFor('event');
  });

  const watches = host.node(async (ctx, id: string | null) => {
    const awaited = id ?? ((await ctx.interrupt('Which?')) as string);
    return ctx.waitForRun(awaited).then(({ status }) => status, codeOf);
  });

  test('a run that is cancelled wakes the run that waits for it', async () => {
    const awaited = await checks({ input: { key: 'never' } });
    const run = await watches(awaited.id);
    await run.waitsFor('run');
    await awaited.cancel();
    expect(await resultOf(run)).toBe('cancelled');
  });

  test("a run cannot wait for another user's, or for one that does not exist", async () => {
    const theirs = await checks({ input: { key: 'never' }, userId: 'ada' });
    expect(await resultOf(await watches(theirs.id, { userId: 'eve' }))).toBe('NOT_FOUND');
    expect(await resultOf(await watches('nothing'))).toBe('NOT_FOUND');
  });

  test('a wait for the run itself, or for one behind it on its thread, is refused', async () => {
    const itself = await watches();
    await itself.resume(itself.id);
    expect(await resultOf(itself)).toBe('ENDLESS_WAIT');

    const first = await watches(null, { threadKey: 'queue' });
    await watches('nothing', { threadKey: 'queue' });
    await first.resume((await watches('nothing', { threadKey: 'queue' })).id);
    expect(await resultOf(first)).toBe('ENDLESS_WAIT');
  });

  test('of runs that wait for each other in a circle, exactly one is refused', async () => {
    const ring = await times(4, () => watches());
    await Promise.all(ring.map((run, n) => run.resume(ring.at(n - 1)!.id)));
    const results = await Promise.all(ring.map(resultOf));
    expect(results.filter((result) => result !== 'succeeded')).toEqual(['ENDLESS_WAIT']);
  });

  test('runs are found by their metadata', async () => {
    const run = await checks({ metadata: { order: 1001, shop: 'north', odd: 'a\0b\ud800' } });
    await checks({ metadata: { order: 1001, shop: 'south' } });
    expect(await listed({ metadata: { order: '1001' } })).toHaveLength(2);
    expect(await listed({ metadata: { order: 1001, shop: 'north' } })).toMatchObject([{ id: run.id }]);
    expect(await listed({ metadata: { shop: 'east' } })).toEqual([]);
  });
});
