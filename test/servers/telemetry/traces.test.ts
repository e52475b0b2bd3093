import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packagePath } from '../../../runtime/package.ts';
import { startCollector, type ReceivedSpan } from '../../support/collector.ts';
import { startHoldpoint, type HoldpointProcess } from '../../support/holdpoint-process.ts';
import { startModelServer } from '../../support/model-server.ts';
import { newOrder } from '../../support/refund-desk.ts';
import { startShop } from '../../support/shop.ts';
import { newStorage } from '../../support/storage.ts';
import { until } from '../../support/until.ts';

const ERROR = 2;
const [collector, shop, model] = await Promise.all([startCollector(), startShop(), startModelServer()]);
const env = {
  ...(await newStorage()).env,
  ...collector.env,
  ...model.env,
  SHOP_URL: shop.url,
  HOLDPOINT_CONFIG: packagePath('test/servers/telemetry/config.ts'),
};
let api: HoldpointProcess;
let worker: HoldpointProcess;

const startAs = (part: string, name: string, more = {}) =>
  startHoldpoint(part, { ...env, OTEL_SERVICE_NAME: name, ...more });

beforeAll(async () => {
  [api, worker] = await Promise.all([startAs('api', 'api'), startAs('worker', 'first worker')]);
}, 120_000);
afterAll(() => Promise.all([api.kill(), worker.kill(), collector.stop(), shop.stop(), model.close()]));

function newCaller() {
  const ids = { traceId: randomBytes(16).toString('hex'), spanId: randomBytes(8).toString('hex') };
  return { ...ids, headers: { traceparent: `00-${ids.traceId}-${ids.spanId}-01` } };
}

const named = (spans: ReceivedSpan[], start: string) => spans.filter(({ name }) => name.startsWith(start));
const parentOf = (span?: ReceivedSpan) => collector.spans.find(({ spanId }) => spanId === span?.parentSpanId);

/** The spans of a run's trace, once the run's own and the last of its steps' have come. */
async function traceOf(runId: string) {
  const { traceId } = await api.ended(runId);
  const lastId = (await api.steps(runId)).at(-1)?.id;
  const isLast = ({ attributes }: ReceivedSpan) =>
    attributes['holdpoint.step.id'] === lastId && attributes['holdpoint.step.result'] !== 'paused';
  return until(() => {
    const spans = collector.spans.filter((span) => span.traceId === traceId);
    return spans.some(isLast) && spans.some(({ name }) => name === 'POST /v1/runs') && spans;
  });
}

async function greeting() {
  model.play([{ calls: [{ name: 'greet', args: { who: 'Secret Sam' }, id: 'c1' }] }, 'Secret answer']);
  const run = await api.run({ agent: 'greeter', message: 'Secret question' });
  return { run, spans: await traceOf(run.id) };
}

test('describes models and tools by the GenAI conventions, with no content', async () => {
  const { run, spans } = await greeting();
  const chat = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': 'test-model',
    'gen_ai.usage.input_tokens': 10,
    'gen_ai.usage.output_tokens': 5,
  };
  const attributesOf = (name: string) => named(spans, name).map(({ attributes }) => attributes);
  expect(attributesOf('invoke_agent greeter')).toMatchObject([
    { 'gen_ai.agent.name': 'greeter', 'gen_ai.conversation.id': run.threadId, 'holdpoint.run.id': run.id },
  ]);
  expect(attributesOf('chat test-model')).toMatchObject([
    { ...chat, 'gen_ai.response.finish_reasons': ['tool_calls'] },
    { ...chat, 'gen_ai.response.finish_reasons': ['stop'] },
  ]);
  expect(attributesOf('execute_tool greet')).toMatchObject([
    { 'gen_ai.tool.name': 'greet', 'gen_ai.tool.call.id': expect.any(String) },
  ]);
  expect(JSON.stringify(spans)).not.toContain('Secret');
});

test('a run that a step starts continues the trace under that step', async () => {
  const { id, output } = await api.run({ agent: 'starter', userId: 'ada' });
  const childId = (output.result as { id: string }).id;
  await api.decide((await api.pendingApproval(childId)).id, 'reject');
  await traceOf(id);
  const [child] = named(await traceOf(childId), 'invoke_agent refund');
  expect([parentOf(child)?.name, parentOf(parentOf(child))?.name]).toEqual(['step work', 'invoke_agent starter']);
});

test('ends the span of a tool that never answers, and marks it and its step as failed', async () => {
  const spans = await traceOf((await api.run({ agent: 'hanger' })).id);
  const failed = spans.filter(({ status }) => status.code === ERROR);
  expect(failed.map(({ name, attributes }) => [name, attributes['error.type']])).toEqual([
    ['execute_tool hang', 'TIMEOUT'],
    ['step work', 'TIMEOUT'],
  ]);
});

test('a repeated submission leaves no span of a second run', async () => {
  const { traceId, headers } = newCaller();
  const submit = () => api.run({ agent: 'hanger' }, { ...headers, 'idempotency-key': 'once' });
  await submit();
  await submit();
  const spans = () => collector.spans.filter((span) => span.traceId === traceId);
  await until(() => named(spans(), 'POST /v1/runs').length === 2);
  expect(named(spans(), 'invoke_agent')).toHaveLength(1);
});

test('starts a trace of its own when the traceparent is not valid', async () => {
  const { id } = await api.run({ agent: 'hanger' }, { traceparent: `00-${'0'.repeat(32)}-nonsense` });
  expect(named(await traceOf(id), 'POST /v1/runs')[0]).not.toHaveProperty('parentSpanId');
});

test("keeps the caller's trace through a pause, a change of workers and a retry, and passes it to the shop", async () => {
  const [submitter, approver] = [newCaller(), newCaller()];
  const input = { orderId: newOrder(shop).orderId, amount: 100 };
  shop.requests.length = 0;
  const { id } = await api.run({ agent: 'refund', userId: 'ada', input }, submitter.headers);
  const approval = await api.pendingApproval(id);
  await worker.kill('SIGTERM');
  worker = await startAs('worker', 'second worker', { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' });
  const faults = [{ status: 503 }];
  shop.hooks.before = ({ route }) => (route === 'POST /refunds' ? faults.pop() : undefined);
  await api.post(`/v1/approvals/${approval.id}/decisions`, { decision: 'approve' }, approver.headers);
  const decision = await until(() => collector.spans.find(({ links }) => links[0]?.spanId === approver.spanId));
  const spans = await traceOf(id);

  const [run] = named(spans, 'invoke_agent refund');
  expect(parentOf(run)).toMatchObject({ traceId: submitter.traceId, parentSpanId: submitter.spanId });
  expect(decision).toMatchObject({ name: 'POST /v1/approvals/:id/decisions', parentSpanId: run?.spanId });
  const steps = named(spans, 'step ');
  expect(new Set(steps.map(parentOf))).toEqual(new Set([run]));
  expect(new Set(steps.map(({ service }) => service))).toEqual(new Set(['first worker', 'second worker']));
  expect(steps.flatMap(({ attributes }) => attributes['holdpoint.step.waiting_for'] ?? [])).toEqual([
    'approval',
    'retry',
  ]);

  const attempts = named(spans, 'execute_tool issue_refund');
  expect(attempts.map(({ status }) => status.code === ERROR)).toEqual([true, false]);
  const sentBy = (span: ReceivedSpan) => `00-${span.traceId}-${span.spanId}-01`;
  const callers = [...named(spans, 'execute_tool '), ...named(spans, 'check ')];
  expect(new Set(shop.requests.map(({ headers }) => headers.traceparent))).toEqual(new Set(callers.map(sentBy)));
}, 120_000);

test('exports messages, arguments and results once asked to', async () => {
  const { spans } = await greeting();
  const read = (span: ReceivedSpan | undefined, name: string) => JSON.parse(String(span?.attributes[`gen_ai.${name}`]));
  const [chat, tool] = [named(spans, 'chat ').at(-1), named(spans, 'execute_tool ')[0]];
  expect(read(chat, 'input.messages').slice(1)).toEqual([
    { role: 'user', parts: [{ type: 'text', content: 'Secret question' }] },
    { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'greet', arguments: '{"who":"Secret Sam"}' }] },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: 'Hello, Secret Sam' }] },
  ]);
  expect(read(chat, 'output.messages')).toEqual([
    { role: 'assistant', parts: [{ type: 'text', content: 'Secret answer' }], finish_reason: 'stop' },
  ]);
  expect(read(tool, 'tool.call.arguments')).toEqual({ who: 'Secret Sam' });
  expect(read(tool, 'tool.call.result')).toBe('Hello, Secret Sam');
});

test('exports nothing for polling, probes, scrapes or sweeps', async () => {
  for (const path of ['/v1/runs', '/v1/overview', '/readyz', '/metrics']) await api.get(path);
  // Spans leave in order, so any of those would have come before these.
  await greeting();
  const ofRuns = new Set(named(collector.spans, 'invoke_agent').map(({ traceId }) => traceId));
  const isNoise = ({ name, traceId }: ReceivedSpan) => !ofRuns.has(traceId) || name.startsWith('GET');
  expect(collector.spans.filter(isNoise)).toEqual([]);
});

test('finishes runs and exits in good order while the collector hangs or is gone', async () => {
  model.play(() => 'Hello');
  const greet = async () => (await api.run({ agent: 'greeter', message: 'Hi' })).status;
  collector.state.hangs = true;
  expect(await greet()).toBe('succeeded');
  await until(() => collector.state.unanswered >= 2);
  expect(await greet()).toBe('succeeded');
  await collector.stop();
  expect(await greet()).toBe('succeeded');
  const exits = await Promise.all([api.kill('SIGTERM'), worker.kill('SIGTERM')]);
  expect(exits.map(({ code }) => code)).toEqual([0, 0]);
});
