import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { ApiError, createClient, type ClientOptions, type RunEvent } from 'holdpoint/client';
import { readSettings } from '../../cli/boot/settings.ts';
import starterConfig from '../../template/holdpoint.config.ts';
import { startFlakyProxy, type FlakyProxy } from '../support/flaky-proxy.ts';
import { lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'idempotent',
  approval: true,
  run: () => 'paid',
});
let isBroken = true;
const agents = [
  lineAgent('quick', { work: ({ n }) => ({ n: n + 1 }) }),
  lineAgent('asker', { ask: async (_state, ctx) => ({ log: [await ctx.interrupt('Why?')] }) }),
  lineAgent('frail', { work: () => (isBroken ? Promise.reject(new Error('Broken.')) : { n: 1 }) }),
  lineAgent(
    'payer',
    {
      look: () => ({ n: 1 }),
      pay: async (_state, ctx) => ({ log: [await ctx.call(pay, {})] }),
      tell: () => ({ n: 2 }),
    },
    { tools: [pay] },
  ),
];
const APP = 'https://app.example.com';
const stack = useStack({ config: { agents }, env: { HOLDPOINT_CORS_ORIGINS: APP } });
const starter = useStack({ config: starterConfig });

let proxy: FlakyProxy;
beforeEach(async () => void (proxy = await startFlakyProxy(stack.url)));
afterEach(() => proxy.close());
const connect = (options: Partial<ClientOptions> = {}) =>
  createClient({ url: `${proxy.url}/`, key: stack.key, ...options });
const wait = 30;

test('takes a run through its approval, and reads all of it', async () => {
  const { runs, approvals, threads } = connect();
  const run = await runs.submit({ agent: 'payer', userId: 'ann & co' }, { wait });
  const [pending] = (await approvals.list({ runId: run.id, status: 'pending' })).data;
  expect(await approvals.get(pending!.id)).toMatchObject({ tool: 'pay', runId: run.id });
  expect((await approvals.decide(pending!.id, { decision: 'approve' })).status).toBe('approved');

  expect(await runs.get(run.id, { wait })).toMatchObject({ status: 'succeeded', output: { log: ['paid'] } });
  expect((await threads.get(run.threadId)).state.n).toBe(2);
  expect((await runs.list({ userId: 'ann & co', cursor: undefined })).data).toMatchObject([{ id: run.id }]);
  const first = await runs.steps(run.id, { limit: 2 });
  expect((await runs.steps(run.id, { cursor: first.nextCursor! })).data).toMatchObject([{ node: 'tell' }]);
});

test('answers, cancels and retries runs', async () => {
  const { runs } = connect();
  const asked = await runs.submit({ agent: 'asker' }, { wait });
  const answered = await runs.resume(asked.id, { interruptId: asked.interrupts[0]!.id, value: 'So.' }, { wait });
  expect(answered.output.log).toEqual(['So.']);
  expect((await runs.cancel((await runs.submit({ agent: 'asker' })).id, { wait })).status).toBe('cancelled');
  const failed = await runs.submit({ agent: 'frail' }, { wait });
  isBroken = false;
  expect([failed.status, (await runs.retry(failed.id, { wait })).status]).toEqual(['failed', 'succeeded']);
});

test("throws a refusal with the problem's code, and does not repeat it", async () => {
  const refused = connect().runs.submit({ agent: 'quik' });
  await expect(refused).rejects.toBeInstanceOf(ApiError);
  await expect(refused).rejects.toMatchObject({
    status: 404,
    code: 'NOT_FOUND',
    message: expect.stringMatching(/quick/),
  });
  await expect(connect().runs.stream('../keys').next()).rejects.toMatchObject({ message: 'There is no such run.' });
  expect(() => connect().runs.get('')).toThrow('is not an id');
  expect(proxy.seen).toHaveLength(2);
});

test('makes one run when answers are lost, with a fresh key for each attempt', async () => {
  let asked = 0;
  proxy.mishaps.push('lose', { status: 502 });
  const { runs } = connect({ key: async () => (asked++, stack.key) });
  const run = await runs.submit({ agent: 'quick', userId: 'lossy' }, { wait });
  expect([run.output.n, asked]).toEqual([1, 3]);
  expect((await runs.list({ userId: 'lossy' })).data).toHaveLength(1);
});

test('gives up with the idempotency key, which still leads to the one run', async () => {
  const { runs } = connect({ retries: 0 });
  const submission = { agent: 'quick', userId: 'patient' };
  proxy.mishaps.push('lose');
  const error = (await runs.submit(submission).catch((thrown: unknown) => thrown)) as ApiError;
  expect(error).toMatchObject({ code: 'NO_ANSWER', status: undefined });
  const run = await runs.submit(submission, { idempotencyKey: error.idempotencyKey });
  expect((await runs.list({ userId: 'patient' })).data).toMatchObject([{ id: run.id }]);
});

test('repeats a decision that was turned away once Retry-After has passed, but not one whose answer was lost', async () => {
  const { id } = await stack.pendingApproval((await stack.run({ agent: 'payer' })).id);
  proxy.mishaps.push({ status: 429, headers: { 'retry-after': '1' } }, 'lose');
  await expect(connect().approvals.decide(id, { decision: 'reject' })).rejects.toMatchObject({ code: 'NO_ANSWER' });
  expect(proxy.seen).toHaveLength(2);
  expect(proxy.seen[1]!.at - proxy.seen[0]!.at).toBeGreaterThanOrEqual(1000);
  expect((await connect().approvals.get(id)).status).toBe('rejected');
});

test('does not sit out a long Retry-After, or take a web page for an answer', async () => {
  const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
  proxy.mishaps.push({ status: 503, headers: { 'retry-after': tomorrow } }, { status: 200 });
  await expect(connect().runs.list()).rejects.toMatchObject({
    status: 503,
    retryAfterMs: expect.closeTo(86_400_000, -6),
  });
  await expect(connect().runs.list()).rejects.toMatchObject({ status: 200, code: 'UNEXPECTED_ANSWER' });
});

test('refuses a url that is none at once, and says why a server gave no answer', async () => {
  for (const url of ['localhost:3000', '127.0.0.1:3000', undefined]) expect(() => connect({ url })).toThrow('"url"');
  for (const url of ['', '/holdpoint', 'HTTPS://example.com']) expect(() => connect({ url })).not.toThrow();
  proxy.mishaps.push('lose');
  await expect(connect({ retries: 0 }).runs.list()).rejects.toThrow(/other side closed|ECONNRESET/);
});

test("runs the manual's sample against the agent that init writes", async () => {
  const [, sample = ''] = /```ts\n(.*?)```/s.exec(await readFile('docs/client.md', 'utf8')) ?? [];
  const script = sample.replace('http://127.0.0.1:3000', starter.url);
  const env = { HOLDPOINT_KEY: starter.key };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script], { env });
  expect(stdout).toContain("outcome: 'paid'");
});

test("stops backing off with its signal's reason", async () => {
  proxy.mishaps.push({ status: 429, headers: { 'retry-after': '60' } });
  await expect(connect().runs.list({}, { signal: AbortSignal.timeout(200) })).rejects.toMatchObject({
    name: 'TimeoutError',
  });
});

test('streams each step once through a cut and a silent connection', async () => {
  const run = await stack.run({ agent: 'payer' });
  const events: RunEvent[] = [];
  let wasCut = false;
  for await (const event of connect({ timeoutMs: 1000 }).runs.stream(run.id)) {
    events.push(event);
    if (event.type !== 'status' || wasCut) continue;
    wasCut = true;
    proxy.mishaps.push('hang');
    proxy.cut();
    await stack.decide((await stack.pendingApproval(run.id)).id, 'approve');
  }
  const steps = events.filter((event) => event.type === 'step');
  expect(steps.map(({ data }) => data.node)).toEqual(['look', 'pay', 'tell']);
  expect(events.at(-1)).toMatchObject({ type: 'end', data: { status: 'succeeded' } });
  const resumedFrom = proxy.seen.map(({ headers }) => headers['last-event-id']);
  expect(resumedFrom.filter((id) => id === steps[0]!.id).length).toBeGreaterThanOrEqual(2);
});

describe('CORS', () => {
  const allowed = async (path: string, origin: string, method = 'OPTIONS') => {
    const { headers } = await fetch(stack.url + path, { method, headers: { origin } });
    return [headers.get('access-control-allow-origin'), headers.get('access-control-allow-credentials')];
  };

  test('opens the API to the listed origins alone, refusals too, and never with cookies', async () => {
    expect(await allowed('/v1/runs', APP)).toEqual([APP, null]);
    expect(await allowed('/v1/runs', APP, 'GET')).toEqual([APP, null]);
    expect(await allowed('/v1/runs', 'https://other.example.com')).toEqual([null, null]);
    for (const path of ['/sign-in', '/queues']) expect(await allowed(path, APP)).toEqual([null, null]);
  });

  test('is off by default, and takes origins as people type them', () => {
    const read = (list: string) => readSettings({ HOLDPOINT_CORS_ORIGINS: list }).HOLDPOINT_CORS_ORIGINS;
    expect(read('')).toEqual([]);
    expect(read('HTTPS://App.Example.com:443/, http://localhost:5173,')).toEqual([APP, 'http://localhost:5173']);
    for (const list of ['app.example.com', `${APP}/chat`, 'https://*.example.com', 'http://a:b', 'null'])
      expect(() => read(list)).toThrow('HOLDPOINT_CORS_ORIGINS must be * or a list of origins');
  });
});
