import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defineConfig, defineTool, z } from 'holdpoint';
import type { FleetView, Overview } from '../../../api/types.ts';
import { packagePath } from '../../../runtime/package.ts';
import { clientOf, type Client } from '../../support/client.ts';
import { startModelServer } from '../../support/model-server.ts';
import { newGate, oneNodeAgent } from '../../support/one-node-agent.ts';
import { startRedis } from '../../support/servers.ts';
import { startStack, type Stack } from '../../support/stack.ts';
import { storageOn } from '../../support/storage.ts';
import { until } from '../../support/until.ts';

const RULES = packagePath('prometheus/alerts.yml');
const [model, redis] = await Promise.all([startModelServer(() => 'Hello'), startRedis()]);
const storage = await storageOn(process.env.TEST_DATABASE_URL!, redis.url);

const gate = newGate();
const pay = defineTool({
  name: 'pay',
  description: 'Pays.',
  input: z.object({}),
  effect: 'idempotent',
  approval: true,
  breaker: { failures: 5, cooldownMs: 1000 },
  run: () => 'paid',
});
const narrow = defineTool({
  name: 'narrow',
  description: 'Takes one call at a time for each key.',
  input: z.object({ key: z.string() }),
  concurrency: { limit: 1, key: ({ key }) => key },
  run: () => gate.pass(),
});
const unpriced = { model: 'test-model', baseUrl: model.url };
const config = defineConfig({
  agents: [
    oneNodeAgent('asker', (ctx, name) =>
      ctx.model({ model: String(name), messages: [{ role: 'user', content: 'Hi' }] }),
    ),
    oneNodeAgent('payer', (ctx) => ctx.call(pay, {}), [pay]),
    oneNodeAgent('crowder', (ctx, key) => ctx.call(narrow, { key: String(key) }), [narrow]),
  ],
  models: { unpriced, priced: { ...unpriced, price: { input: 100_000, output: 200_000 } } },
});

let api: Stack;
let worker: Stack;
beforeAll(async () => {
  api = await startStack({ config, storage, part: 'api' });
  worker = await startStack({ config, storage, part: 'worker' });
});
afterAll(async () => {
  await Promise.all([api.stop(), worker.stop(), model.close()]);
  await redis.stop();
});

function promtool(args: string[], input?: string) {
  const { error, status, stdout, stderr } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  if (error) throw new Error('promtool was not found. Install it: apt install prometheus.', { cause: error });
  return status === 0 ? 'passed' : stdout + stderr;
}

/** Holdpoint's own series, without their prefix. */
async function scrape(from: Client) {
  const lines = (await from.get<string>('/metrics')).matchAll(/^holdpoint_(.+) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, series, value]) => [series!, Number(value)]));
}

test('a worker counts runs, steps, calls, tokens and cost', async () => {
  for (const given of ['priced', 'priced', 'unpriced', 'absent']) await api.run({ agent: 'asker', input: { given } });
  const FAILED = 'step_duration_seconds_count{agent="asker",node="work",result="failed"}';
  await until(async () => (await scrape(worker))[FAILED] === 1);
  expect(await scrape(worker)).toMatchObject({
    'runs_ended_total{agent="asker",status="succeeded"}': 3,
    'runs_ended_total{agent="asker",status="failed"}': 1,
    'step_duration_seconds_count{agent="asker",node="work",result="succeeded"}': 3,
    'call_duration_seconds_count{kind="model",name="priced",result="succeeded"}': 2,
    'model_tokens_total{agent="asker",model="priced",type="input"}': 20,
    'model_tokens_total{agent="asker",model="unpriced",type="output"}': 5,
    'model_cost_usd_total{agent="asker",model="priced"}': 4,
    'model_unpriced_calls_total{agent="asker",model="unpriced"}': 1,
  });
});

test("adds up a semaphore's keys under one name", async () => {
  const runs = await Promise.all(['a', 'a', 'b'].map((given) => api.submit({ agent: 'crowder', input: { given } })));
  await until(async () => gate.arrivals === 2 && (await scrape(api))['semaphore_waiting{name="tool:narrow"}'] === 1);
  const seen = await scrape(api);
  gate.open();
  expect(seen['semaphore_held{name="tool:narrow"}']).toBe(2);
  await Promise.all(runs.map(({ id }) => api.ended(id)));
});

test('nothing that a caller chooses makes a new series', async () => {
  async function visit(name: string) {
    const { key } = await api.post<{ key: string }>('/v1/keys', { name, role: 'admin', tenant: name });
    const caller = clientOf(api.url, key);
    await caller.read((await caller.run({ agent: 'asker', userId: name, input: { given: 'priced' } })).id);
    await caller.send('POST', '/v1/runs', { agent: name });
    for (const path of [`/v1/runs/${name}`, `/v1/${name}`, `/${name}`]) await caller.send('GET', path);
    return new Set(Object.keys({ ...(await scrape(api)), ...(await scrape(worker)) }));
  }
  const first = await visit('first');
  expect(await visit('second')).toEqual(first);
});

test("an API and a worker serve metrics that promtool accepts, and only to the operator's admins", async () => {
  const keyOf = async (role: string, tenant: string) =>
    (await api.post<{ key: string }>('/v1/keys', { name: role, role, tenant })).key;
  const keys = [
    'wrong',
    await keyOf('viewer', 'default'),
    await keyOf('admin', 'other'),
    await keyOf('admin', 'default'),
  ];
  for (const each of [api, worker]) {
    const answers = await Promise.all(keys.map((key) => clientOf(each.url, key).send<string>('GET', '/metrics')));
    expect(answers.map(({ status }) => status)).toEqual([401, 403, 403, 200]);
    expect(answers[3]?.headers.get('content-type')).toMatch(/^text\/plain;.*version=0\.0\.4/);
    expect(promtool(['check', 'metrics'], answers[3]?.body)).toBe('passed');
  }
});

test('the alert rules are valid, fire when they should, and read only metrics that are served', async () => {
  expect(promtool(['check', 'rules', RULES])).toBe('passed');
  expect(promtool(['test', 'rules', packagePath('test/servers/telemetry/alerts.test.yml')])).toBe('passed');
  const served = Object.keys(await scrape(api)).map((series) => series.split('{')[0]);
  expect(served).toEqual(expect.arrayContaining(readFileSync(RULES, 'utf8').match(/(?<=holdpoint_)\w+/g)!));
});

test('shows an open breaker, an old approval, and a queue that no worker takes from', async () => {
  const [BREAKER, AGE] = ['breaker_open{name="tool:pay"}', 'queue_oldest_age_seconds{agent="payer",version="1"}'];
  expect(await scrape(api)).toMatchObject({ [BREAKER]: 0, [AGE]: 0, approval_oldest_age_seconds: 0, workers_alive: 1 });
  const { id } = await api.pendingApproval((await api.run({ agent: 'payer' })).id);
  await api.runtime.db.approval.updateMany({ where: { id }, data: { createdAt: new Date(Date.now() - 90_000_000) } });
  await api.post('/v1/breakers/tool:pay/open');
  await worker.stop();
  const queue = api.runtime.queues.of({ agent: 'payer', version: 1 });
  await api.submit({ agent: 'payer' });
  const [oldest] = await queue.getWaiting();
  await until(() => Date.now() > oldest!.timestamp + 1000);
  await api.submit({ agent: 'payer' });

  const seen = await scrape(api);
  expect(seen).toMatchObject({
    [BREAKER]: 1,
    'queue_waiting_jobs{agent="payer",version="1"}': 2,
    approvals_pending: 1,
    workers_alive: 0,
  });
  expect(seen[AGE]).toBeGreaterThanOrEqual(1);
  expect(seen.approval_oldest_age_seconds).toBeGreaterThan(86_400);
  expect((await api.get<Overview>('/v1/overview')).workersAlive).toBe(0);
});

test('says that the queue is down, and does not call it empty', async () => {
  await redis.kill();
  const seen = await scrape(api);
  expect(seen).toMatchObject({ queue_up: 0, database_up: 1, approvals_pending: 1 });
  expect(Object.keys(seen).filter((series) => series.startsWith('queue_'))).toEqual(['queue_up']);
  expect((await api.get<FleetView>('/v1/fleet')).queues).toBeNull();
});
