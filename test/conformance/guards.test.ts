import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { cardNumbers, patterns, type Context } from 'holdpoint';
import { anEffect, aTool, codeOf, down } from '../engine/one-node.ts';
import { lineAgent } from '../support/small-agents.ts';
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
});
