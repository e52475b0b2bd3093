import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineConfig, defineTool, z } from 'holdpoint';
import type { FleetView, Me, Overview } from '../../api/types.ts';
import { readSettings } from '../../cli/boot/settings.ts';
import { clientOf } from '../support/client.ts';
import { startModelServer, type ModelServer } from '../support/model-server.ts';
import { newGate, oneNodeAgent } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const TRACE_URL = 'http://127.0.0.1:16686/trace/{traceId}';
const gate = newGate();
const nothing = { description: 'For the test.', input: z.object({}) };
const pay = defineTool({ ...nothing, name: 'pay', effect: 'idempotent', approval: true, run: () => 'paid' });
const narrow = defineTool({ ...nothing, name: 'narrow', concurrency: 1, run: () => gate.pass().then(() => 'done') });
const agents = [
  oneNodeAgent('asker', (ctx, model) =>
    ctx.model({ model: String(model), messages: [{ role: 'user', content: 'Hi' }] }),
  ),
  oneNodeAgent('payer', (ctx) => ctx.call(pay, {}), [pay]),
  oneNodeAgent('crowder', (ctx) => ctx.call(narrow, {}), [narrow]),
  oneNodeAgent('breaker', () => Promise.reject(new Error('Broken.'))),
];

let model: ModelServer;
beforeAll(async () => void (model = await startModelServer(() => 'Hello')));
afterAll(() => model.close());
const stack = useStack(() => {
  const unpriced = { model: 'test-model', baseUrl: model.url };
  const models = { unpriced, priced: { ...unpriced, price: { input: 100_000, output: 200_000 } } };
  return { config: defineConfig({ agents, models }), env: { HOLDPOINT_TRACE_URL: TRACE_URL } };
});

async function newTenant(tenant: string, role = 'admin') {
  const { key } = await stack.post<{ key: string }>('/v1/keys', { name: 'ada', role, tenant });
  const client = clientOf(stack.url, key);
  return { ...client, overview: (range = '1h') => client.get<Overview>(`/v1/overview?range=${range}`) };
}

test("counts a tenant's own runs and approvals", async () => {
  const [own, other] = [await newTenant('counted'), await newTenant('bystander')];
  const paid = await own.run({ agent: 'payer' });
  await own.decide((await own.pendingApproval(paid.id)).id, 'approve');
  await own.ended(paid.id);
  await own.ended((await own.run({ agent: 'breaker' })).id);
  await own.post(`/v1/runs/${(await own.run({ agent: 'payer' })).id}/cancel`);
  await own.run({ agent: 'payer' });

  expect(await own.overview()).toMatchObject({
    totals: { succeeded: 1, failed: 1, cancelled: 1, approvalsDecided: 1 },
    open: { queued: 0, running: 0, waiting: 1, pendingApprovals: 1 },
    workersAlive: 1,
  });
  expect(await other.overview()).toMatchObject({
    totals: { succeeded: 0, failed: 0, cancelled: 0, approvalsDecided: 0, latencyMs: null, approvalWaitMs: null },
    open: { waiting: 0, pendingApprovals: 0 },
  });
});

test('puts a run in the bucket in which it ended, and leaves out what ended before the range', async () => {
  const own = await newTenant('timed');
  const endedAt = new Date(Date.now() - 5 * 3_600_000);
  for (const seconds of [1, 2, 90]) {
    const { id } = await own.ended((await own.run({ agent: 'breaker' })).id);
    const data = { createdAt: new Date(+endedAt - seconds * 1000), finishedAt: endedAt };
    await stack.runtime.db.run.updateMany({ where: { id }, data });
  }

  const { buckets, bucketMs, totals } = await own.overview('24h');
  const at = new Date(+endedAt - (+endedAt % bucketMs)).toISOString();
  expect(buckets.length * bucketMs).toBe(24 * 3_600_000);
  expect(buckets.filter(({ failed }) => failed > 0)).toEqual([{ at, ...totals }]);
  expect(totals).toMatchObject({ failed: 3, latencyMs: { p50: 2000, p95: 90_000 } });
  expect((await own.overview('1h')).totals.failed).toBe(0);
});

test('shows a cost as unknown wherever a call of unknown price is part of it', async () => {
  const own = await newTenant('spender');
  for (const given of ['priced', 'priced', 'unpriced']) await own.run({ agent: 'asker', input: { given } });

  const total = { calls: 3, inputTokens: 30, outputTokens: 15, costUsd: null, unpricedCalls: 1, knownCostUsd: 4 };
  expect((await own.overview()).usage).toEqual({
    total,
    byAgent: [{ agent: 'asker', ...total }],
    byNode: [{ agent: 'asker', node: 'work', ...total }],
    byModel: [
      { model: 'priced', calls: 2, inputTokens: 20, outputTokens: 10, costUsd: 4, unpricedCalls: 0, knownCostUsd: 4 },
      {
        model: 'unpriced',
        calls: 1,
        inputTokens: 10,
        outputTokens: 5,
        costUsd: null,
        unpricedCalls: 1,
        knownCostUsd: 0,
      },
    ],
  });
  expect((await (await newTenant('thrifty')).overview()).usage.byModel).toEqual([]);
});

test('shows queues, workers and semaphores to the operator', async () => {
  const runs = await Promise.all([1, 2, 3].map(() => stack.submit({ agent: 'crowder' })));
  const fleet = await until(async () => {
    const read = await stack.get<FleetView>('/v1/fleet');
    const queue = read.queues?.find(({ agent }) => agent === 'crowder');
    return read.semaphores[0]?.waiting === 2 && queue?.active === 1 && read;
  });
  gate.open();
  expect(fleet.semaphores).toEqual([{ name: 'tool:narrow', capacity: 1, held: 1, waiting: 2 }]);
  expect(fleet.workers.map((worker) => worker.agents.length)).toEqual([agents.length]);
  await Promise.all(runs.map(({ id }) => stack.ended(id)));
});

test.each([
  ['elsewhere', 'admin', '/v1/fleet', 403],
  ['default', 'viewer', '/v1/fleet', 403],
  ['default', 'client', '/v1/overview', 403],
  ['default', 'viewer', '/v1/overview', 200],
  ['default', 'viewer', '/v1/overview?range=1y', 400],
])("answers tenant %s's %s at %s with %i", async (tenant, role, path, status) => {
  expect((await (await newTenant(tenant, role)).send('GET', path)).status).toBe(status);
});

test('tells the dashboard where traces are, and refuses an address with no place for the id', async () => {
  expect((await stack.get<Me>('/v1/me')).server.traceUrl).toBe(TRACE_URL);
  expect(() => readSettings({ HOLDPOINT_TRACE_URL: 'http://127.0.0.1:16686' })).toThrow('must contain {traceId}');
  expect(() => readSettings({ HOLDPOINT_TRACE_URL: 'javascript:{traceId}' })).toThrow('must be a URL');
});
