import { expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, START, StateGraph, ToolError, z } from 'holdpoint';
import type { RunView } from '../../../api/types.ts';
import { latch, lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const base = { description: '', input: z.object({ n: z.number().default(0) }) };
const sends: { tool: string; n: number; attempt: number }[] = [];
const sendsOf = (name: string) => sends.filter(({ tool }) => tool === name);
const toolOf = (name: string, rules: object, answer: (n: number) => unknown) =>
  defineTool({
    ...base,
    name,
    ...rules,
    run: ({ n }, { attempt }) => (sends.push({ tool: name, n, attempt }), answer(n)),
  });
const refuse = () => Promise.reject(new ToolError('DECLINED', 'No.'));
const down = () => Promise.reject(new Error('down'));

const holder = latch();
const afterPaying = latch();
const tools = {
  email: toolOf('email', { effect: 'at-most-once', approval: true }, refuse),
  charge: toolOf('charge', { effect: 'idempotent' }, refuse),
  narrow: toolOf('narrow', { effect: 'idempotent', concurrency: 1, retry: { backoffMs: 1500, forMs: 60_000 } }, (n) =>
    n === 0 ? down() : holder.passed,
  ),
  peek: toolOf('peek', { effect: 'read', approval: ({ n }: { n: number }) => n > 0 }, down),
  undeclared: toolOf('undeclared', { approval: true }, down),
  pay: toolOf('pay', { effect: 'idempotent' }, () => 'paid'),
};
const calling = (name: keyof typeof tools) =>
  lineAgent(
    name,
    { call: async ({ n }, ctx) => ({ log: [await ctx.call(tools[name], { n })] }) },
    { tools: [tools[name]] },
  );

const executions = { peek: 0, pay: 0, read: 0 };
const routeThrows = new StateGraph({})
  .addNode('work', () => {})
  .addConditionalEdges(START, () => Promise.reject(new TypeError('no route')), ['work'])
  .addEdge('work', END);

const stack = useStack({
  config: {
    agents: [
      ...(['email', 'charge', 'narrow', 'undeclared'] as const).map(calling),
      lineAgent(
        'peek',
        { call: async (_state, ctx) => ({ log: [await ctx.call(tools.peek, { n: executions.peek++ })] }) },
        { tools: [tools.peek] },
      ),
      lineAgent(
        'pay',
        {
          async call(_state, ctx) {
            const result = await ctx.call(tools.pay, {});
            if (executions.pay++ === 0) await afterPaying.passed;
            return { log: [result] };
          },
        },
        { tools: [tools.pay] },
      ),
      lineAgent('asks', { ask: async (_state, ctx) => ({ log: [await ctx.interrupt('?')] }) }),
      lineAgent('cancels', { cancel: async ({ key }, ctx) => ({ log: [await ctx.cancelRun(key)] }) }),
      lineAgent('fickle', {
        async read({ log }, ctx) {
          const run = await ctx.getRun(String(log[Math.min(executions.read++, 1)]));
          await ctx.sleep(1);
          return { key: run?.id };
        },
      }),
      defineAgent({ name: 'route-throws', graph: routeThrows.compile() }),
    ],
  },
});

const act = (id: string, action: string, body = {}) => stack.post<RunView>(`/v1/runs/${id}/${action}?wait=30`, body);

test('a retry never sends an at-most-once effect again', async () => {
  const { id } = await stack.run({ agent: 'email' });
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  await stack.ended(id);
  expect((await act(id, 'retry')).error?.code).toBe('DECLINED');
  expect(sendsOf('email')).toHaveLength(1);
});

test('a retry tells an idempotent tool that it was asked before', async () => {
  await act((await stack.run({ agent: 'charge' })).id, 'retry');
  expect(sendsOf('charge').map(({ attempt }) => attempt)).toEqual([1, 2]);
});

test('an effect whose time for retries ends while it is in line gives its place up, and waits for a person', async () => {
  const late = await stack.submit({ agent: 'narrow', input: { n: 0 } });
  await until(() => sendsOf('narrow').length > 0);
  await stack.submit({ agent: 'narrow', input: { n: 1 } });
  await until(async () => (await stack.read(late.id)).waitingFor[0]?.kind === 'slot');
  await stack.runtime.db
    .$executeRaw`UPDATE calls SET first_attempt_at = now() - interval '1 hour' WHERE run_id = ${late.id}::uuid`;
  holder.open();
  expect((await stack.rest(late.id)).waitingFor).toMatchObject([{ kind: 'effect' }]);
  expect((await stack.run({ agent: 'narrow', input: { n: 2 } })).status).toBe('succeeded');
});

test('arguments that change between attempts go through the gate', async () => {
  const { id } = await stack.submit({ agent: 'peek' });
  await until(async () => (await stack.rest(id)).status !== 'running');
  expect(await stack.approvals(id)).toMatchObject([{ args: { n: 1 } }]);
  expect(sendsOf('peek').map(({ n }) => n)).toEqual([0]);
});

test('an approved call that is cut off goes to a person when its tool declares no effect', async () => {
  const { id } = await stack.run({ agent: 'undeclared' });
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  await until(async () => (await stack.read(id)).waitingFor[0]?.kind === 'effect');
  expect(sendsOf('undeclared')).toHaveLength(1);
});

test('a cancel that comes just after an effect lets the node write its result down', async () => {
  const { id } = await stack.submit({ agent: 'pay' });
  await until(() => executions.pay === 1);
  expect(await act(id, 'cancel')).toMatchObject({ status: 'cancelled', output: { log: ['paid'] } });
  expect(sendsOf('pay')).toHaveLength(1);
});

test('a fork cannot cancel a run outside it', async () => {
  const real = await stack.run({ agent: 'asks' });
  const source = await stack.run({ agent: 'cancels', input: { key: (await stack.run({ agent: 'asks' })).id } });
  expect(source.output.log).toEqual([{ stopped: true }]);
  const fork = await act(source.id, 'fork', {
    stepId: (await stack.steps(source.id))[0]?.id,
    update: { key: real.id },
  });
  expect([fork.error?.code, (await stack.read(real.id)).status]).toEqual(['FORK_ISOLATED', 'waiting']);
});

test('a node that asks about another run when it starts again is told about that one', async () => {
  const log = [(await stack.run({ agent: 'asks' })).id, (await stack.run({ agent: 'asks' })).id];
  const { id } = await stack.submit({ agent: 'fickle', input: { log } });
  expect((await stack.ended(id)).output.key).toBe(log[1]);
});

test('a route from START that throws fails the run with its cause', async () => {
  expect((await stack.run({ agent: 'route-throws' })).error).toMatchObject({
    code: 'NODE_FAILED',
    message: expect.stringContaining('no route'),
  });
});
