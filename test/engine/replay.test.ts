import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, jest, test } from '@jest/globals';
import { defineAgent, type Context } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { agentOf, anEffect, aTool, codeOf, graphOf, refuse, start } from './one-node.ts';

/** Gives 1, 2, 3 and so on: a value that differs each time the node starts. */
function counter() {
  let count = 0;
  return () => ++count;
}

/** The node does this, and then pauses, so that resuming the run starts it again. */
const thenPause = (body: (ctx: Context) => unknown) => async (ctx: Context) => {
  const result = await body(ctx);
  await ctx.interrupt('Go on?');
  return result;
};

describe('when a node starts again', () => {
  test('its finished calls give what they gave before, and none is made again', async () => {
    const [read, pay, decline] = [aTool('read'), anEffect('pay'), anEffect('decline', { run: refuse })];
    const model = scriptedModel(['Hello.']);
    const seen: unknown[] = [];
    const body = thenPause(async (ctx) =>
      seen.push([
        await ctx.call(read, { amount: 1 }),
        await ctx.call(pay, { amount: 2 }),
        await ctx.call(decline, { amount: 3 }).catch(codeOf),
        await ctx.model({ messages: [{ role: 'user', content: `It is ${randomUUID()}.` }] }),
        await ctx.once(randomUUID),
      ]),
    );
    const run = await (await start(body, { tools: [read, pay, decline], model })).resume(true);

    expect(run.status).toBe('succeeded');
    expect(seen).toEqual([
      [1, 2, 'DECLINED', expect.objectContaining({ content: 'Hello.' }), expect.any(String)],
      seen[0],
    ]);
    expect([read.amounts(), pay.amounts(), decline.amounts(), model.requests.length]).toEqual([[1], [2], [3], 1]);
  });

  test('a result has the same shape the first time as on replay', async () => {
    const read = aTool('read', { run: () => ({ at: new Date(0), gone: undefined }) });
    const seen: unknown[] = [];
    const body = thenPause(async (ctx) => seen.push(await ctx.call(read, { amount: 1 })));
    await (await start(body, { tools: [read] })).resume(true);
    expect(seen).toEqual([{ at: '1970-01-01T00:00:00.000Z' }, seen[0]]);
  });

  test.each([
    ['answered', () => 'old'],
    ['refused', refuse],
  ])('a read that was %s is made afresh if its arguments have changed', async (_how, first) => {
    const [read, next] = [aTool('read'), counter()];
    read.sent.mockImplementationOnce(first);
    const body = thenPause((ctx) => ctx.call(read, { amount: next() }).catch(codeOf));
    const run = await (await start(body, { tools: [read] })).resume(true);
    expect([run.output.result, run.calls.at(-1)?.error]).toEqual([2, null]);
  });

  test('concurrent calls find their own results in whatever order they now come', async () => {
    const [read, pay] = [aTool('read'), anEffect('pay')];
    const amounts = [1, 2, 3];
    const body = thenPause((ctx) => {
      const both = async (amount: number) => [
        await ctx.call(read, { amount }),
        await ctx.call(pay, { amount }, { key: String(amount) }),
      ];
      return Promise.all(amounts.reverse().map(both));
    });
    const run = await (await start(body, { tools: [read, pay] })).resume(true);
    expect(run.output.result).toEqual([1, 2, 3].map((amount) => [amount, amount]));
    expect([read.amounts().length, pay.amounts().length, new Set(pay.keys()).size]).toEqual([3, 3, 3]);
  });
});

describe('a node that strays from its effects fails with the cause, and sends no other', () => {
  const strays: [string, (ctx: Context, pay: ReturnType<typeof anEffect>, time: number) => unknown, string][] = [
    ['other arguments', (ctx, pay, amount) => ctx.call(pay, { amount }).catch(codeOf), 'other arguments'],
    ['no call', (ctx, pay, time) => time === 1 && ctx.call(pay, { amount: 1 }), 'leaves it out'],
    ['another key', (ctx, pay, time) => ctx.call(pay, { amount: 1 }, { key: `try ${time}` }), 'another effect'],
  ];

  test.each(strays)('by %s', async (_how, body, cause) => {
    const [pay, next] = [anEffect('pay'), counter()];
    const run = await start(
      thenPause((ctx) => body(ctx, pay, next())),
      { tools: [pay], node: { onError: 'mend' } },
    );
    await run.resume(true);
    expect(run.error).toEqual({ code: 'REPLAY_MISMATCH', message: expect.stringMatching(`"pay".*${cause}`) });
    expect(pay.amounts()).toEqual([1]);
  });

  test('by asking for other arguments each time that they are approved', async () => {
    const [pay, next] = [anEffect('pay', { approval: true }), counter()];
    const run = await start((ctx) => ctx.call(pay, { amount: next() }), { tools: [pay] });
    while (run.approvals.length > 0) await run.approve();
    expect([run.error?.code, pay.amounts()]).toEqual(['REPLAY_MISMATCH', []]);
  });

  test('but ctx.once keeps it on course', async () => {
    const [pay, next] = [anEffect('pay', { approval: true }), counter()];
    const run = await start(async (ctx) => ctx.call(pay, { amount: await ctx.once(next) }), { tools: [pay] });
    expect([(await run.approve()).status, pay.amounts()]).toEqual(['succeeded', [1]]);
  });
});

describe('concurrent effects of one tool', () => {
  test.each([
    ['no keys', undefined, 'Give each call a key'],
    ['the same key', 'same', 'have the key "same"'],
  ])('fail the run when they have %s', async (_what, key, advice) => {
    const pay = anEffect('pay');
    const both = (ctx: Context) => Promise.allSettled([1, 2].map((amount) => ctx.call(pay, { amount }, { key })));
    const run = await start(both, { tools: [pay] });
    expect(run.error).toEqual({ code: 'INVALID_CALL', message: expect.stringContaining(advice) });
    expect(pay.amounts()).toEqual([]);
  });
});

describe('ctx.startRun starts one run', () => {
  async function startChild(before: (ctx: Context) => unknown) {
    const next = counter();
    const body = thenPause(async (ctx) => {
      await before(ctx);
      return ctx.startRun({ agent: 'child', input: { result: next() } });
    });
    const kit = testKit([agentOf(body), defineAgent({ name: 'child', graph: graphOf((ctx) => ctx.parent?.runId) })]);
    const run = await (await kit.run()).resume(true);
    return { run, children: kit.runs.slice(1) };
  }

  test('however often its node starts', async () => {
    const { run, children } = await startChild(() => {});
    expect(children.map(({ id, output }) => [{ id }, output.result])).toEqual([[run.output.result, run.id]]);
  });

  test('even when its input has changed, and concurrent calls leave no order to know it by', async () => {
    const { run, children } = await startChild((ctx) => Promise.all([ctx.listRuns(), ctx.once(Date.now)]));
    expect([run.error?.code, children.length]).toEqual(['REPLAY_MISMATCH', 1]);
  });
});

describe('a pause', () => {
  test('is not swallowed by a catch, which can neither call nor return', async () => {
    const [pay, other] = [anEffect('pay', { approval: true }), anEffect('other')];
    const cleanUp = jest.fn();
    async function body(ctx: Context) {
      try {
        return await ctx.call(pay, { amount: 5 });
      } catch {
        void ctx.call(other, { amount: 5 });
        return 'swallowed';
      } finally {
        cleanUp();
      }
    }
    const run = await start(body, { tools: [pay, other], node: { onError: 'mend', retry: { attempts: 3 } } });
    expect([run.waitingFor, cleanUp.mock.calls.length]).toEqual([['approval'], 1]);
    await run.approve();
    expect([run.output.result, other.amounts()]).toEqual([5, []]);
  });

  test('waits for the calls in flight, so that they are recorded', async () => {
    const pay = anEffect('pay', { run: () => nextTurn().then(() => nextTurn('paid')) });
    const run = await start((ctx) => Promise.all([ctx.interrupt('Go?'), ctx.call(pay, { amount: 5 })]), {
      tools: [pay],
    });
    expect(run.calls).toMatchObject([{ result: 'paid' }]);
    expect([(await run.resume('go')).output.result, pay.amounts()]).toEqual([['go', 'paid'], [5]]);
  });

  test('holds a node that forgot to await its gated call', async () => {
    const pay = anEffect('pay', { approval: true });
    const run = await start((ctx) => void ctx.call(pay, { amount: 5 }), { tools: [pay] });
    expect([(await run.approve()).status, pay.amounts()]).toEqual(['succeeded', [5]]);
  });

  test('works from inside ctx.once', async () => {
    const run = await start((ctx) => ctx.once(() => ctx.interrupt('Go?')));
    expect((await run.resume('go')).output.result).toBe('go');
  }, 5000);
});
