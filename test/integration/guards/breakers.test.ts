import { afterAll, expect, test } from '@jest/globals';
import { defineTool, toolLoop, defineAgent, ToolError, z, type Tool } from 'holdpoint';
import type { BreakerView, HandoffView } from '../../../api/types.ts';
import { startModelServer } from '../../support/model-server.ts';
import { codeOf, latch, lineAgent, times } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const HOUR = 3_600_000;
const base = { description: '', input: z.object({}) };
const once = { attempts: 1 };

const hung = { calls: 0, inside: 0, most: 0 };
const hangs = defineTool({
  ...base,
  name: 'hangs',
  timeoutMs: 150,
  concurrency: 5,
  breaker: { failures: 5, cooldownMs: HOUR },
  run(_args, { signal }) {
    hung.calls++;
    hung.most = Math.max(hung.most, ++hung.inside);
    signal.addEventListener('abort', () => hung.inside--);
    return new Promise(() => {});
  },
});

const refuses = defineTool({
  ...base,
  name: 'refuses',
  breaker: { failures: 1, cooldownMs: HOUR },
  run: () => Promise.reject(new ToolError('ORDER_NOT_FOUND', 'No such order.')),
});

const flaky = { calls: 0, isUp: false, probe: latch() };
const recovers = defineTool({
  ...base,
  name: 'recovers',
  retry: once,
  breaker: { failures: 1, cooldownMs: 200 },
  async run() {
    flaky.calls++;
    if (!flaky.isUp) throw new Error('down');
    await flaky.probe.passed;
    return 'up';
  },
});

const paid: string[] = [];
const pay = defineTool({
  ...base,
  name: 'pay',
  effect: 'idempotent',
  approval: true,
  concurrency: 1,
  breaker: { failures: 1, cooldownMs: 300 },
  run: (_args, ctx) => paid.push(ctx.idempotencyKey),
});

const logging = (tool: Tool) =>
  lineAgent(
    tool.name,
    { call: async (_state, ctx) => ({ log: [await ctx.call(tool, {}).catch(codeOf)] }) },
    { tools: [tool] },
  );

const [main, spare] = await Promise.all([
  startModelServer(() => ({ status: 503 })),
  startModelServer(() => 'From the spare.'),
]);
afterAll(() => Promise.all([main.close(), spare.close()]));

const stack = useStack({
  config: {
    models: {
      default: {
        model: 'main',
        baseUrl: main.url,
        backup: 'spare',
        retry: once,
        breaker: { failures: 2, cooldownMs: HOUR },
      },
      spare: { model: 'spare', baseUrl: spare.url },
    },
    agents: [
      lineAgent(
        'hangs',
        {
          call: async (_state, ctx) => {
            await ctx.call(hangs, {});
          },
        },
        { tools: [hangs], fallback: 'Try later.' },
      ),
      ...[refuses, recovers, pay].map(logging),
      defineAgent({ name: 'chat', graph: toolLoop({}) }),
      lineAgent(
        'broken',
        { fail: () => Promise.reject(new Error('bug')) },
        { breaker: { failures: 2, windowMs: HOUR, cooldownMs: HOUR }, fallback: 'A person will help.' },
      ),
    ],
  },
});

const breaker = async (name: string) =>
  (await stack.list<BreakerView>('/v1/breakers')).find((each) => each.name === name);

test('shields a tool that always times out from 200 runs at once, and gives each a fallback reply', async () => {
  const runs = await times(200, () => stack.submit({ agent: 'hangs' }));
  for (const { id } of runs)
    expect(await stack.ended(id, 150_000)).toMatchObject({ status: 'failed', reply: 'Try later.' });
  expect(hung.most).toBeLessThanOrEqual(5);
  expect(hung.calls).toBeGreaterThanOrEqual(5);
  expect(hung.calls).toBeLessThanOrEqual(20);
  expect(await breaker('tool:hangs')).toMatchObject({ state: 'open', isForced: false });
}, 180_000);

test('is not tripped by business errors', async () => {
  for (const _ of [1, 2]) expect((await stack.run({ agent: 'refuses' })).output.log).toEqual(['ORDER_NOT_FOUND']);
  expect((await breaker('tool:refuses'))?.state).toBe('closed');
});

test('lets one probe through after the cooldown, and closes when it succeeds', async () => {
  expect((await stack.run({ agent: 'recovers' })).output.log).toEqual(['TOOL_FAILED']);
  flaky.isUp = true;
  await until(async () => (await breaker('tool:recovers'))?.state === 'half-open');
  const probe = await stack.submit({ agent: 'recovers' });
  await until(() => flaky.calls === 2);
  expect((await stack.run({ agent: 'recovers' })).output.log).toEqual(['BREAKER_OPEN']);

  flaky.probe.open();
  expect((await stack.ended(probe.id)).output.log).toEqual(['up']);
  expect((await stack.run({ agent: 'recovers' })).output.log).toEqual(['up']);
});

test('makes an approved effect wait while an admin holds its breaker open', async () => {
  const run = await stack.run({ agent: 'pay' });
  expect(await stack.post('/v1/breakers/tool:pay/open')).toMatchObject({ state: 'open', isForced: true });
  await stack.decide((await stack.pendingApproval(run.id)).id, 'approve');
  await until(async () => (await stack.read(run.id)).waitingFor[0]?.kind === 'retry');
  expect(paid).toEqual([]);

  await stack.post('/v1/breakers/tool:pay/reset');
  expect((await stack.ended(run.id)).output.log).toEqual([1]);
  const changes = (await stack.list<{ actor: string; action: string }>('/v1/audit')).filter(
    ({ actor, action }) => actor === 'person:admin' && action.startsWith('breaker'),
  );
  expect(changes.map(({ action }) => action)).toEqual(['breaker.opened', 'breaker.closed']);
}, 120_000);

test('stops asking a model that is down, and answers from its backup', async () => {
  for (const _ of [1, 2, 3, 4])
    expect((await stack.run({ agent: 'chat', message: 'Hello' })).reply).toBe('From the spare.');
  expect(main.requests).toHaveLength(2);
});

test('sends the new runs of a failing agent to a person, until it is reset', async () => {
  for (const _ of [1, 2]) expect((await stack.run({ agent: 'broken' })).status).toBe('failed');
  const diverted = await stack.run({ agent: 'broken', message: 'Help' });
  expect(diverted).toMatchObject({ status: 'succeeded', reply: 'A person will help.' });
  expect(await stack.steps(diverted.id)).toEqual([]);
  expect(await stack.get<HandoffView>(`/v1/handoffs/${diverted.handoffId}`)).toMatchObject({
    status: 'open',
    reason: 'BREAKER_OPEN',
  });

  await stack.post('/v1/breakers/agent:broken/reset');
  expect((await stack.run({ agent: 'broken' })).error?.code).toBe('NODE_FAILED');
});
