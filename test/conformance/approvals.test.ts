import { expect, test } from '@jest/globals';
import { ToolError, type Context } from 'holdpoint';
import { anEffect, codeOf, down } from '../engine/one-node.ts';
import { lineAgent } from '../support/small-agents.ts';
import { conformance, resultOf } from './hosts.ts';

conformance((host) => {
  function paying(approval: NonNullable<Parameters<typeof anEffect>[1]>['approval']) {
    const pay = anEffect('pay', { approval });
    const submit = host.node((ctx: Context, amount: number) => ctx.call(pay, { amount }).catch(codeOf), {
      tools: [pay],
    });
    return async (amount: number) => {
      pay.sent.mockClear();
      return Object.assign(await submit(amount), { paid: pay.amounts });
    };
  }
  const plain = paying(true);
  const tiered = paying(({ amount }) => {
    if (amount === 13) throw new ToolError('UNLUCKY', 'Never thirteen.');
    return amount >= 10 && { approvers: amount >= 500 ? 2 : 1, editable: true };
  });
  const brief = paying({ expiresMs: 200 });
  const broken = paying(() => ({ approvers: 0 }));

  test('a gated call is sent only once it is approved', async () => {
    const run = await plain(5);
    await run.waitsFor('approval');
    expect([await run.approvals(), run.paid()]).toEqual([[{ amount: 5 }], []]);
    await run.approve();
    expect([await resultOf(run), run.paid()]).toEqual([5, [5]]);
  });

  test('a rejection and an expiry are errors that the node can catch', async () => {
    const [rejected, expired] = [await plain(5), await brief(5)];
    await rejected.reject('No.');
    await host.letPass(1000);
    expect([await resultOf(rejected), await resultOf(expired)]).toEqual(['APPROVAL_REJECTED', 'APPROVAL_EXPIRED']);
    expect([rejected.paid(), expired.paid()]).toEqual([[], []]);
  });

  test('a policy can let a call through, refuse it, or fail the run by being wrong', async () => {
    expect([await resultOf(await tiered(9)), await resultOf(await tiered(13))]).toEqual([9, 'UNLUCKY']);
    expect((await (await broken(5)).ended()).error?.code).toBe('INVALID_DEFINITION');
  });

  test('an edit is refused unless the policy allows it', async () => {
    const run = await plain(5);
    await expect(run.approve({ args: { amount: 6 } })).rejects.toMatchObject({ code: 'EDIT_NOT_ALLOWED' });
    await run.approve({ args: { amount: 5 } });
    expect(await resultOf(run)).toBe(5);
  });

  test('an edit with a misspelt or invalid argument is refused, and a good one is what is sent', async () => {
    const run = await tiered(50);
    await expect(run.approve({ args: { amount: 50, amuont: 20 } })).rejects.toThrow('amuont');
    await expect(run.approve({ args: { amount: -1 } })).rejects.toThrow('amount');
    await run.approve({ args: { amount: 20 } });
    expect(await run.ended()).toMatchObject({ effects: [{ tool: 'pay', args: { amount: 20 }, status: 'succeeded' }] });
  });

  test.each([
    ['raises the sum past a threshold', 50, 600],
    ['lowers the sum below one', 600, 50],
  ])('an edit that %s needs two people', async (_how, asked, edited) => {
    const run = await tiered(asked);
    await run.approve({ by: `Ann ${asked}`, args: { amount: edited } });
    expect(await run.approvals()).toEqual([{ amount: edited }]);
    await expect(run.approve({ by: `ann ${asked}` })).rejects.toMatchObject({ code: 'ALREADY_DECIDED' });
    await run.approve({ by: `Bob ${asked}` });
    expect([await resultOf(run), run.paid()]).toEqual([edited, [edited]]);
  });

  test('a cancel withdraws the request, and nothing is sent', async () => {
    const run = await plain(5);
    await run.waitsFor('approval');
    await run.cancel();
    expect([(await run.ended()).status, await run.approvals(), run.paid()]).toEqual(['cancelled', [], []]);
  });

  let sum = 5;
  const pay = anEffect('pay', { approval: true });
  const changing = host.node((ctx) => ctx.call(pay, { amount: sum }), { tools: [pay] });
  test('an approval covers only the arguments that were signed', async () => {
    const run = await changing();
    await run.waitsFor('approval');
    sum = 6;
    await run.approve();
    await run.waitsFor('approval');
    expect([await run.approvals(), pay.amounts()]).toEqual([[{ amount: 6 }], []]);
  });

  const [wrongRole, ownRequest] = [{ code: 'ROLE_NOT_ALLOWED' }, { code: 'OWN_REQUEST' }];
  const wire = anEffect('wire', {
    effect: 'at-most-once',
    run: down,
    approval: ({ amount }) => ({
      editable: true,
      ...(amount >= 500 && { roles: ['admin'], requesterMayApprove: false }),
    }),
  });
  const wires = host.add(
    lineAgent(
      'wires',
      { wire: async ({ n }, ctx) => ({ log: [await ctx.call(wire, { amount: n }).catch(codeOf)] }) },
      { tools: [wire] },
    ),
  );
  test("only a policy's roles may approve, reject, or say what became of the effect", async () => {
    const run = await wires({ input: { n: 500 } });
    const approver = { by: 'Cy', role: 'approver' } as const;
    await expect(run.approve(approver)).rejects.toMatchObject(wrongRole);
    await expect(run.reject('No.', approver)).rejects.toMatchObject(wrongRole);
    await run.approve({ by: 'Di', role: 'admin' });
    await expect(run.resolve({ happened: false, ...approver })).rejects.toMatchObject(wrongRole);
    await run.resolve({ happened: false, by: 'Di', role: 'admin' });
    expect((await run.ended()).output.log).toEqual(['EFFECT_NOT_DONE']);
  });

  const byFinance = paying({ approvers: 2, groups: ['finance'] });
  test("only a policy's groups may approve, and a signature that is taken back does not count", async () => {
    const run = await byFinance(5);
    await expect(run.approve({ by: 'Lee', groups: ['legal'] })).rejects.toMatchObject({ code: 'GROUP_NOT_ALLOWED' });
    await run.approve({ by: 'Fay', groups: ['finance'] });
    await run.takeBack('fay');
    await expect(run.takeBack('Fay')).rejects.toMatchObject({ code: 'NOT_SIGNED' });
    await run.approve({ by: 'Tom', groups: ['finance'] });
    expect([await run.approvals(), run.paid()]).toEqual([[{ amount: 5 }], []]);
    await run.approve({ by: 'Fay', groups: ['finance'] });
    expect(await resultOf(run)).toBe(5);
  });

  const delegates = host.node((ctx) => ctx.startRun({ agent: 'wires', input: { n: 500 } }));
  test('a barred requester may reject the call of a child run, and may not approve it', async () => {
    const { id } = (await resultOf(await delegates(null, { requestedBy: 'Eve' }))) as { id: string };
    const run = host.find(id);
    await expect(run.approve({ by: 'eve', role: 'admin' })).rejects.toMatchObject(ownRequest);
    await run.reject('No.', { by: 'eve', role: 'admin' });
    expect((await run.ended()).output.log).toEqual(['APPROVAL_REJECTED']);
  });

  test('an edit is refused if its author could not approve the new arguments', async () => {
    const run = await wires({ input: { n: 5 }, requestedBy: 'Flo' });
    const args = { amount: 500 };
    await expect(run.approve({ args, by: 'Gil', role: 'approver' })).rejects.toMatchObject(wrongRole);
    await expect(run.approve({ args, by: 'Flo', role: 'admin' })).rejects.toMatchObject(ownRequest);
    expect(await run.approvals()).toEqual([{ amount: 5 }]);
  });
});
