import { describe, expect, test } from '@jest/globals';
import { defineTool, z, type Context } from 'holdpoint';
import type { ToolDefinition } from '../../sdk/tool.ts';
import { anEffect, codeOf, down, refuse } from '../engine/one-node.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { until } from '../support/until.ts';
import { conformance, resultOf, type Run } from './hosts.ts';

const sum = z.object({ amount: z.number(), currency: z.string().default('USD') });
const money = ({ amount }: { amount: number }) => ({ amount, currency: 'USD' });
const HOUR = 3_600_000;

conformance((host) => {
  describe('undo', () => {
    let made = 0;
    /** An agent that charges each amount in a step of its own, and then waits to be told how to end. */
    function saga(undoing: Parameters<typeof anEffect>[1] = {}, doing: typeof undoing = {}, options = {}) {
      const n = made++;
      const back = anEffect(`back${n}`, undoing);
      const undo = { tool: back, args: (_args: unknown, result: unknown) => ({ amount: (result as number) * 10 }) };
      const charge = anEffect(`charge${n}`, { money, undo, ...doing });
      const nodes = {
        first: async (_state: unknown, ctx: Context) => ({ log: [await ctx.call(charge, { amount: 1 })] }),
        async second(_state: unknown, ctx: Context) {
          await ctx.call(charge, { amount: 2 });
          await ctx.call(charge, { amount: 3 }).catch(codeOf);
          if ((await ctx.interrupt('How?')) === 'fail') throw new Error('As asked.');
        },
      };
      const submit = host.add(lineAgent(`saga${n}`, nodes, { tools: [charge], ...options }));
      async function paused() {
        const run = await submit();
        await run.waitsFor('input');
        return run;
      }
      const statuses = async () => (await host.ledger(charge.name)).map(({ status }) => status);
      return { back, charge, submit, paused, statuses };
    }
    const end = (run: Run, how: string) => (how === 'cancelled' ? run.cancel() : run.resume('fail'));

    test.each([
      ['failed', saga()],
      ['cancelled', saga()],
    ])('a run that is %s undoes its effects, last first, and says so', async (status, { paused, back, statuses }) => {
      const run = await paused();
      await end(run, status);
      const view = await run.ended();
      expect(back.amounts()).toEqual([30, 20, 10]);
      expect(view).toMatchObject({ status, undo: { status: 'done', failures: [] } });
      expect(view.effects.filter(({ isUndone }) => isUndone).map(({ result }) => result)).toEqual([1, 2, 3]);
      expect(await statuses()).toEqual(['undone', 'undone', 'undone']);
    });

    const release = anEffect('release');
    const hold = anEffect('hold', { money, undo: { tool: release, args: (args: unknown) => args } });
    const bounces = host.node(
      async (ctx) => {
        for (const amount of [1, 2]) await ctx.call(hold, { amount }, { key: `hold ${amount}` });
        const unnamed = await ctx.reportPayment({ tool: 'hold', paid: 0 }).catch(codeOf);
        await ctx.reportPayment({ tool: 'hold', key: 'hold 2', paid: 0 });
        throw new Error(String(unnamed));
      },
      { tools: [hold] },
    );
    test('a payment that was reported as not paid is not undone', async () => {
      expect((await (await bounces()).ended()).error?.message).toContain('INVALID_REQUEST');
      expect(release.amounts()).toEqual([1]);
    });

    const kept = saga();
    const onFailure = saga({}, {}, { undoOn: ['failed'] });
    test('nothing is undone after a success, or on an ending that undoOn leaves out', async () => {
      const [succeeds, cancelled] = [await kept.paused(), await onFailure.paused()];
      await succeeds.resume('go');
      await cancelled.cancel();
      expect([(await succeeds.ended()).undo, (await cancelled.ended()).undo]).toEqual([null, null]);
      expect([...kept.back.amounts(), ...onFailure.back.amounts()]).toEqual([]);
    });

    const refused = saga({}, { run: ({ amount }) => (amount === 3 ? refuse() : amount) });
    test('an effect that was refused is not undone', async () => {
      const run = await refused.paused();
      await run.cancel();
      await run.ended();
      expect([refused.back.amounts(), await refused.statuses()]).toEqual([
        [20, 10],
        ['undone', 'undone', 'refused'],
      ]);
    });

    const unsure = saga({}, { effect: 'at-most-once', run: ({ amount }) => (amount === 2 ? down() : amount) });
    test('an unknown outcome is settled before anything is undone', async () => {
      const run = await unsure.submit();
      await run.waitsFor('effect');
      await run.cancel();
      await run.waitsFor('effect');
      expect([unsure.back.amounts(), await unsure.statuses()]).toEqual([[], ['paid', 'unknown']]);
      await run.resolve({ happened: true, result: 7 });
      await run.ended();
      expect(unsure.back.amounts()).toEqual([70, 10]);
    });

    const gated = saga({ approval: ({ amount }) => amount !== 30 && { editable: true } });
    test('a gated undo waits for its approval through another cancel, and one that is rejected goes to staff', async () => {
      const run = await gated.paused();
      await run.resume('fail');
      expect(await run.waitsFor('approval')).toMatchObject({ status: 'waiting', undo: { status: 'running' } });
      await run.cancel();
      await expect(run.approve({ args: { amount: 1 } })).rejects.toMatchObject({ code: 'EDIT_NOT_ALLOWED' });
      await run.reject('Keep it.');
      await until(async () => JSON.stringify(await run.approvals()) === '[{"amount":10}]');
      await run.approve();
      const { status, undo } = await run.ended();
      expect([status, gated.back.amounts()]).toEqual(['failed', [30, 10]]);
      expect(undo).toMatchObject({ status: 'incomplete', failures: [{ error: { code: 'APPROVAL_REJECTED' } }] });
      expect(await run.handoff()).toContain('Keep it.');
      expect(await gated.statuses()).toEqual(['undone', 'paid', 'undone']);
    });

    const flaky = saga({ retry: { backoffMs: 1 }, run: (_args, { attempt }) => (attempt < 4 ? down() : 'ok') });
    test('an undo outlasts an outage, under one key', async () => {
      const run = await flaky.paused();
      await run.cancel();
      expect((await run.ended()).undo?.status).toBe('done');
      expect([flaky.back.keys().length, new Set(flaky.back.keys()).size]).toEqual([12, 3]);
    });

    const lost = saga({ effect: 'at-most-once', run: ({ amount }) => (amount === 20 ? down() : 'ok') });
    test('an undo whose outcome is unknown is not sent again, and holds up the earlier ones', async () => {
      const run = await lost.paused();
      await run.cancel();
      await run.waitsFor('effect');
      expect(lost.back.amounts()).toEqual([30, 20]);
      await run.resolve({ happened: true });
      expect([(await run.ended()).undo?.status, lost.back.amounts()]).toEqual(['done', [30, 20, 10]]);
    });

    const spare = anEffect('spare');
    const args = ({ amount }: { amount: number }) => (amount === 2 ? down() : { amount: amount === 3 ? -1 : amount });
    const broken = saga({}, { undo: { tool: spare, args } });
    test('an undo whose arguments cannot be worked out goes to staff, and the others are done', async () => {
      const run = await broken.paused();
      await run.cancel();
      const failures = (await run.ended()).undo?.failures.map(({ error }) => error.message);
      expect(failures).toEqual([expect.stringContaining('not valid'), expect.stringContaining('Connection reset.')]);
      expect(spare.amounts()).toEqual([1]);
    });

    const faulty = saga({ approval: ({ amount }) => amount === 30 && down() });
    test('an undo whose policy throws does not hold up the others', async () => {
      const run = await faulty.paused();
      await run.cancel();
      expect((await run.ended()).undo?.failures).toMatchObject([{ error: { code: 'INVALID_DEFINITION' } }]);
      expect(faulty.back.amounts()).toEqual([20, 10]);
    });

    const spent = saga({ approval: true }, {}, { limits: { rounds: 1 } });
    test('a spent budget does not stop an undo', async () => {
      const run = await spent.submit();
      await run.approve();
      expect(await run.ended()).toMatchObject({ error: { code: 'ROUND_LIMIT' }, undo: { status: 'done' } });
    });
  });

  describe('an allowance', () => {
    let made = 0;
    function payer(terms: object = {}, more: Partial<ToolDefinition<typeof sum, unknown>> = {}) {
      const name = `pay${made++}`;
      const paid: number[] = [];
      const tool = defineTool({
        name,
        description: '',
        input: sum,
        effect: 'idempotent',
        approval: true,
        money: (args) => args,
        allowance: { each: { USD: 100 }, total: { USD: 250 }, perMs: HOUR, ...terms },
        run: ({ amount }) => paid.push(amount),
        ...more,
      });
      type Given = z.input<typeof sum> & { minApprovers?: number; waitForApproval?: boolean };
      const submit = host.node(
        (ctx, { minApprovers, waitForApproval, ...args }: Given) =>
          ctx.call(tool, args, { minApprovers, waitForApproval }).catch(codeOf),
        { tools: [tool] },
      );
      /** Whether it went through with no person. */
      async function passes(given: number | Given, userId?: string) {
        const run = await submit(typeof given === 'number' ? { amount: given } : given, { userId });
        const rest = (view: Awaited<ReturnType<Run['view']>>) => !['queued', 'running'].includes(view.status) && view;
        return (await until(() => run.view().then(rest))).waitingFor[0] !== 'approval';
      }
      return { name, paid, submit, passes };
    }

    const plain = payer();
    test('lets small sums through up to its total, and the rest ask as usual', async () => {
      const passed: boolean[] = [];
      for (const amount of [100, 101, 100, 51, 50, 1]) passed.push(await plain.passes(amount));
      expect([passed, plain.paid]).toEqual([
        [true, false, true, false, true, false],
        [100, 100, 50],
      ]);
      const run = await plain.submit({ amount: 7, currency: 'usd' });
      await run.approve({ by: 'Ada' });
      await run.ended();
      expect((await host.ledger(plain.name)).slice(2)).toMatchObject([
        { amount: 50, currency: 'USD', status: 'paid', byAllowance: true, approvedBy: [] },
        { amount: 7, currency: 'USD', status: 'paid', byAllowance: false, approvedBy: ['Ada'], runId: run.id },
      ]);
    });

    const picky = payer();
    test.each([
      { amount: 0 },
      { amount: -5 },
      { amount: 5, currency: 'EUR' },
      { amount: 5, currency: 'constructor' },
      { amount: 5, minApprovers: 1 },
    ])('does not cover %j', async (given) => {
      expect(await picky.passes(given)).toBe(false);
    });

    test('refuses a sum that is not a whole number', async () => {
      expect([await resultOf(await picky.submit({ amount: 1.5 })), picky.paid]).toEqual(['INVALID_ARGUMENTS', []]);
    });

    const rushed = payer({}, { check: () => new Promise((resolve) => setImmediate(resolve)), concurrency: 8 });
    test('holds when many calls come at once', async () => {
      const passed = await times(24, () => rushed.passes(20));
      expect([passed.filter(Boolean).length, rushed.paid.length]).toEqual([12, 12]);
    });

    const unwaiting = payer({}, { check: () => new Promise((resolve) => setImmediate(resolve)), concurrency: 8 });
    test('a call that does not wait for an approval throws where it would have asked', async () => {
      const results = await times(16, async () =>
        resultOf(await unwaiting.submit({ amount: 20, waitForApproval: false })),
      );
      expect(results.filter((result) => result === 'APPROVAL_NEEDED')).toHaveLength(4);
      expect((await host.ledger(unwaiting.name)).map(({ status }) => status)).toEqual(Array(12).fill('paid'));
    });

    const keyed = payer({ total: { USD: 100 }, key: (_args: unknown, ctx: Context) => ctx.userId });
    test('gives each key a total of its own', async () => {
      const passed: boolean[] = [];
      for (const user of ['ada', 'ada', 'bob', undefined, undefined]) passed.push(await keyed.passes(100, user));
      expect(passed).toEqual([true, false, true, true, false]);
    });

    const brief = payer({ total: { USD: 100 }, perMs: 50 });
    test('frees a sum when its period has passed', async () => {
      expect(await brief.passes(100)).toBe(true);
      await host.letPass(50);
      await until(() => brief.passes(100));
      expect(brief.paid).toEqual([100, 100]);
    });

    const declined = payer({ total: { USD: 100 } }, { run: ({ amount }) => (amount === 99 ? refuse() : 'ok') });
    test('takes back a sum that was refused', async () => {
      expect([await declined.passes(99), await declined.passes(100)]).toEqual([true, true]);
      expect((await host.ledger(declined.name)).map(({ status }) => status)).toEqual(['refused', 'paid']);
    });

    const bounced = payer({ total: { USD: 100 } });
    const reports = host.node((ctx, report: { runId: string; paid: number; key?: string }) =>
      ctx.reportPayment({ tool: bounced.name, ...report }).catch(codeOf),
    );
    test('takes back what is later reported as not paid, and the ledger has what was', async () => {
      const payment = await bounced.submit({ amount: 100 }, { userId: 'ada' });
      await payment.ended();
      const report = async (paid: number, more = {}, userId = 'ada') =>
        resultOf(await reports({ runId: payment.id, paid, ...more }, { userId }));
      const line = async () => (await host.ledger(bounced.name))[0];
      const refusals = [await report(0, {}, 'bob'), await report(0, { key: 'other' }), await report(101)];
      expect(refusals).toEqual(['NOT_FOUND', 'NOT_FOUND', 'INVALID_REQUEST']);

      for (const paid of [30, 30, 60]) expect(await report(paid)).toBeNull();
      expect(await line()).toMatchObject({ amount: 30, status: 'paid' });
      expect([await bounced.passes(71), await bounced.passes(70)]).toEqual([false, true]);
      await report(0);
      expect(await line()).toMatchObject({ amount: 100, status: 'refused' });
      expect([await bounced.passes(31), await bounced.passes(30)]).toEqual([false, true]);
      expect((await payment.view()).effects).toMatchObject([{ status: 'succeeded', paid: 0 }]);
    });

    const unsure = payer({ total: { USD: 100 } }, { effect: 'at-most-once', run: down });
    test('keeps a sum whose outcome is unknown, until a person says that it was not paid', async () => {
      const run = await unsure.submit({ amount: 100 });
      await run.waitsFor('effect');
      expect(await unsure.passes(1)).toBe(false);
      await run.resolve({ happened: false });
      expect(await unsure.passes(100)).toBe(true);
    });

    const stopped = payer();
    test('lets nothing through while it is suspended', async () => {
      await host.allowance(stopped.name, 'suspend');
      expect(await stopped.passes(1)).toBe(false);
      await host.allowance(stopped.name, 'resume');
      expect([await stopped.passes(2), stopped.paid]).toEqual([true, [2]]);
    });

    const edited = payer({}, { approval: { editable: true } });
    test('the ledger has the sum that was signed, and nothing of a request that was rejected', async () => {
      const [run, rejected] = [await edited.submit({ amount: 500 }), await edited.submit({ amount: 600 })];
      await rejected.reject();
      await expect(run.approve({ args: { amount: 0.5 } })).rejects.toThrow('whole number');
      await run.approve({ args: { amount: 300 } });
      await Promise.all([run.ended(), rejected.ended()]);
      expect(await host.ledger(edited.name)).toMatchObject([{ amount: 300, status: 'paid', approvedBy: ['admin'] }]);
    });
  });
});
