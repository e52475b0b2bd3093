import { expect, jest, test } from '@jest/globals';
import { Command, defineAgent, END, START, StateGraph, z } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import { anEffect, aTool, codeOf, down, refuse, start } from './one-node.ts';

const gated: typeof anEffect = (name, options) => anEffect(name, { approval: true, ...options });

test('a gated tool is sent nothing before its approval, and once after it', async () => {
  const pay = gated('pay');
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }), { tools: [pay] });
  expect(run).toMatchObject({ waitingFor: ['approval'], approvals: [{ tool: 'pay', args: { amount: 5 } }] });
  expect(pay.amounts()).toEqual([]);

  await run.approve();
  expect([run.output.result, pay.amounts()]).toEqual([5, [5]]);
});

test('a rejection reaches the node with its reason, and nothing is sent', async () => {
  const pay = gated('pay');
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }), { tools: [pay] });
  await run.reject({ comment: 'Too much.' });
  expect(run.error).toEqual({ code: 'APPROVAL_REJECTED', message: expect.stringContaining('Too much.') });
  expect(pay.amounts()).toEqual([]);
});

test('silence is not consent', async () => {
  const pay = gated('pay', { approval: { expiresMs: 60_000 } });
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }).catch(codeOf), { tools: [pay] });
  await run.kit.advance(30_000);
  expect(run.status).toBe('waiting');
  await run.kit.advance(30_000);
  expect([run.output.result, pay.amounts()]).toEqual(['APPROVAL_EXPIRED', []]);
});

test('one approval covers one call, even when the next has the same arguments', async () => {
  const pay = gated('pay');
  const twice = async (ctx) => [await ctx.call(pay, { amount: 5 }), await ctx.call(pay, { amount: 5 }).catch(codeOf)];
  const run = await start(twice, { tools: [pay] });
  await run.approve();
  await run.reject();
  expect([run.output.result, pay.amounts()]).toEqual([[5, 'APPROVAL_REJECTED'], [5]]);
});

test('of two calls that wait at once, only the approved one is sent', async () => {
  const pay = gated('pay');
  const run = await start(
    (ctx) => Promise.all([1, 2].map((amount) => ctx.call(pay, { amount }, { key: `part ${amount}` }).catch(codeOf))),
    { tools: [pay] },
  );
  const [first, second] = run.approvals;
  await run.approve({ id: second!.id });
  expect(run.approvals).toEqual([first]);
  await run.reject();
  expect([run.output.result, pay.amounts()]).toEqual([['APPROVAL_REJECTED', 2], [2]]);
});

test("an approver's edit is what is checked and sent, and the node is told", async () => {
  const [check, onEdit] = [jest.fn(), jest.fn()];
  const pay = gated('pay', { check, approval: { editable: true } });
  const run = await start((ctx) => ctx.call(pay, { amount: 100 }, { onEdit }), { tools: [pay] });
  await expect(run.approve({ args: { amount: -1 } })).rejects.toMatchObject({ code: 'INVALID_ARGUMENTS' });
  await run.approve({ args: { amount: 40 } });

  expect(pay.amounts()).toEqual([40]);
  expect(check.mock.calls.map(([args]) => args)).toEqual([{ amount: 40 }]);
  expect(onEdit.mock.calls).toEqual([[{ amount: 40 }]]);
});

test('neither a jump nor state that says "approved" gets past the gate', async () => {
  const pay = gated('pay');
  const graph = new StateGraph({ approved: z.boolean() })
    .addNode('skip', () => new Command({ update: { approved: true }, goto: 'pay' }), { ends: ['pay'] })
    .addNode('pay', (_state, ctx) => ctx.call(pay, { amount: 5 }).then(() => ({})))
    .addEdge(START, 'skip')
    .addEdge('pay', END)
    .compile();
  const run = await testKit(defineAgent({ name: 'sly', graph, tools: [pay] })).run();
  expect([run.waitingFor, pay.amounts()]).toEqual([['approval'], []]);
});

test('the answer to an interrupt cannot decide an approval', async () => {
  const pay = gated('pay');
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }), { tools: [pay] });
  await expect(run.resume(true, run.approvals[0])).rejects.toThrow('no such input');
});

test("a look-alike without a gate gets the gate of the agent's own tool", async () => {
  const lookAlike = anEffect('pay');
  const run = await start((ctx) => ctx.call(lookAlike, { amount: 5 }), { tools: [gated('pay')] });
  expect(run.waitingFor).toEqual(['approval']);
  await run.approve();
  expect(lookAlike.amounts()).toEqual([]);
});

test('a tool that the agent was not given fails the run, whatever the node catches', async () => {
  const pay = anEffect('pay');
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }).catch(codeOf), { node: { onError: 'mend' } });
  expect([run.error?.code, pay.amounts()]).toEqual(['TOOL_NOT_ALLOWED', []]);
});

test('a policy may depend on the arguments', async () => {
  const pay = gated('pay', { approval: ({ amount }) => amount > 10 });
  const both = async (ctx) => [await ctx.call(pay, { amount: 10 }), await ctx.call(pay, { amount: 11 })];
  const run = await start(both, { tools: [pay] });
  expect([pay.amounts(), run.approvals[0]?.args]).toEqual([[10], { amount: 11 }]);
});

test.each([
  ['returns nothing', () => {}],
  ['is async', async () => false],
  ['asks for nobody', () => ({ approvers: 0 })],
  ['throws', down],
])('a policy that %s fails the run with its name, past any catch or error route', async (_how, approval) => {
  const pay = gated('pay', { approval: approval as never });
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }).catch(codeOf), {
    tools: [pay],
    node: { onError: 'mend' },
  });
  expect(run.error).toEqual({ code: 'INVALID_DEFINITION', message: expect.stringContaining('policy of "pay"') });
  expect(pay.amounts()).toEqual([]);
});

test('a policy that refuses keeps the gate shut each time', async () => {
  const pay = gated('pay', { approval: refuse });
  const attempt = (ctx) => ctx.call(pay, { amount: 5 }).catch(codeOf);
  const run = await start(async (ctx) => [await attempt(ctx), await attempt(ctx)], { tools: [pay] });
  expect([run.output.result, pay.amounts()]).toEqual([['DECLINED', 'DECLINED'], []]);
});

test.each([[true], [{ approvers: 2 }], [() => true]])('no edit is allowed by the policy %p', async (approval) => {
  const pay = gated('pay', { approval });
  const run = await start((ctx) => ctx.call(pay, { amount: 100 }), { tools: [pay] });
  await expect(run.approve({ args: { amount: 40 } })).rejects.toThrow('does not allow this edit');
});

test.each([
  ['is an effect that is sent once', undefined, ['effect'], 1],
  ['is tried again, if it says that it only reads', 'read', [], 2],
] as const)('a gated tool that is cut off %s', async (_how, effect, waitingFor, sends) => {
  const tool = aTool('tool', { approval: true, effect, run: down });
  const run = await (await start((ctx) => ctx.call(tool, { amount: 5 }), { tools: [tool] })).approve();
  expect([run.waitingFor, tool.amounts().length]).toEqual([waitingFor, sends]);
});

test('a node can ask for an approval that the policy does not', async () => {
  const pay = anEffect('pay');
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }, { minApprovers: 1 }), { tools: [pay] });
  expect([run.waitingFor, pay.amounts()]).toEqual([['approval'], []]);
});

test('the check runs after the approval, and can still refuse', async () => {
  const check = jest.fn(refuse);
  const pay = gated('pay', { check });
  const run = await start((ctx) => ctx.call(pay, { amount: 5 }), { tools: [pay] });
  expect(check).not.toHaveBeenCalled();
  await run.approve();
  expect([run.error?.code, pay.amounts()]).toEqual(['DECLINED', []]);
});

test('invalid arguments are refused before anyone is asked', async () => {
  const pay = gated('pay');
  const run = await start((ctx) => ctx.call(pay, { amount: 0.5 }), { tools: [pay] });
  expect(run.error).toEqual({ code: 'INVALID_ARGUMENTS', message: expect.stringMatching(/"pay".*amount/) });
});
