import { expect, test } from '@jest/globals';
import { anEffect, aTool, down, hang } from '../engine/one-node.ts';
import { until } from '../support/until.ts';
import { conformance, resultOf } from './hosts.ts';

conformance((host) => {
  const wire = anEffect('wire', { effect: 'at-most-once', run: down, lock: () => 'ledger' });
  const owed = anEffect('owed', { approval: true, lock: () => 'ledger' });
  const wires = host.node((ctx) => ctx.call(wire, { amount: 1 }), { tools: [wire] });
  const question = { messages: [{ role: 'user' as const, content: 'Well?' }] };
  const overspends = host.node(
    (ctx) =>
      Promise.all([
        ctx.call(owed, { amount: 5 }),
        ctx.interrupt('Go?').then(async () => [await ctx.model(question), await ctx.model(question)]),
      ]),
    { tools: [owed], limits: { tokens: 1 } },
  );
  test('a spent budget fails the run, and its approved effect is still sent', async () => {
    host.model.play(['Fine.']);
    // The lock keeps the approved effect unsent until the budget is spent.
    const holder = await wires();
    await holder.waitsFor('effect');
    const run = await overspends();
    await run.approve();
    await until(async () => (await run.view()).waitingFor.includes('slot'));
    await run.resume('go');
    expect([(await until(async () => (await run.view()).error)).code, owed.amounts()]).toEqual(['TOKEN_LIMIT', []]);
    await holder.resolve({ happened: false });
    expect([(await run.ended()).status, owed.amounts()]).toEqual(['failed', [5]]);
  });

  const stuck = host.node(hang, { limits: { workMs: 50 } });
  test('limits.workMs stops a node that is still at work', async () => {
    expect(await (await stuck()).ended()).toMatchObject({ status: 'failed', error: { code: 'TIME_LIMIT' } });
  });

  const sleeps = host.node((ctx) => ctx.sleep(1100).then(() => 'rested'), { limits: { workMs: 1000 } });
  test('limits.workMs does not count a sleep', async () => {
    const run = await sleeps();
    await host.letPass(1100);
    expect(await resultOf(run)).toBe('rested');
  });

  const flaky = aTool('flaky', { run: down, retry: { attempts: 3, backoffMs: 60_000 } });
  const retries = host.node((ctx) => ctx.call(flaky, { amount: 1 }), { tools: [flaky], limits: { workMs: 5000 } });
  test('limits.workMs forbids a retry whose backoff does not fit', async () => {
    expect([(await (await retries()).ended()).error?.code, flaky.amounts()]).toEqual(['TOOL_FAILED', [1]]);
  });
});
