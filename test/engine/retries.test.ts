import { getMaxListeners } from 'node:events';
import { describe, expect, jest, test } from '@jest/globals';
import { ToolError, z, type Context } from 'holdpoint';
import { anEffect, aTool, codeOf, down, hang, refuse, start } from './one-node.ts';

type Spied = ReturnType<typeof aTool>;

const callOnce = (tool: Spied, setup: Parameters<typeof start>[1] = {}) =>
  start((ctx) => ctx.call(tool, { amount: 5 }).catch(codeOf), { tools: [tool], ...setup });

describe('a read', () => {
  test.each<[string, Parameters<typeof aTool>[1], string, number]>([
    ['is tried once more by default', { run: down }, 'TOOL_FAILED', 2],
    ['is tried as often as its policy says', { run: down, retry: { attempts: 4 } }, 'TOOL_FAILED', 4],
    ['is not tried again after a refusal', { run: refuse, retry: { attempts: 4 } }, 'DECLINED', 1],
    ['is not tried again after an invalid result', { output: z.string() }, 'TOOL_FAILED', 1],
    ['times out though it ignores its signal', { run: hang, timeoutMs: 5 }, 'TIMEOUT', 2],
  ])('%s', async (_what, options, code, attempts) => {
    const read = aTool('read', options);
    expect([(await callOnce(read)).output.result, read.amounts().length]).toEqual([code, attempts]);
  });

  test('is not given more attempts by a retry of its node, even one that wraps the error', async () => {
    const [plain, wrapped] = [aTool('read', { run: down }), aTool('read', { run: down })];
    const node = { retry: { attempts: 3 } };
    await start((ctx) => ctx.call(plain, { amount: 1 }), { tools: [plain], node });
    await start((ctx) => ctx.call(wrapped, { amount: 1 }).catch(down), { tools: [wrapped], node });
    expect([plain.amounts().length, wrapped.amounts().length]).toEqual([2, 2]);
  });

  test('keeps its count of attempts when its arguments change each time', async () => {
    const read = aTool('read', { run: down });
    const run = await start((ctx) => ctx.call(read, { amount: read.amounts().length + 1 }), { tools: [read] });
    expect([run.error?.code, read.amounts()]).toEqual(['TOOL_FAILED', [1, 2]]);
  });

  test('may be one of any number in flight, without Node warning of a leak', async () => {
    expect((await start((ctx) => getMaxListeners(ctx.signal) === Infinity)).output.result).toBe(true);
  });
});

describe('an effect', () => {
  test('that is idempotent is sent with one key until it answers, and checked only before the first send', async () => {
    const check = jest.fn();
    const pay = anEffect('pay', { check, run: (_args, { attempt }) => (attempt < 6 ? down() : 'paid') });
    const run = await callOnce(pay, { agent: { limits: { workMs: 2000 } } });
    expect([run.output.result, pay.keys().length, new Set(pay.keys()).size]).toEqual(['paid', 6, 1]);
    expect(check).toHaveBeenCalledTimes(1);
  });

  test('throws only when the tool definitely refuses', async () => {
    const pay = anEffect('pay', { run: refuse });
    pay.sent.mockImplementationOnce(down);
    expect([(await callOnce(pay)).output.result, pay.amounts()]).toEqual(['DECLINED', [5, 5]]);
  });

  test.each<[string, Parameters<typeof aTool>[1], number]>([
    ['cannot deduplicate and fails', { effect: 'at-most-once', run: down, retry: { attempts: 5 } }, 1],
    ['cannot deduplicate and times out', { effect: 'at-most-once', run: hang, timeoutMs: 5 }, 1],
    ['has used up its attempts', { run: down, retry: { attempts: 3 } }, 3],
    ['has used up its time', { run: down, retry: { forMs: 1000, backoffMs: 5000 } }, 1],
    ['answers with an invalid result', { output: z.string() }, 1],
  ])('that %s waits for a person, past any catch, backup or error route', async (_how, options, attempts) => {
    const backup = anEffect('backup');
    const pay = anEffect('pay', { ...options, backup });
    const run = await callOnce(pay, { node: { onError: 'mend', retry: { attempts: 3 } } });
    await run.kit.advance(86_400_000);
    expect([run.waitingFor, pay.amounts().length, backup.amounts()]).toEqual([['effect'], attempts, []]);
  });

  test('is seen through before its node may fail', async () => {
    const pay = anEffect('pay', { run: (_args, { attempt }) => (attempt < 3 ? down() : 'paid') });
    const read = aTool('read', { run: refuse });
    const body = (ctx: Context) => Promise.all([ctx.call(pay, { amount: 5 }), ctx.call(read, { amount: 1 })]);
    const run = await start(body, { tools: [pay, read] });
    expect([run.error?.code, run.calls.find(({ tool }) => tool === 'pay')?.result]).toEqual(['DECLINED', 'paid']);
  });

  test('that was approved outlasts an outage of its check', async () => {
    const pay = anEffect('pay', { approval: true, check: (_args, { attempt }) => attempt < 5 && down() });
    const run = await (await callOnce(pay)).approve();
    expect([run.output.result, pay.amounts()]).toEqual([5, [5]]);
  });
});

describe('degrading', () => {
  const fallback = (_args: unknown, error: ToolError) => `fixed after ${error.code}`;

  test('goes from the retry to the backup, and then to the fixed answer', async () => {
    const backup = aTool('backup', { run: () => 'second' });
    const read = aTool('read', { run: down, backup, fallback });
    expect([(await callOnce(read)).output.result, read.amounts(), backup.amounts()]).toEqual(['second', [5, 5], [5]]);
    backup.sent.mockImplementation(down);
    expect((await callOnce(read)).output.result).toBe('fixed after TOOL_FAILED');
  });

  test('does not talk a refusal round', async () => {
    const read = aTool('read', { run: refuse, backup: aTool('backup'), fallback });
    expect((await callOnce(read)).output.result).toBe('DECLINED');
  });

  test('lets an effect use its backup only while nothing has been sent', async () => {
    const backup = anEffect('backup');
    const pay = anEffect('pay', { check: down, backup });
    await callOnce(pay);
    expect([pay.amounts(), backup.amounts()]).toEqual([[], [5]]);
  });
});

describe('a node', () => {
  test('that throws fails the run by name, and is not tried again by default', async () => {
    const body = jest.fn(down);
    expect((await start(body)).error).toEqual({ code: 'NODE_FAILED', message: 'Node "work" threw: Connection reset.' });
    expect(body).toHaveBeenCalledTimes(1);
  });

  test('is tried as often as its policy says, without repeating its effect, and then takes its error route', async () => {
    const [pay, after] = [anEffect('pay'), jest.fn(down)];
    const run = await start((ctx) => ctx.call(pay, { amount: 5 }).then(after), {
      tools: [pay],
      node: { retry: { attempts: 3 }, onError: 'mend' },
    });
    expect([run.path, after.mock.calls.length, pay.amounts()]).toEqual([['work', 'mend'], 3, [5]]);
  });

  test("passes a tool's own code to its error route", async () => {
    const read = aTool('read', { run: refuse });
    const run = await start((ctx) => ctx.call(read, { amount: 1 }), { tools: [read], node: { onError: 'mend' } });
    expect(run.output.result).toEqual({ node: 'work', code: 'DECLINED', message: 'The card was declined.' });
  });

  test.each([
    ['its own code', hang],
    ['ctx.once', (ctx: Context) => ctx.once(hang)],
  ])(
    'that hangs in %s is stopped by its time-out',
    async (_where, body) => {
      expect((await start(body, { node: { timeoutMs: 10 } })).error?.code).toBe('NODE_TIMEOUT');
    },
    5000,
  );

  test('that times out aborts its reads, and lets its effect finish', async () => {
    const read = aTool('read', { run: hang });
    const readAborted = () =>
      new Promise((resolve) => read.sent.mock.calls[0]![1].signal.addEventListener('abort', resolve));
    const pay = anEffect('pay', { run: (_args, { signal }) => readAborted().then(() => signal.aborted) });
    const body = (ctx: Context) => Promise.all([ctx.call(read, { amount: 1 }), ctx.call(pay, { amount: 5 })]);
    const run = await start(body, { tools: [read, pay], node: { timeoutMs: 200 } });
    expect([run.error?.code, run.calls.at(-1)]).toMatchObject(['NODE_TIMEOUT', { tool: 'pay', result: false }]);
  });

  test('that times out during an effect is given its result, and does not fail', async () => {
    let stopped!: Promise<unknown>;
    const pay = anEffect('pay', { run: () => stopped.then(() => 'paid') });
    function body(ctx: Context) {
      stopped = new Promise((resolve) => ctx.signal.addEventListener('abort', resolve));
      return ctx.call(pay, { amount: 5 });
    }
    const run = await start(body, { tools: [pay], node: { timeoutMs: 500 } });
    expect([run.status, pay.sent.mock.calls.length]).toEqual(['succeeded', 1]);
  });
});
