import { describe, expect, test } from '@jest/globals';
import { appended, defineAgent, defineTool, END, START, StateGraph, z } from 'holdpoint';
import pLimit from 'p-limit';
import type { Page, RunView } from '../../api/types.ts';
import { oneNodeAgent } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';

const paid: string[] = [];
const pay = defineTool({
  name: 'pay',
  description: 'Pay an invoice.',
  input: z.object({ invoice: z.string() }),
  effect: 'idempotent',
  approval: true,
  lock: ({ invoice }) => invoice,
  run: ({ invoice }) => void paid.push(invoice),
});
const graph = new StateGraph({ count: z.number().default(0), log: appended(z.string()) })
  .addNode('work', (state) => ({ count: state.count + 1, log: ['worked'] }))
  .addNode('confirm', async (_state, ctx) => {
    if (await ctx.interrupt({ question: 'Pay now?' })) await ctx.call(pay, { invoice: 'A1' });
    return { log: ['asked'] };
  })
  .addEdge(START, 'work')
  .addConditionalEdges('work', (state) => (state.count < 3 ? 'work' : 'confirm'), ['work', 'confirm'])
  .addEdge('confirm', END)
  .compile();
const agents = [
  defineAgent({ name: 'counter', graph, tools: [pay] }),
  oneNodeAgent('echo', (_ctx, given) => given),
  oneNodeAgent('payer', (ctx) => ctx.call(pay, { invoice: ctx.runId }), [pay]),
];
const stack = useStack({ config: { agents } });

const NO_ID = '00000000-0000-4000-8000-000000000000';
const answer = (run: RunView, value: unknown) =>
  stack.post<RunView>(`/v1/runs/${run.id}/resume?wait=30`, { interruptId: run.interrupts[0]?.id, value });

test('takes a run through a loop, a question and an approval', async () => {
  const asked = await stack.run({ agent: 'counter' });
  expect(asked).toMatchObject({ output: { count: 3 }, interrupts: [{ value: { question: 'Pay now?' } }] });
  const [wait] = (await answer(asked, true)).waitingFor;
  const asInterrupt = await stack.send('POST', `/v1/runs/${asked.id}/resume`, { interruptId: wait?.id, value: true });
  expect([wait?.kind, asInterrupt.status, paid]).toEqual(['approval', 404, []]);

  await stack.decide(wait?.id ?? '', 'approve');
  expect((await stack.rest(asked.id)).output).toEqual({ count: 3, log: ['worked', 'worked', 'worked', 'asked'] });
  expect((await stack.steps(asked.id)).map(({ node }) => node)).toEqual(['work', 'work', 'work', 'confirm']);
  expect(paid).toEqual(['A1']);
});

test('goes on with every one of 200 runs that is approved the instant that it asks', async () => {
  const runs = await pLimit(10).map(Array.from({ length: 200 }), async () => {
    const { id, waitingFor } = await stack.run({ agent: 'payer' });
    await stack.decide(waitingFor[0]?.id ?? '', 'approve');
    return stack.rest(id);
  });
  expect(runs.filter(({ status }) => status !== 'succeeded')).toEqual([]);
  expect(paid.filter((invoice) => invoice !== 'A1').toSorted()).toEqual(runs.map(({ id }) => id).toSorted());
}, 180_000);

describe('a thread', () => {
  test('keeps its state between runs, and runs the next only when the last has ended', async () => {
    const first = await stack.run({ agent: 'counter' });
    const second = await stack.send<RunView>('POST', '/v1/runs?wait=0.1', {
      agent: 'counter',
      threadId: first.threadId,
    });
    expect(second).toMatchObject({ status: 202, body: { status: 'queued', waitingFor: [{ kind: 'thread' }] } });
    await answer(first, false);
    expect((await stack.rest(second.body.id)).output.count).toBe(4);
    expect((await stack.read(first.id)).output.count).toBe(3);
  });

  test('that is busy refuses a run with "reject", and cancels the earlier ones for "replace"', async () => {
    const submission = { agent: 'counter', threadKey: 'busy' };
    const earlier = [await stack.run(submission), await stack.submit(submission)];
    const refused = await stack.send('POST', '/v1/runs', { ...submission, onBusy: 'reject' });
    expect(refused).toMatchObject({ status: 409, body: { code: 'THREAD_BUSY' } });

    const { threadId } = await stack.run({ ...submission, onBusy: 'replace' });
    expect(await stack.list(`/v1/runs?threadId=${threadId}`)).toMatchObject([
      { status: 'waiting' },
      ...earlier.toReversed().map(({ id }) => ({ id, status: 'cancelled' })),
    ]);
  });

  test('takes one of several runs that arrive together with "reject"', async () => {
    const body = { agent: 'counter', threadKey: 'crowded', onBusy: 'reject' };
    const answers = await Promise.all([1, 2, 3, 4].map(() => stack.send('POST', '/v1/runs', body)));
    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([202, 409, 409, 409]);
  });

  test.each(['a:b', '123', "'; --", '会话 😀'])('can be named %s, within one agent and user', async (threadKey) => {
    const owners = [{ userId: 'ada' }, { userId: 'ada' }, { userId: 'bo' }, {}, { userId: 'ada', agent: 'counter' }];
    const runs = await Promise.all(owners.map((owner) => stack.run({ agent: 'echo', threadKey, ...owner })));
    const threads = runs.map(({ threadId }) => threadId);
    expect(threads.map((id) => threads.indexOf(id))).toEqual([0, 0, 2, 3, 4]);
    expect((await stack.thread(threads[0]!)).key).toBe(threadKey);
  });
});

describe('an idempotency key', () => {
  test.each(['a:b', '123'])('such as %s gives one run for each user, however often it is sent', async (key) => {
    const runs = await Promise.all(
      ['ada', 'ada', 'ada', 'bo'].map((userId) => stack.run({ agent: 'echo', userId }, { 'idempotency-key': key })),
    );
    const ids = runs.map(({ id }) => id);
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 0, 3]);
  });

  test('refuses another body, and leaves the first run unharmed', async () => {
    const headers = { 'idempotency-key': 'twice' };
    const { id } = await stack.submit({ agent: 'echo', input: { given: 1 } }, headers);
    const other = await stack.send('POST', '/v1/runs', { agent: 'echo', input: { given: 2 } }, headers);
    expect(other).toMatchObject({ status: 409, body: { code: 'IDEMPOTENCY_KEY_REUSED' } });
    expect(await stack.run({ input: { given: 1 }, agent: 'echo' }, headers)).toMatchObject({
      id,
      output: { result: 1 },
    });
  });
});

test('pages through each list without a gap or a repeat', async () => {
  const { id } = await stack.run({ agent: 'counter' });
  await Promise.all([1, 2, 3, 4].map(() => stack.run({ agent: 'payer', userId: 'paged' })));
  for (const path of ['runs?userId=paged&', 'approvals?status=pending&', `runs/${id}/steps?`, `audit?runId=${id}&`]) {
    const pages = [await stack.get<Page<unknown>>(`/v1/${path}limit=2`)];
    for (let cursor; (cursor = pages.at(-1)?.nextCursor);) {
      pages.push(await stack.get<Page<unknown>>(`/v1/${path}limit=2&cursor=${cursor}`));
    }
    const whole = await stack.list(`/v1/${path.slice(0, -1)}`);
    expect(whole.length).toBeGreaterThan(2);
    expect([pages.length, pages.flatMap(({ data }) => data)]).toEqual([Math.ceil(whole.length / 2), whole]);
  }
});

describe('bad input', () => {
  const deep = `{"agent":"echo","input":{"given":${'['.repeat(100_000)}${']'.repeat(100_000)}}}`;
  const stored = () => Promise.all([stack.runtime.db.run.count(), stack.runtime.db.thread.count()]);

  test.each<[string, number, unknown]>([
    ['agent', 400, {}],
    ['Did you mean "counter"', 404, { agent: 'countr' }],
    ['inptu', 400, { agent: 'counter', inptu: {} }],
    ['input', 400, { agent: 'counter', input: [1] }],
    ['count', 400, { agent: 'counter', input: { count: 'one' } }],
    ['cuont', 400, { agent: 'counter', input: { cuont: 1 } }],
    ['__proto__', 400, '{"agent":"counter","input":{"__proto__":{"count":1}}}'],
    ['input.count', 400, '{"agent":"counter","input":{"count":1e999}}'],
    ['message', 400, { agent: 'counter', message: 'Hello' }],
    ['userId', 400, { agent: 'counter', userId: 'a\0' }],
    ['threadKey', 400, { agent: 'counter', threadKey: '\ud800' }],
    ['thread', 404, { agent: 'counter', threadId: 'a\0' }],
    ['thread', 404, { agent: 'counter', threadId: NO_ID }],
    ['onBusy', 400, { agent: 'counter', onBusy: 'wait' }],
    ['not JSON', 400, '{"agent":'],
    ['nested', 400, deep],
    ['bytes', 413, { agent: 'echo', input: { given: 'x'.repeat(5_000_000) } }],
  ])('in a run gets an error that says %s, and stores nothing', async (named, status, body) => {
    const before = await stored();
    const refused = await stack.send('POST', '/v1/runs', body);
    expect(refused).toMatchObject({ status, body: { status, detail: expect.stringContaining(named) } });
    expect(refused.headers.get('content-type')).toContain('application/problem+json');
    expect(await stored()).toEqual(before);
  });

  test.each([
    ['runs?limit=201', 400, 'limit'],
    ['runs?cursor=x', 400, 'cursor'],
    ['runs?status=done', 400, 'status'],
    ['runs?agent=%00', 400, 'agent'],
    ['audit?cursor=-1', 400, 'cursor'],
    [`runs/${NO_ID}?wait=121`, 400, 'wait'],
    ['runs/%E0', 400, '%E0'],
    ['runs/%00/steps', 404, 'run'],
    ['runs/x/events', 404, 'run'],
    ['threads/x', 404, 'thread'],
    ['calls/x', 404, 'call'],
    ['approvals/x', 404, 'approval'],
  ])('in GET /v1/%s gets a %d that says %s', async (path, status, named) => {
    const refused = await stack.send('GET', `/v1/${path}`);
    expect(refused).toMatchObject({ status, body: { detail: expect.stringContaining(named) } });
  });

  test('in an answer leaves the question open', async () => {
    const { id, interrupts } = await stack.run({ agent: 'counter' });
    const refused = await stack.send('POST', `/v1/runs/${id}/resume`, { interruptId: interrupts[0]?.id });
    expect(refused).toMatchObject({ status: 400, body: { detail: expect.stringContaining('value') } });
    expect((await stack.read(id)).interrupts).toEqual(interrupts);
  });
});
