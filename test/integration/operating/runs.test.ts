import { expect, test } from '@jest/globals';
import { appended, defineAgent, defineTool, END, START, StateGraph, z } from 'holdpoint';
import type { RunView } from '../../../api/types.ts';
import { lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const input = z.object({ n: z.number() });
const sent: { runId: string; key: string; n: number }[] = [];
const sentBy = (id: string) => sent.filter(({ runId }) => runId === id);
const effect = (name: string, approval: boolean) =>
  defineTool({
    name,
    description: '',
    input,
    effect: 'idempotent',
    approval,
    run: ({ n }, { runId, idempotencyKey: key }) => sent.push({ runId, key, n }),
  });
const [pay, notify] = [effect('pay', true), effect('notify', false)];

const reads = { started: 0, aborted: 0 };
const read = defineTool({
  name: 'read',
  description: '',
  input,
  run(_args, { signal }) {
    reads.started++;
    return new Promise((_resolve, reject) =>
      signal.addEventListener('abort', () => reject(new Error(`${++reads.aborted}`))),
    );
  },
});

const bug = { isFixed: false, siblingRuns: 0 };
const failUntilFixed = () => {
  if (!bug.isFixed) throw new Error('bug');
};

const branching = new StateGraph({ log: appended(z.string()) })
  .addNode('good', () => (bug.siblingRuns++, { log: ['good'] }))
  .addNode('bad', async (_state, ctx) => (await ctx.interrupt('Go?'), failUntilFixed(), { log: ['bad'] }))
  .addNode('join', () => ({ log: ['join'] }))
  .addEdge(START, 'good')
  .addEdge(START, 'bad')
  .addEdge(['good', 'bad'], 'join')
  .addEdge('join', END);

const stack = useStack({
  config: {
    agents: [
      lineAgent(
        'reads',
        {
          read: async ({ n }, ctx) => {
            await ctx.call(read, { n });
          },
        },
        { tools: [read] },
      ),
      lineAgent(
        'pays',
        {
          count: ({ n }) => ({ n: n + 1 }),
          pay: async ({ n }, ctx) => {
            await ctx.call(pay, { n });
          },
        },
        { tools: [pay] },
      ),
      lineAgent(
        'notifies',
        {
          count: ({ n }) => ({ n: n + 1 }),
          notify: async ({ n }, ctx) => {
            await ctx.call(notify, { n });
          },
        },
        { tools: [notify] },
      ),
      lineAgent('delegates', {
        start: async (_state, ctx) => ({ key: (await ctx.startRun({ agent: 'notifies' })).id }),
      }),
      lineAgent(
        'buggy',
        {
          first: () => ({ log: ['first'] }),
          second: async ({ n }, ctx) => (await ctx.call(notify, { n }), failUntilFixed(), { log: ['second'] }),
        },
        { tools: [notify] },
      ),
      defineAgent({ name: 'branching', graph: branching.compile() }),
    ],
  },
});

const act = (id: string, action: string, body = {}) => stack.post<RunView>(`/v1/runs/${id}/${action}?wait=30`, body);
const stepOf = async (id: string, node: string) => (await stack.steps(id)).find((step) => step.node === node)!;

test('cancel aborts a running read, and the next run on the thread starts', async () => {
  const first = await stack.submit({ agent: 'reads', threadKey: 't' });
  const second = await stack.submit({ agent: 'reads', threadKey: 't' });
  await until(() => reads.started === 1);
  expect((await act(first.id, 'cancel')).status).toBe('cancelled');
  await until(() => reads.aborted === 1 && reads.started === 2);
  await act(second.id, 'cancel');
  expect((await act(second.id, 'cancel')).status).toBe('cancelled');
});

test('cancel withdraws a pending approval, which can then pay nothing', async () => {
  const { id } = await stack.run({ agent: 'pays' });
  const approval = await stack.pendingApproval(id);
  expect(await act(id, 'cancel')).toMatchObject({ status: 'cancelled', waitingFor: [], effects: [] });
  expect((await stack.send('POST', `/v1/approvals/${approval.id}/decisions`, { decision: 'approve' })).status).toBe(
    409,
  );
  expect((await stack.approvals(id))[0]?.status).toBe('withdrawn');
  expect(sentBy(id)).toEqual([]);
});

test('a cancel that races an approval leaves a record that agrees with what was sent', async () => {
  for (let round = 0; round < 15; round++) {
    const { id } = await stack.run({ agent: 'pays' });
    const approval = await stack.pendingApproval(id);
    const deciding = stack.send('POST', `/v1/approvals/${approval.id}/decisions`, { decision: 'approve' });
    if (round % 3 > 0) await deciding;
    if (round % 3 > 1) await stack.read(id);
    await Promise.all([deciding, stack.send('POST', `/v1/runs/${id}/cancel`)]);
    const { effects } = await stack.ended(id);
    expect(effects.map((each) => [each.id, each.status])).toEqual(sentBy(id).map(({ key }) => [key, 'succeeded']));
    expect((await stack.approvals(id))[0]?.status).toBe(effects.length > 0 ? 'approved' : 'withdrawn');
  }
});

test('retry goes on from the failed step, and repeats no effect', async () => {
  bug.isFixed = false;
  const { id, error } = await stack.run({ agent: 'buggy' });
  expect(error).toEqual({ code: 'NODE_FAILED', message: 'Node "second" threw: bug' });
  expect((await act(id, 'retry')).status).toBe('failed');
  bug.isFixed = true;
  expect(await act(id, 'retry')).toMatchObject({
    id,
    status: 'succeeded',
    error: null,
    output: { log: ['first', 'second'] },
  });
  expect(sentBy(id)).toHaveLength(1);
  expect((await stack.send('POST', `/v1/runs/${id}/retry`)).status).toBe(409);
  expect((await stack.send('POST', `/v1/runs/${id}/cancel`)).body.code).toBe('RUN_ENDED');
});

test('retry is refused once the thread has moved on', async () => {
  bug.isFixed = false;
  const { id, threadId } = await stack.run({ agent: 'buggy' });
  await stack.run({ agent: 'buggy', threadId });
  expect((await stack.send('POST', `/v1/runs/${id}/retry`)).body).toMatchObject({ status: 409, code: 'NOT_RETRYABLE' });
});

test('retry does not run a finished sibling again, nor ask an answered question', async () => {
  bug.isFixed = false;
  const { id, interrupts } = await stack.run({ agent: 'branching' });
  expect((await act(id, 'resume', { interruptId: interrupts[0]?.id, value: true })).status).toBe('failed');
  bug.isFixed = true;
  expect((await act(id, 'retry')).output.log).toEqual(['bad', 'good', 'join']);
  expect(bug.siblingRuns).toBe(1);
});

test('gives the state at any checkpoint', async () => {
  const { id } = await stack.run({ agent: 'notifies', input: { n: 5 } });
  const states = (await stack.steps(id)).map((step) =>
    stack.get<{ state: { n: number } }>(`/v1/runs/${id}/steps/${step.id}/state`),
  );
  expect((await Promise.all(states)).map(({ state }) => state.n)).toEqual([5, 6]);
});

test('a fork runs on a new thread with the edited state, and even an ungated effect needs an approval', async () => {
  const source = await stack.run({ agent: 'notifies' });
  const fork = await act(source.id, 'fork', { stepId: (await stepOf(source.id, 'notify')).id, update: { n: 40 } });
  expect(fork).toMatchObject({ status: 'waiting', output: { n: 40 } });
  expect(fork.threadId).not.toBe(source.threadId);
  expect((await stack.audit(fork.id))[0]).toMatchObject({
    actor: 'person:admin',
    action: 'run.forked',
    detail: { update: { n: 40 } },
  });

  await stack.decide((await stack.pendingApproval(fork.id)).id, 'approve');
  await stack.ended(fork.id);
  expect(sentBy(fork.id)).toMatchObject([{ n: 40 }]);
  expect(sentBy(fork.id)[0]?.key).not.toBe(sentBy(source.id)[0]?.key);
  expect((await stack.thread(source.threadId)).state.n).toBe(1);
});

test.each(['approve', 'reject'] as const)(
  'a fork at the paying step asks afresh, after an earlier %s',
  async (decision) => {
    const source = await stack.run({ agent: 'pays' });
    await stack.decide((await stack.pendingApproval(source.id)).id, decision);
    await stack.ended(source.id);
    const fork = await act(source.id, 'fork', { stepId: (await stepOf(source.id, 'pay')).id });
    expect(await stack.pendingApproval(fork.id)).toMatchObject({ isFork: true, requestedBy: 'person:admin' });
    expect(sentBy(fork.id)).toEqual([]);
  },
);

test('a run that a fork starts needs approvals too', async () => {
  const source = await stack.run({ agent: 'delegates' });
  const fork = await act(source.id, 'fork', { stepId: (await stepOf(source.id, 'start')).id });
  expect((await stack.rest(fork.output.key as string)).waitingFor).toMatchObject([{ kind: 'approval' }]);
});

test('a fork with an invalid edit is refused by name', async () => {
  const { id } = await stack.run({ agent: 'notifies' });
  const { body } = await stack.send('POST', `/v1/runs/${id}/fork`, {
    stepId: (await stepOf(id, 'count')).id,
    update: { n: 'x' },
  });
  expect(body).toMatchObject({ status: 400, detail: expect.stringContaining('"n"') });
});
