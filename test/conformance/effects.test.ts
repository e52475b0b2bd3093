import { expect, jest, test } from '@jest/globals';
import { defineAgent, END, START, StateGraph, z, type Context } from 'holdpoint';
import { anEffect, aTool, codeOf, down, refuse } from '../engine/one-node.ts';
import { until } from '../support/until.ts';
import { conformance, resultOf } from './hosts.ts';

conformance((host) => {
  function calling(tool: ReturnType<typeof aTool>) {
    const work = (ctx: Context, amount: number) => ctx.call(tool, { amount }).catch(codeOf);
    return Object.assign(host.node(work, { tools: [tool] }), { tool });
  }

  const retried = calling(anEffect('retried', { retry: { backoffMs: 1 } }));
  test('an idempotent effect is sent again under its key until it answers', async () => {
    retried.tool.sent.mockImplementationOnce(down).mockImplementationOnce(down);
    expect(await resultOf(await retried(5))).toBe(5);
    expect([retried.tool.keys().length, new Set(retried.tool.keys()).size]).toEqual([3, 1]);
  });

  const wired = calling(anEffect('wired', { effect: 'at-most-once', run: down }));
  test.each([
    [{ happened: true, result: 'paid' }, 'paid'],
    [{ happened: false }, 'EFFECT_NOT_DONE'],
  ])('an at-most-once effect of unknown outcome waits, past any catch, for %j', async (resolution, result) => {
    wired.tool.sent.mockClear();
    const run = await wired(5);
    expect(await run.waitsFor('effect')).toMatchObject({ status: 'waiting', effects: [{ status: 'unknown' }] });
    await run.resolve(resolution);
    expect([await resultOf(run), wired.tool.amounts()]).toEqual([result, [5]]);
  });

  const checked = calling(anEffect('checked', { check: refuse }));
  test('a check that refuses keeps the effect from being sent', async () => {
    expect([await resultOf(await checked(5)), checked.tool.amounts()]).toEqual(['DECLINED', []]);
  });

  const backup = aTool('backup', {
    run: jest.fn().mockReturnValueOnce('from the backup').mockImplementation(down),
    retry: { attempts: 1 },
  });
  const backed = calling(aTool('backed', { run: down, retry: { attempts: 1 }, backup, fallback: () => 'fixed' }));
  test('a read that is down goes to its backup, and then to its fixed answer', async () => {
    expect([await resultOf(await backed(1)), await resultOf(await backed(2))]).toEqual(['from the backup', 'fixed']);
  });

  const cached = calling(aTool('cached', { cache: { ttlMs: 60_000 } }));
  test('a cached read is made once for equal arguments', async () => {
    for (const amount of [1, 2, 1]) expect(await resultOf(await cached(amount, { userId: 'ada' }))).toBe(amount);
    expect(cached.tool.amounts()).toEqual([1, 2]);
  });

  test('a cancelled run waits for a person to settle its effect, and writes down the result', async () => {
    const run = await wired(5);
    await run.waitsFor('effect');
    await run.cancel();
    expect((await run.waitsFor('effect')).status).toBe('waiting');
    await run.resolve({ happened: true, result: 'paid' });
    expect(await run.ended()).toMatchObject({ status: 'cancelled', output: { result: 'paid' } });
  });

  test('a run that has ended cannot be cancelled', async () => {
    const run = await cached(1);
    await run.ended();
    await expect(run.cancel()).rejects.toMatchObject({ code: 'RUN_ENDED' });
  });

  const [wire, late] = [anEffect('wire', { effect: 'at-most-once', run: down }), anEffect('late')];
  const graph = new StateGraph({ result: z.unknown().optional() })
    .addNode('pay', async (_state, ctx) => ({
      result: [await ctx.call(wire, { amount: 1 }), await ctx.call(late, { amount: 2 })],
    }))
    .addNode('break', async (_state, ctx) => Promise.reject(new Error(String(await ctx.interrupt('Break?')))))
    .addEdge(START, 'pay')
    .addEdge(START, 'break')
    .addEdge('pay', END)
    .addEdge('break', END);
  const breaks = host.add(defineAgent({ name: 'breaks', graph: graph.compile(), tools: [wire, late] }));
  test('a failed run settles the effect of its other branch, and sends no new one', async () => {
    const run = await breaks();
    await run.waitsFor('input', 'effect');
    await run.resume('Broken.');
    expect((await until(async () => (await run.view()).error)).message).toContain('Broken.');
    await run.waitsFor('effect');
    await run.resolve({ happened: true, result: 'paid' });
    expect(await run.ended()).toMatchObject({ status: 'failed', effects: [{ tool: 'wire', status: 'succeeded' }] });
    expect(late.amounts()).toEqual([]);
  });

  let amount = 1;
  const strayed = anEffect('strayed');
  const strays = host.node(async (ctx) => [await ctx.call(strayed, { amount }), await ctx.interrupt('Go?')], {
    tools: [strayed],
  });
  test('a node that changes a sent effect fails, and sends no other', async () => {
    const run = await strays();
    await run.waitsFor('input');
    amount = 2;
    await run.resume('go');
    expect([(await run.ended()).error?.code, strayed.amounts()]).toEqual(['REPLAY_MISMATCH', [1]]);
  });

  const toolless = host.node((ctx) => ctx.call(strayed, { amount: 1 }).catch(codeOf));
  test('a tool that the agent was not given fails the run', async () => {
    expect((await (await toolless()).ended()).error?.code).toBe('TOOL_NOT_ALLOWED');
  });
});
