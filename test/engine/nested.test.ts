import { expect, jest, test } from '@jest/globals';
import { appended, defineAgent, END, Send, START, StateGraph, z, type Context } from 'holdpoint';
import { testKit } from 'holdpoint/testing';
import { anEffect, aTool, down, fields, graphOf, hang, refuse, start } from './one-node.ts';

test('a pause in a nested graph does not run its finished nodes again', async () => {
  const pay = anEffect('pay');
  const first = jest.fn(async (_state: unknown, ctx: Context) => ({ paid: await ctx.call(pay, { amount: 5 }) }));
  const inner = new StateGraph({ ...fields, paid: z.unknown() })
    .addNode('first', first, { tools: [pay] })
    .addNode('second', async ({ paid }, ctx) => ({ result: [paid, await ctx.interrupt('Go?')] }))
    .addEdge(START, 'first')
    .addEdge('first', 'second')
    .addEdge('second', END)
    .compile();
  const run = await (await start(graphOf(inner))).resume('go');
  expect([run.output, run.path]).toEqual([{ result: [5, 'go'] }, ['work']]);
  expect([first.mock.calls.length, pay.amounts()]).toEqual([1, [5]]);
});

test('the branches of a nested graph each need their own approval, and no keys', async () => {
  const pay = anEffect('pay', { approval: true });
  const paid = { paid: appended(z.unknown()) };
  const inner = new StateGraph(paid)
    .addNode('pay', async (amount: number, ctx) => ({ paid: [await ctx.call(pay, { amount })] }))
    .addConditionalEdges(START, () => [new Send('pay', 1), new Send('pay', 2)])
    .addEdge('pay', END)
    .compile();
  const graph = new StateGraph(paid).addNode('inner', inner).addEdge(START, 'inner').addEdge('inner', END).compile();
  const run = await testKit(defineAgent({ name: 'outer', graph, tools: [pay] })).run();
  await run.approve({ id: run.approvals[1]!.id });
  expect([run.status, pay.amounts()]).toEqual(['waiting', [2]]);
  await run.approve();
  expect([run.output.paid, pay.amounts()]).toEqual([
    [1, 2],
    [2, 1],
  ]);
});

test('the error of a nested node takes the nearest error route', async () => {
  const caughtInside = await start(graphOf(refuse, { onError: 'mend' }), { node: { onError: 'mend' } });
  const caughtOutside = await start(graphOf(refuse), { node: { onError: 'mend' } });
  expect([caughtInside.path, caughtOutside.path]).toEqual([['work'], ['work', 'mend']]);
  expect(caughtOutside.output.result).toMatchObject({ code: 'DECLINED' });
});

test('the retries of a nested node and of its parent do not multiply', async () => {
  const body = jest.fn(down);
  const node = { retry: { attempts: 3 } };
  expect((await start(graphOf(body, node), { node })).error?.code).toBe('NODE_FAILED');
  expect(body).toHaveBeenCalledTimes(3 + 2);
});

test("a node's time-out stops the nodes nested in it, past their own error routes", async () => {
  const read = aTool('read', { run: hang });
  const inner = graphOf((ctx) => ctx.call(read, { amount: 1 }).catch(hang), { onError: 'mend' });
  const run = await start(graphOf(inner), { tools: [read], node: { timeoutMs: 200 } });
  expect([run.error?.code, read.sent.mock.calls[0]?.[1].signal.aborted]).toEqual(['NODE_TIMEOUT', true]);
}, 5000);

test('a node that timed out may try its nested graph again', async () => {
  const body = jest.fn<() => unknown>(() => 'done').mockImplementationOnce(hang);
  const run = await start(graphOf(body, { onError: 'mend' }), { node: { timeoutMs: 200, retry: { attempts: 2 } } });
  expect(run.output.result).toBe('done');
}, 5000);
