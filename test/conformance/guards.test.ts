import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { cardNumbers, patterns, type Context } from 'holdpoint';
import { anEffect, aTool, codeOf, down } from '../engine/one-node.ts';
import { latch, lineAgent } from '../support/small-agents.ts';
import { until } from '../support/until.ts';
import { conformance, resultOf } from './hosts.ts';

conformance((host) => {
  const calling = (tool: ReturnType<typeof aTool>) =>
    host.node((ctx: Context, amount: number) => ctx.call(tool, { amount }).catch(codeOf), { tools: [tool] });
  const lock = ({ amount }: { amount: number }) => `invoice ${amount}`;

  const [wire, pay] = [anEffect('wire', { effect: 'at-most-once', run: down, lock }), anEffect('pay', { lock })];
  const [wires, pays] = [calling(wire), calling(pay)];
  test('an effect of unknown outcome keeps its lock, which other tools share, until it is settled', async () => {
    const holder = await wires(1);
    await holder.waitsFor('effect');
    const [same, other] = [await pays(1), await pays(2)];
    expect([(await same.waitsFor('slot')).status, await resultOf(other), pay.amounts()]).toEqual(['running', 2, [2]]);
    await holder.resolve({ happened: false });
    expect([await resultOf(same), pay.amounts()]).toEqual([1, [2, 1]]);
  });

  let [inFlight, most] = [0, 0];
  async function slowly({ amount }: { amount: number }) {
    most = Math.max(most, ++inFlight);
    await nextTurn();
    inFlight--;
    return amount;
  }
  const narrow = aTool('narrow', { concurrency: 2, run: slowly });
  const all = [1, 2, 3, 4, 5];
  const fansOut = host.node((ctx) => Promise.all(all.map((amount) => ctx.call(narrow, { amount }))), {
    tools: [narrow],
  });
  test('no more calls are in flight than the semaphore allows, and each is made once', async () => {
    expect([await resultOf(await fansOut()), narrow.amounts().toSorted((a, b) => a - b)]).toEqual([all, all]);
    expect(most).toBeLessThanOrEqual(2);
  });

  const limited = aTool('limited', { rateLimit: { calls: 1, perMs: 3_600_000 } });
  let executions = 0;
  const hurries = host.node(
    async (ctx) => {
      executions++;
      return [await ctx.call(limited, { amount: 1 }), await ctx.call(limited, { amount: 2 })];
    },
    { tools: [limited] },
  );
  test('a call over the rate limit is not sent, and its step is put down until its turn', async () => {
    const run = await hurries();
    // The test kit skips the hour, as it does a backoff.
    const view = await until(() =>
      run.view().then((now) => (now.status === 'succeeded' || now.waitingFor.length > 0) && now),
    );
    const sentSoFar = view.status === 'succeeded' ? [2, [1, 2]] : [1, [1]];
    expect([executions, limited.amounts()]).toEqual(sentSoFar);
  });

  const failing = aTool('failing', {
    run: down,
    retry: { attempts: 1 },
    breaker: { failures: 2, cooldownMs: 3_600_000 },
  });
  const fails = calling(failing);
  test('a breaker opens after its failures, and the tool is then left alone', async () => {
    const codes = [await resultOf(await fails(1)), await resultOf(await fails(2)), await resultOf(await fails(3))];
    expect([codes, failing.amounts()]).toEqual([
      ['TOOL_FAILED', 'TOOL_FAILED', 'BREAKER_OPEN'],
      [1, 2],
    ]);
  });

  let nodesRun = 0;
  const breaker = { failures: 1, cooldownMs: 3_600_000 };
  const crashes = host.node(() => Promise.reject(new Error(`Run ${++nodesRun}.`)), {
    breaker,
    fallback: 'Staff will help.',
  });
  test("an agent's breaker sends new runs to staff", async () => {
    expect((await (await crashes()).ended()).status).toBe('failed');
    // A worker tells the breaker just after the run has ended.
    const diverted = await until(async () => {
      const view = await (await crashes()).ended();
      return view.status === 'succeeded' && view;
    });
    const before = nodesRun;
    await (await crashes()).ended();
    expect([diverted.reply, nodesRun]).toEqual(['Staff will help.', before]);
  });

  const guarded = host.add(
    lineAgent(
      'guarded',
      {
        async answer({ key }, ctx) {
          const content = key === 'ask' ? String(await ctx.interrupt('Which?', { to: 'user' })) : key || 'Fine.';
          return { messages: [{ role: 'assistant', content }] };
        },
      },
      {
        fallback: 'Sorry.',
        guardrails: {
          input: [
            cardNumbers(),
            patterns(['attack'], { action: 'block' }),
            patterns(['lawyer'], { action: 'hand-off' }),
          ],
          output: [patterns(['secret'], { action: 'block' })],
        },
      },
    ),
  );
  test('a guardrail masks the input before it is stored', async () => {
    const run = await guarded({ message: 'My card is 4242 4242 4242 4242.' });
    await run.ended();
    expect(await run.said()).toEqual([expect.not.stringContaining('4242'), 'Fine.']);
  });

  test.each([
    ['input', { message: 'An attack.' }],
    ['output', { input: { key: 'The secret.' } }],
  ])('a guardrail that blocks the %s fails the run with the fallback', async (_side, request) => {
    const ended = await (await guarded(request)).ended();
    expect([ended.status, ended.error?.code, ended.reply]).toEqual(['failed', 'GUARDRAIL_BLOCKED', 'Sorry.']);
  });

  test('a guardrail that hands off leaves the thread to staff', async () => {
    expect((await (await guarded({ message: 'My lawyer.', threadKey: 'k' })).ended()).reply).toBe('Sorry.');
    expect(await (await guarded({ message: 'Hello?', threadKey: 'k' })).ended()).toMatchObject({ reply: null });
  });

  test("a user's answer passes the guardrails too", async () => {
    const run = await guarded({ input: { key: 'ask' } });
    await expect(run.resume('An attack.')).rejects.toMatchObject({ code: 'GUARDRAIL_BLOCKED' });
    await run.resume('4242 4242 4242 4242');
    expect((await run.ended()).reply).not.toContain('4242');
  });

  const wary = host.node((ctx) => ctx.interrupt('Which?', { to: 'user' }), {
    breaker,
    fallback: 'Staff will help.',
    guardrails: { input: [patterns(['attack'], { action: 'block' })] },
  });
  test("a guardrail's hit on an answer counts toward the agent's breaker", async () => {
    await expect((await wary()).resume('An attack.')).rejects.toMatchObject({ code: 'GUARDRAIL_BLOCKED' });
    expect((await (await wary()).ended()).reply).toBe('Staff will help.');
  });

  const queued = anEffect('queued', { lock: () => 'invoice 7' });
  const queues = host.node(
    async (ctx, amount: number) => [await ctx.interrupt('Go?'), await ctx.call(queued, { amount })],
    { tools: [queued] },
  );
  test('a lock goes to its waiters in the order in which they asked', async () => {
    const holder = await wires(7);
    await holder.waitsFor('effect');
    const runs = [await queues(3), await queues(2), await queues(1)];
    for (const run of runs.toReversed()) {
      await run.resume('go');
      await run.waitsFor('slot');
    }
    await holder.resolve({ happened: false });
    for (const run of runs) await run.ended();
    expect(queued.amounts()).toEqual([1, 2, 3]);
  });

  const [checking, rivalled] = [latch(), latch()];
  const owed = anEffect('owed', {
    approval: true,
    lock,
    breaker,
    retry: { backoffMs: 1 },
    check: jest.fn<() => Promise<void>>().mockImplementationOnce(() => (checking.open(), rivalled.passed.then(down))),
  });
  const rival = anEffect('rival', { lock, run: () => owed.amounts() });
  const owes = calling(owed);
  const rivals = host.node((ctx) => (rivalled.open(), ctx.call(rival, { amount: 8 })), { tools: [rival] });
  test('an approved effect gives up its lock while it waits for a breaker', async () => {
    const approving = (await owes(8)).approve();
    await checking.passed;
    expect(await resultOf(await rivals())).toEqual([]);
    await approving;
  });

  const [probing, probed] = [latch(), latch()];
  const mending = aTool('mending', {
    run: ({ amount }) => (amount === 1 ? down() : (probing.open(), probed.passed.then(() => amount))),
    retry: { attempts: 1 },
    breaker: { failures: 1, cooldownMs: 50 },
  });
  const mends = calling(mending);
  const intrudes = host.node((ctx) => ctx.call(mending, { amount: 3 }).catch(codeOf).finally(probed.open), {
    tools: [mending],
  });
  test('a breaker that has cooled down lets one probe through, and closes when that succeeds', async () => {
    async function probe(amount: number): Promise<unknown> {
      await host.letPass(50);
      const result = await resultOf(await mends(amount));
      return result !== 'BREAKER_OPEN' && result;
    }
    expect([await probe(1), await until(() => probe(1))]).toEqual(['TOOL_FAILED', 'TOOL_FAILED']);
    const healthy = until(() => probe(2));
    await probing.passed;
    expect([await resultOf(await intrudes()), await healthy]).toEqual(['BREAKER_OPEN', 2]);
    expect([await resultOf(await mends(4)), mending.amounts()]).toEqual([4, [1, 1, 2, 4]]);
  });
});
