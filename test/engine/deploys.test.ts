/** A node's code changes while its run is paused. */
import { randomUUID } from 'node:crypto';
import { setTimeout as plainWork } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { defineAgent, type Context } from 'holdpoint';
import { scriptedModel, testKit } from 'holdpoint/testing';
import { agentOf, anEffect, aTool, graphOf, start } from './one-node.ts';

type Body = (ctx: Context) => unknown;

/** Starts a run on the old code. `deploy` swaps in the new. */
async function deploying(old: Body, fresh: Body, setup?: Parameters<typeof start>[1]) {
  let body = old;
  return Object.assign(await start((ctx) => body(ctx), setup), { deploy: () => void (body = fresh) });
}

const asked = (run: { interrupts: { value: unknown }[] }) => run.interrupts.map(({ value }) => value);
const saying = (ctx: Context, content: string) =>
  ctx.model({ messages: [{ role: 'user', content }] }).then((answer) => answer.content);

describe('a question', () => {
  const old: Body = async (ctx) => [await ctx.interrupt('Colour?'), await ctx.interrupt('Size?')];

  test('that is added above an answered one is asked, and the old answers keep their questions', async () => {
    const run = await deploying(old, async (ctx) => [await ctx.interrupt('Pay?'), ...((await old(ctx)) as [])]);
    await run.resume('red');
    run.deploy();
    expect(asked(await run.resume('large'))).toEqual(['Pay?']);
    expect((await run.resume('yes')).output.result).toEqual(['yes', 'red', 'large']);
  });

  test('that is reworded is asked again, unless it has a key', async () => {
    const asking = (wording: string) => async (ctx: Context) => [
      await ctx.interrupt(`${wording} colour?`, { key: 'colour' }),
      await ctx.interrupt(`${wording} size?`),
    ];
    const run = await deploying(asking('What'), asking('Which'));
    await run.resume('red');
    run.deploy();
    expect(asked(await run.resume('large'))).toEqual(['Which size?']);
    expect((await run.resume('small')).output.result).toEqual(['red', 'small']);
  });

  test('that is asked twice gets its answers in order', async () => {
    const run = await start(async (ctx) => [await ctx.interrupt('Next?'), await ctx.interrupt('Next?')]);
    expect((await (await run.resume(1)).resume(2)).output.result).toEqual([1, 2]);
  });

  test('that differs each time the node starts fails the run, and is not asked for ever', async () => {
    const run = await start((ctx) => ctx.interrupt(randomUUID()));
    for (let answers = 0; answers < 10 && run.status === 'waiting'; answers++) await run.resume('yes');
    expect(run.error).toEqual({ code: 'REPLAY_MISMATCH', message: expect.stringContaining('ctx.once') });
  });
});

describe('a ctx.once', () => {
  test('that is added above another has its own value, and the other keeps its', async () => {
    let limit = 500;
    const old: Body = async (ctx) => [await ctx.once(() => limit), await ctx.interrupt('Go?')];
    const run = await deploying(old, async (ctx) => [await ctx.once(() => 3), ...((await old(ctx)) as [])]);
    limit = 0;
    run.deploy();
    expect((await run.resume('go')).output.result).toEqual([3, 500, 'go']);
  });

  test('with a key keeps its value when its function is rewritten', async () => {
    const using = (produce: () => number) => async (ctx: Context) => [
      await ctx.once(produce, { key: 'fee' }),
      await ctx.interrupt('Go?'),
    ];
    const run = await deploying(
      using(() => 1),
      using(() => 2),
    );
    run.deploy();
    expect((await run.resume('go')).output.result).toEqual([1, 'go']);
  });
});

test('a read that is added above another does not make that one be read again', async () => {
  const read = aTool('read');
  const old: Body = async (ctx) => [await ctx.call(read, { amount: 1 }), await ctx.interrupt('Go?')];
  const run = await deploying(old, async (ctx) => (await ctx.call(read, { amount: 2 }), old(ctx)), { tools: [read] });
  run.deploy();
  expect([(await run.resume('go')).output.result, read.amounts()]).toEqual([
    [1, 'go'],
    [1, 2],
  ]);
});

describe('a model call', () => {
  const old: Body = async (ctx) => [await saying(ctx, 'Sum?'), await ctx.interrupt('Go?')];

  test('that is added above another gets an answer of its own', async () => {
    const model = scriptedModel(['500', 'No']);
    const run = await deploying(old, async (ctx) => [await saying(ctx, 'Fraud?'), await old(ctx)], { model });
    run.deploy();
    expect((await run.resume('go')).output.result).toEqual(['No', ['500', 'go']]);
    expect(model.requests).toHaveLength(2);
  });

  test("gives no effect another prompt's answer", async () => {
    const [pay, model] = [anEffect('pay'), scriptedModel(['500', '3'])];
    const fresh: Body = async (ctx) => (await ctx.call(pay, { amount: Number(await saying(ctx, 'Fee?')) }), old(ctx));
    const run = await deploying(old, fresh, { model, tools: [pay] });
    run.deploy();
    expect([(await run.resume('go')).output.result, pay.amounts()]).toEqual([['500', 'go'], [3]]);
  });

  test('gives no effect that answer either when an answered question comes between them', async () => {
    const [pay, model] = [anEffect('pay'), scriptedModel(['500', '3'])];
    async function fresh(ctx: Context) {
      const fee = await saying(ctx, 'Fee?');
      await ctx.interrupt('Go?');
      await ctx.call(pay, { amount: Number(fee) });
      return saying(ctx, 'Sum?');
    }
    const run = await deploying(old, fresh, { model, tools: [pay] });
    run.deploy();
    expect([(await run.resume('go')).output.result, pay.amounts()]).toEqual(['500', [3]]);
  });

  test('that differs only in a time or an id keeps its answer for a new effect', async () => {
    const [pay, model] = [anEffect('pay'), scriptedModel(['500', '900'])];
    async function body(ctx: Context) {
      const amount = Number(
        await saying(ctx, `Sum at ${new Date().toISOString()} (${Date.now()}) for ${randomUUID()}?`),
      );
      await ctx.interrupt(`Pay ${amount}?`);
      return ctx.call(pay, { amount });
    }
    const run = await start(body, { model, tools: [pay] });
    expect([(await run.resume('yes')).status, pay.amounts()]).toEqual(['succeeded', [500]]);
  });

  test('that differs in a sum is asked afresh before a new effect', async () => {
    const [pay, model] = [anEffect('pay'), scriptedModel(['500', '50'])];
    const asking = (total: number) => async (ctx: Context) => {
      const amount = Number(await saying(ctx, `What is owed of ${total}?`));
      await ctx.interrupt('Go?');
      return ctx.call(pay, { amount });
    };
    const run = await deploying(asking(500), asking(50), { model, tools: [pay] });
    run.deploy();
    expect([(await run.resume('yes')).status, pay.amounts()]).toEqual(['succeeded', [50]]);
  });

  test('that is reworded keeps the answer that a sent effect rests on', async () => {
    const [pay, tell, model] = [anEffect('pay'), anEffect('tell'), scriptedModel(['500', '900'])];
    const asking = (prompt: string) => async (ctx: Context) => {
      const amount = await ctx.call(pay, { amount: Number(await saying(ctx, prompt)) });
      await ctx.interrupt('Go?');
      return ctx.call(tell, { amount: amount as number });
    };
    const run = await deploying(asking('Sum?'), asking('What is the sum?'), { model, tools: [pay, tell] });
    run.deploy();
    expect([(await run.resume('go')).status, tell.amounts()]).toEqual(['succeeded', [500]]);
  });

  test('that is reworded keeps the answer that an approval rests on', async () => {
    const [pay, model] = [anEffect('pay', { approval: true }), scriptedModel(['500', '900'])];
    const asking = (prompt: string) => async (ctx: Context) =>
      ctx.call(pay, { amount: Number(await saying(ctx, prompt)) });
    const run = await deploying(asking('Sum?'), asking('What is the sum?'), { model, tools: [pay] });
    run.deploy();
    expect([(await run.approve()).status, pay.amounts()]).toEqual(['succeeded', [500]]);
  });
});

test('a sleep that is added above a finished one is slept', async () => {
  const old: Body = async (ctx) => (await ctx.sleep(1000), ctx.interrupt('Go?'));
  const run = await deploying(old, async (ctx) => (await ctx.sleep(60_000), old(ctx)));
  await run.kit.advance(1000);
  run.deploy();
  expect((await run.resume('go')).waitingFor).toEqual(['timer']);
  await run.kit.advance(60_000);
  expect(run.output.result).toBe('go');
});

test('an effect waits for a sleep that is added above it, and not for an old one that has ended', async () => {
  const pay = anEffect('pay');
  const old: Body = async (ctx) => (await ctx.sleep(1000), ctx.interrupt('Go?'));
  const fresh: Body = async (ctx) => (await ctx.sleep(60_000), await ctx.call(pay, { amount: 1 }), old(ctx));
  const run = await deploying(old, fresh, { tools: [pay] });
  await run.kit.advance(1000);
  run.deploy();
  expect([(await run.resume('go')).waitingFor, pay.amounts()]).toEqual([['timer'], []]);
  await run.kit.advance(60_000);
  expect([run.output.result, pay.amounts()]).toEqual(['go', [1]]);
});

test("a child run of another agent is not given the old one's id", async () => {
  let agent = 'email';
  const body: Body = async (ctx) => [await ctx.startRun({ agent }), await ctx.interrupt('Go?')];
  const children = ['email', 'refund'].map((name) => defineAgent({ name, graph: graphOf(() => null) }));
  const run = await testKit([agentOf(body), ...children]).run();
  agent = 'refund';
  expect((await run.resume('go')).error?.code).toBe('REPLAY_MISMATCH');
});

test('a gated call that was sent as a read is not sent again with other arguments once it is an effect', async () => {
  const pay = aTool('pay', { approval: true, effect: 'read' });
  const paying = (amount: number) => async (ctx: Context) => [
    await ctx.call(pay, { amount }),
    await ctx.interrupt('?'),
  ];
  const run = await deploying(paying(5), paying(6), { tools: [pay] });
  await run.approve();
  Object.assign(pay, { effect: 'at-most-once' });
  run.deploy();
  expect([(await run.resume('go')).error?.code, pay.amounts()]).toEqual(['REPLAY_MISMATCH', [5]]);
});

test('a child run that is added above another is started, and the other is not started again', async () => {
  const child = (ctx: Context, result: string) => ctx.startRun({ agent: 'child', input: { result } });
  let isDeployed = false;
  const body: Body = async (ctx) => [
    isDeployed && (await child(ctx, 'new')).id,
    (await child(ctx, 'old')).id,
    await ctx.interrupt('Go?'),
  ];
  const kit = testKit([agentOf(body), defineAgent({ name: 'child', graph: graphOf(() => null) })]);
  const run = await kit.run();
  isDeployed = true;
  await run.resume('go');
  const [, first, second, ...more] = kit.runs;
  expect([run.output.result, more]).toEqual([[second?.id, first?.id, 'go'], []]);
});

describe('a request whose arguments change before it is sent', () => {
  const setUp = (key?: string) => {
    const pay = anEffect('pay', { approval: true });
    const paying = (amount: number) => (ctx: Context) => ctx.call(pay, { amount }, { key });
    return deploying(paying(5), paying(6), { tools: [pay] }).then((run) => ({ run, pay }));
  };

  test.each([undefined, 'keyed'])('is asked afresh, and only the new approval pays (key: %s)', async (key) => {
    const { run, pay } = await setUp(key);
    run.deploy();
    expect([(await run.approve()).approvals, pay.amounts()]).toMatchObject([[{ args: { amount: 6 } }], []]);
    expect([(await run.approve()).status, pay.amounts()]).toEqual(['succeeded', [6]]);
  });

  test('is not refused by the rejection of the old one', async () => {
    const { run } = await setUp();
    run.deploy();
    expect((await run.reject()).approvals).toMatchObject([{ args: { amount: 6 } }]);
  });
});

describe('a branch that does work of its own before its effect', () => {
  /** The slow branch sends its effect while the other waits, and is overtaken by it on replay. */
  async function overtaken(slowBranch: (ctx: Context, pay: ReturnType<typeof anEffect>, isReplay: boolean) => unknown) {
    const pay = anEffect('pay');
    const read = aTool('read', { run: () => firstSend });
    let wasSent!: (value: null) => void;
    const firstSend = new Promise<null>((resolve) => (wasSent = resolve));
    pay.sent.mockImplementation(() => wasSent(null));
    let isReplay = false;
    async function quickBranch(ctx: Context) {
      await ctx.call(read, { amount: 1 });
      await ctx.interrupt('Go?');
      await ctx.call(pay, { amount: 2 });
    }
    const run = await start((ctx) => Promise.all([slowBranch(ctx, pay, isReplay), quickBranch(ctx)]).then(() => 1), {
      tools: [pay, read],
    });
    isReplay = true;
    await run.resume('go');
    return [run.error?.code ?? run.status, pay.amounts()];
  }

  test('is waited for, however long it takes', async () => {
    const slow = async (ctx, pay, isReplay) => (await plainWork(isReplay ? 2600 : 1), ctx.call(pay, { amount: 1 }));
    expect(await overtaken(slow)).toEqual(['succeeded', [1, 2]]);
  });

  test('is waited for when a busy process fires its timer together with the check for a stall', async () => {
    const holdThread = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 80);
    async function slow(ctx, pay, isReplay) {
      if (isReplay) setTimeout(holdThread, 90);
      await plainWork(isReplay ? 130 : 1);
      return ctx.call(pay, { amount: 1 });
    }
    expect(await overtaken(slow)).toEqual(['succeeded', [1, 2]]);
  });

  test('and then leaves the effect out is a mismatch, once it has settled', async () => {
    const slow = (ctx, pay, isReplay) => (isReplay ? plainWork(400) : ctx.call(pay, { amount: 1 }));
    expect(await overtaken(slow)).toEqual(['REPLAY_MISMATCH', [1]]);
  });

  test('and then calls something else is a mismatch too', async () => {
    const slow = (ctx, pay, isReplay) =>
      isReplay ? plainWork(300).then(() => ctx.listRuns()) : ctx.call(pay, { amount: 1 });
    expect(await overtaken(slow)).toEqual(['REPLAY_MISMATCH', [1]]);
  });
});

test('a catch that calls again in a loop does not hide that an effect was left out', async () => {
  const [pay, other] = [anEffect('pay'), anEffect('other')];
  const old: Body = async (ctx) => (await ctx.call(pay, { amount: 1 }), ctx.interrupt('Go?'));
  async function fresh(ctx: Context) {
    for (let tries = 0; tries < 3; tries++) await ctx.call(other, { amount: 1 }).catch(() => {});
  }
  const run = await deploying(old, fresh, { tools: [pay, other] });
  run.deploy();
  expect([(await run.resume('go')).error?.code, other.amounts()]).toEqual(['REPLAY_MISMATCH', []]);
});

test.each([
  ['into a nested graph', 0, 1],
  ['out of a nested graph', 1, 0],
  ['deeper', 1, 2],
])('an effect that was sent is not sent again when its code moves %s', async (_where, before, after) => {
  const wire = anEffect('wire', { effect: 'at-most-once' });
  const body: Body = async (ctx) => [await ctx.call(wire, { amount: 5 }), await ctx.interrupt('Go?')];
  const nested = (depth: number): Parameters<typeof graphOf>[0] => (depth ? graphOf(nested(depth - 1)) : body);
  const [old, fresh] = [before, after].map((depth) => agentOf(nested(depth), { tools: [wire] }));
  const agent = { ...old! };
  const run = await testKit(agent).run();
  Object.assign(agent.graph.nodes.get('work')!, fresh!.graph.nodes.get('work'));
  expect([(await run.resume('go')).error?.code, wire.amounts()]).toEqual(['REPLAY_MISMATCH', [5]]);
});
