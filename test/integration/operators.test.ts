import { beforeEach, describe, expect, test } from '@jest/globals';
import { defineAgent, defineTool, END, START, StateGraph, ToolError, z } from 'holdpoint';
import { allRoutes } from '../../api/routes/index.ts';
import type { AuditView, BulkResult, FleetView, Overview, RunCount, RunView, Verification } from '../../api/types.ts';
import { nestedIn, traceOf, type Visit } from '../../dashboard/trace/trace.ts';
import { sealed } from '../support/audit.ts';
import { personWith } from '../support/people.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const world = { isDown: true };
beforeEach(() => void (world.isDown = true));

const look = defineTool({
  name: 'look',
  description: '',
  input: z.object({}),
  retry: { attempts: 1 },
  breaker: { failures: 2, cooldownMs: 600_000 },
  run(): string {
    throw new Error('No answer.');
  },
});
const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'idempotent',
  approval: true,
  run(): string {
    if (world.isDown) throw new ToolError('DECLINED', 'The bank said no.');
    return 'Paid';
  },
});
const sum = z.object({ amount: z.int(), currency: z.string() });
const moving = { description: '', input: sum, effect: 'idempotent', approval: false, run: () => 'moved' } as const;
const refund = defineTool({ ...moving, name: 'refund', money: (args) => args });
const charge = defineTool({
  ...moving,
  name: 'charge',
  money: (args) => args,
  undo: { tool: refund, args: (args) => args },
});

function work() {
  if (world.isDown) throw new Error('The warehouse is down.');
}
const blank = () => new StateGraph({ n: z.number().default(0) });
const thrice = { retry: { attempts: 3, backoffMs: 1 } };
const trying = blank().addNode('work', work, thrice).addEdge(START, 'work').addEdge('work', END).compile();
const catching = blank()
  .addNode('first', trying, { onError: 'second' })
  .addNode('second', trying)
  .addEdge(START, 'first')
  .addEdge('first', 'second')
  .addEdge('second', END)
  .compile();

const agents = [
  defineAgent({ name: 'trying', graph: trying }),
  defineAgent({
    name: 'nesting',
    graph: blank().addNode('outer', catching).addEdge(START, 'outer').addEdge('outer', END).compile(),
  }),
  lineAgent(
    'trader',
    {
      async trade(_state, ctx) {
        await ctx.call(charge, { amount: 5000, currency: 'USD' });
        await ctx.call(refund, { amount: 1500, currency: 'USD' });
        await ctx.call(refund, { amount: 700, currency: 'EUR' });
        await ctx.call(refund, { amount: 500, currency: 'USD' });
      },
      ask: async (_state, ctx) => ({ log: [await ctx.interrupt('?')] }),
    },
    { tools: [charge, refund] },
  ),
  lineAgent('payer', { pay: async (_state, ctx) => ({ log: [await ctx.call(pay, {})] }) }, { tools: [pay] }),
  lineAgent('fragile', { work }),
  lineAgent('asker', { ask: async (_state, ctx) => ({ log: [await ctx.interrupt('?')] }) }),
  lineAgent('looker', { look: async (_state, ctx) => ({ log: [await ctx.call(look, {})] }) }, { tools: [look] }),
];
const stack = useStack({ config: { agents } });

describe('Bull Board', () => {
  interface Board {
    queues: { name: string; readOnlyMode: boolean; isPaused: boolean; jobs: { externalUrl: { href: string } }[] }[];
  }
  const queue = async (name: string) =>
    (await stack.get<Board>(`/queues/api/queues?activeQueue=${name}&status=latest`)).queues.find(
      (each) => each.name === name,
    )!;
  const fleetQueue = async (name: string) =>
    (await stack.get<FleetView>('/v1/fleet')).queues!.find((each) => each.name === name);

  test('offers no button, refuses what one would send, and links each job to its run', async () => {
    const run = await stack.run({ agent: 'fragile' });
    await stack.post(`/v1/runs/${run.id}/retry`);
    await stack.ended(run.id);
    const [step] = await stack.steps(run.id);
    const { readOnlyMode, jobs } = await queue('fragile@1');
    expect(readOnlyMode).toBe(true);
    expect(jobs.map(({ externalUrl }) => externalUrl.href)).toEqual(
      expect.arrayContaining([`/runs/${run.id}?step=first`, `/runs/${run.id}?step=${step!.id}`]),
    );

    for (const [method, action] of [
      ['PUT', `${step!.job.id}/retry`],
      ['PUT', 'empty'],
      ['PUT', 'obliterate'],
      ['PUT', 'pause'],
      ['POST', 'add'],
    ] as const) {
      const { status, body } = await stack.send(method, `/queues/api/queues/fragile@1/${action}`, {});
      expect([action, status, body.code]).toEqual([action, 409, 'BOARD_READ_ONLY']);
    }
  });

  test('shows the live workers', async () => {
    const [worker] = (await stack.get<FleetView>('/v1/fleet')).workers;
    expect(await stack.get('/queues/api/queues/fragile@1/workers')).toMatchObject({ workers: [{ id: worker!.id }] });
  });

  test('shows a paused agent as paused, with what waits for it, as the fleet does', async () => {
    await stack.post('/v1/agents/asker/pause');
    const { id } = await stack.submit({ agent: 'asker' });
    await until(async () => (await fleetQueue('asker@1'))?.held === 1);
    expect(await fleetQueue('asker@1')).toMatchObject({ isPaused: true, waiting: 1, workers: 1 });
    expect((await queue('asker@1')).isPaused).toBe(true);
    await stack.post(`/v1/runs/${id}/cancel`);
    await stack.post('/v1/agents/asker/resume');
    expect((await queue('asker@1')).isPaused).toBe(false);
  });

  test('shows the steps of a version that the config no longer has, as the fleet does', async () => {
    const { id } = await stack.run({ agent: 'asker' });
    await stack.runtime.db.run.update({ where: { id }, data: { version: 7 } });
    await stack.runtime.db.step.updateMany({ where: { runId: id, status: 'waiting' }, data: { status: 'stranded' } });
    expect(await fleetQueue('asker@7')).toMatchObject({ waiting: 1, held: 1, workers: 0 });
    expect(await queue('asker@7')).toMatchObject({ displayName: 'asker@7 (+1 held)', readOnlyMode: true });
    await stack.post(`/v1/runs/${id}/cancel`);
    expect([await fleetQueue('asker@7'), await queue('asker@7')]).toEqual([undefined, undefined]);
  });

  test('shows a queue that was paused in BullMQ itself, and resumes it with its agent', async () => {
    await stack.runtime.queues.of({ agent: 'asker', version: 1 }).pause();
    expect(await fleetQueue('asker@1')).toMatchObject({ isPaused: true });
    await stack.post('/v1/agents/asker/resume');
    expect(await fleetQueue('asker@1')).toMatchObject({ isPaused: false });
  });
});

test('an open breaker shows the failures that opened it', async () => {
  for (const [failures, state] of [
    [1, 'closed'],
    [2, 'open'],
  ] as const) {
    await stack.run({ agent: 'looker' });
    expect(await stack.get('/v1/breakers')).toMatchObject({ data: [{ state, failures, threshold: 2 }] });
  }
});

test('a retry keeps each failure, on the step and in the overview', async () => {
  const own = await personWith(stack, 'admin', 'ann', 'retrying');
  const { id } = await own.run({ agent: 'fragile' });
  await own.post(`/v1/runs/${id}/retry`);
  await own.ended(id);
  world.isDown = false;
  await own.post(`/v1/runs/${id}/retry`);
  await own.ended(id);

  const [step] = await own.steps(id);
  const failure = { status: 'failed', error: { message: expect.stringContaining('is down') }, retriedBy: 'person:ann' };
  expect(step).toMatchObject({ status: 'succeeded', error: null, earlierTries: [failure, failure] });
  expect(Date.parse(step!.startedAt!)).toBeGreaterThanOrEqual(Date.parse(step!.earlierTries[1]!.finishedAt));
  expect((await own.get<Overview>('/v1/overview')).totals).toMatchObject({ succeeded: 1, failed: 2, retried: 2 });
});

test.each([
  ['trying', [[3], [6], [6]]],
  [
    'nesting',
    [
      [1, 1, 3, 1, 3],
      [2, 1, 3, 2, 6],
      [2, 1, 3, 2, 6],
    ],
  ],
])('a retry of %s takes no failure from any node’s count, and adds none', async (agent, expected) => {
  const { id } = await stack.submit({ agent });
  const countsIn = (visit: Visit): number[] => [visit.failures, ...nestedIn(visit).flatMap(countsIn)];
  async function counts() {
    await stack.ended(id);
    return traceOf(await stack.steps(id), Date.now()).flatMap(countsIn);
  }
  const seen = [await counts()];
  for (const isDown of [true, false]) {
    world.isDown = isDown;
    await stack.post(`/v1/runs/${id}/retry`);
    seen.push(await counts());
  }
  expect(seen).toEqual(expected);
});

test('a run’s sums are totalled by tool and currency, so that a charge is not added to a refund', async () => {
  expect((await stack.run({ agent: 'trader' })).paid).toEqual([
    { tool: 'charge', amount: 5000, currency: 'USD' },
    { tool: 'refund', amount: 2000, currency: 'USD' },
    { tool: 'refund', amount: 700, currency: 'EUR' },
  ]);
});

test('the preview of an erasure names the run that would make it be refused', async () => {
  const { id } = await stack.run({ agent: 'trader', userId: 'una' });
  await stack.run({ agent: 'asker', userId: 'una' });
  const preview = () => stack.get('/v1/users/una/erasure');
  expect(await preview()).toMatchObject({ runs: 2, liveRuns: 1, blockingRunIds: [id] });
  expect((await stack.send('DELETE', '/v1/users/una')).status).toBe(409);

  await stack.post(`/v1/runs/${id}/cancel`);
  await stack.ended(id);
  expect(await preview()).toMatchObject({ runs: 2, liveRuns: 1, blockingRunIds: [] });
  expect((await stack.send('DELETE', '/v1/users/una')).status).toBe(200);
});

test('a step records when no worker had it', async () => {
  const { id, interrupts } = await stack.run({ agent: 'asker' });
  expect((await stack.steps(id))[0]!.pauses).toEqual([{ from: expect.any(String), to: null }]);
  await stack.post(`/v1/runs/${id}/resume`, { interruptId: interrupts[0]!.id, value: 1 });
  await stack.ended(id);
  expect((await stack.steps(id))[0]!.pauses).toEqual([{ from: expect.any(String), to: expect.any(String) }]);
});

describe('a bulk action', () => {
  async function actOnAll(action: string, filter: string, before: string) {
    const total = { done: 0, refused: [] as BulkResult['refused'] };
    for (let cursor: string | null = ''; cursor !== null;) {
      const path: string = `/v1/runs/${action}?${filter}&limit=2${cursor && `&cursor=${cursor}`}`;
      const page = await stack.post<BulkResult>(path, { before });
      total.done += page.done;
      total.refused.push(...page.refused);
      cursor = page.nextCursor;
    }
    return total;
  }
  const statusOf = async ({ id }: RunView) => (await stack.read(id)).status;

  test('takes every match that was counted, and no other run', async () => {
    const matches = await times(5, () => stack.run({ agent: 'asker', message: 'My kettle' }));
    const bystander = await stack.run({ agent: 'asker', message: 'My toaster' });
    const { asOf, ...counts } = await stack.get<RunCount>('/v1/runs/count?q=kettle');
    expect(counts).toEqual({ count: 5, retry: 0, cancel: 5 });
    await until(() => Date.now() > Date.parse(asOf));
    const latecomer = await stack.run({ agent: 'asker', message: 'My kettle' });

    expect(await actOnAll('cancel', 'q=kettle', asOf)).toEqual({ done: 5, refused: [] });
    expect(await Promise.all(matches.map(statusOf))).toEqual(Array(5).fill('cancelled'));
    expect([await statusOf(bystander), await statusOf(latecomer)]).toEqual(['waiting', 'waiting']);
    expect(await stack.audit(matches[0]!.id)).toContainEqual(expect.objectContaining({ action: 'run.cancelled' }));
  });

  test('says which runs refused it, and why', async () => {
    const run = (threadKey?: string) => stack.run({ agent: 'fragile', userId: 'bulk', threadKey });
    const [overtaken] = [await run('one'), await run('one'), await run(), await run()];
    world.isDown = false;
    const { asOf } = await stack.get<RunCount>('/v1/runs/count?userId=bulk');
    expect(await actOnAll('retry', 'userId=bulk', asOf)).toMatchObject({
      done: 3,
      refused: [{ runId: overtaken.id, code: 'NOT_RETRYABLE' }],
    });
  });

  test('leaves a run that failed after the count, and refuses when more match than were counted', async () => {
    const late = await stack.run({ agent: 'payer', userId: 'late' });
    const { asOf } = await stack.get<RunCount>('/v1/runs/count?userId=late&status=failed');
    const tooFew = await stack.send('POST', '/v1/runs/cancel?userId=late&status=waiting', { before: asOf, atMost: 0 });
    expect([tooFew.body.code, await statusOf(late)]).toEqual(['MATCHES_CHANGED', 'waiting']);
    await until(() => Date.now() > Date.parse(asOf));
    await stack.decide((await stack.pendingApproval(late.id)).id, 'approve');
    expect((await stack.ended(late.id)).status).toBe('failed');
    expect(await actOnAll('retry', 'userId=late&status=failed', asOf)).toEqual({ done: 0, refused: [] });
  });

  test('does not pay again what a fork has paid', async () => {
    const approved = async ({ id }: RunView) => {
      await stack.decide((await stack.pendingApproval(id)).id, 'approve');
      return (await stack.ended(id)).status;
    };
    const original = await stack.run({ agent: 'payer', userId: 'forked' });
    expect(await approved(original)).toBe('failed');
    world.isDown = false;
    const [step] = await stack.steps(original.id);
    expect(await approved(await stack.post(`/v1/runs/${original.id}/fork`, { stepId: step!.id }))).toBe('succeeded');
    const { asOf } = await stack.get<RunCount>('/v1/runs/count?userId=forked');
    expect(await actOnAll('retry', 'userId=forked', asOf)).toMatchObject({
      done: 0,
      refused: [{ runId: original.id, message: expect.stringContaining('A fork') }],
    });
  });

  test('refuses a filter that it does not know, rather than take every run', async () => {
    const { status } = await stack.send('POST', '/v1/runs/cancel?agnet=asker', { before: new Date().toISOString() });
    expect(status).toBe(400);
  });
});

test('a viewer verifies the chain and checks a kept head, and learns nothing of another tenant', async () => {
  const clerk = await personWith(stack, 'client', 'clerk', 'audited');
  const viewer = await personWith(stack, 'viewer', 'auditor', 'audited');
  const verify = (head?: string | null) =>
    viewer.get<Verification>(`/v1/audit/verification${head ? `?head=${head}` : ''}`);
  await clerk.run({ agent: 'fragile' });
  const published = (await sealed(stack)).head;
  const kept = await verify();
  const { count } = await viewer.get<{ count: number }>('/v1/audit/count');
  expect(kept).toMatchObject({ ok: true, verified: count });
  expect(await viewer.list('/v1/audit')).toHaveLength(count);

  const [foreign] = await stack.audit((await stack.run({ agent: 'fragile' })).id);
  await sealed(stack);
  expect(await verify()).toEqual(kept);
  expect([(await verify(kept.head)).ok, (await verify(published)).ok]).toEqual([true, true]);
  expect(await stack.get(`/v1/audit/verification?head=${kept.head}`)).toMatchObject({ ok: true });
  expect(await verify(`${count}:${'0'.repeat(64)}`)).toMatchObject({ ok: false, fault: { kind: 'head' } });

  await stack.runtime.db.auditRecord.update({ where: { id: BigInt(foreign!.id) }, data: { actor: 'person:forger' } });
  const { fault } = await verify();
  expect(fault).toMatchObject({ kind: 'edited', recordId: null, message: expect.not.stringMatching(/\d/) });
  expect(await stack.get('/v1/audit/verification')).toMatchObject({ fault: { recordId: foreign!.id } });
});

test('the trail finds a person by the name that the ledger and the approvals show', async () => {
  const clerk = await personWith(stack, 'admin', 'mei', 'named');
  await clerk.run({ agent: 'fragile' });
  const actorsOf = async (actor: string) =>
    new Set((await clerk.list<AuditView>(`/v1/audit?actor=${actor}`)).map((record) => record.actor));
  expect([await actorsOf('mei'), await actorsOf('system')]).toEqual([new Set(['person:mei']), new Set(['system'])]);
});

test('each body that /docs fills in is one that its route takes, and that of a run starts one', async () => {
  type Operation = { operationId: string; requestBody?: { content: Record<string, { example: unknown }> } };
  const { paths } = await stack.get<{ paths: Record<string, Record<string, Operation>> }>('/openapi.json');
  const examples = new Map(
    Object.values(paths)
      .flatMap((path) => Object.values(path))
      .map(({ operationId, requestBody }) => [operationId, requestBody?.content['application/json']?.example]),
  );
  const routes = allRoutes({ version: '', hasDemoShop: false, traceUrl: null });
  const refused = routes.filter(({ name, body }) => body?.safeParse(examples.get(name)).error);
  expect(refused.map(({ name }) => [name, examples.get(name)])).toEqual([]);
  for (const [path, name] of [
    ['runs', 'submitRun'],
    ['keys', 'createKey'],
    ['schedules', 'createSchedule'],
  ] as const)
    expect(await stack.post(`/v1/${path}`, examples.get(name))).toHaveProperty('id');
  expect(await (await fetch(`${stack.url}/openapi.json`)).text()).not.toContain('fragile');
});
