import { expect, test } from '@jest/globals';
import { defineTool, ToolError, z, type Tool } from 'holdpoint';
import type { PlacedCall } from '../../../api/types.ts';
import { codeOf, latch, lineAgent } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

const base = { description: '', input: z.object({}) };
const sent: Record<string, string[]> = {};
const record = ({ runId, idempotencyKey }: { runId: string; idempotencyKey: string }) =>
  (sent[runId] ??= []).push(idempotencyKey);

const shop = { isUp: false };
const patient = defineTool({
  ...base,
  name: 'patient',
  effect: 'idempotent',
  retry: { backoffMs: 20, maxBackoffMs: 40 },
  run: (_args, ctx) => (record(ctx), shop.isUp ? 'paid' : Promise.reject(new Error('down'))),
});
const givenUp = defineTool({
  ...base,
  name: 'given-up',
  effect: 'idempotent',
  retry: { backoffMs: 20, forMs: 100 },
  run: (_args, ctx) => (record(ctx), Promise.reject(new Error('down'))),
});
const email = defineTool({
  ...base,
  name: 'email',
  effect: 'at-most-once',
  timeoutMs: 50,
  lock: () => 'mailbox',
  output: z.object({ messageId: z.string() }),
  run: (_args, ctx) => (record(ctx), new Promise<never>(() => {})),
});
const throttled = defineTool({
  ...base,
  name: 'throttled',
  run: () => Promise.reject(new ToolError('RATE_LIMITED', 'Slow down.', { transient: true, retryAfterMs: 3_600_000 })),
});
const gated = defineTool({
  ...base,
  name: 'gated',
  effect: 'idempotent',
  approval: true,
  run: (_args, ctx) => record(ctx),
});
const slowRead = defineTool({ ...base, name: 'slow-read', run: () => latch().passed });

const logging = (tool: Tool, limits = {}) =>
  lineAgent(
    tool.name,
    { call: async (_state, ctx) => ({ log: [await ctx.call(tool, {}).catch(codeOf)] }) },
    { tools: [tool], limits },
  );

const stack = useStack({
  config: {
    agents: [
      logging(patient, { workMs: 10_000 }),
      ...[givenUp, email, throttled].map((tool) => logging(tool)),
      lineAgent(
        'overtime',
        {
          async work(_state, ctx) {
            await ctx.call(gated, {});
            await ctx.call(slowRead, {});
          },
        },
        { tools: [gated, slowRead], limits: { workMs: 2000 }, fallback: 'Out of time.' },
      ),
    ],
  },
});

const resolve = (id: string | undefined, body: object) => stack.send('POST', `/v1/effects/${id}/resolution`, body);

test('retries an idempotent effect with one key until the outage ends, past any catch', async () => {
  const { id } = await stack.submit({ agent: 'patient' });
  await until(() => (sent[id]?.length ?? 0) >= 5);
  shop.isUp = true;
  expect((await stack.ended(id)).output.log).toEqual(['paid']);
  expect(new Set(sent[id]).size).toBe(1);
});

test('asks a person once the time for retries is over, and fails the call if it did not happen', async () => {
  const run = await stack.run({ agent: 'given-up' });
  expect(run).toMatchObject({ status: 'waiting', waitingFor: [{ kind: 'effect', id: sent[run.id]?.[0] }] });
  expect((await resolve(run.waitingFor[0]?.id, { happened: false })).status).toBe(200);
  expect((await stack.rest(run.id)).output.log).toEqual(['EFFECT_NOT_DONE']);
});

test('never resends an at-most-once effect, and keeps its lock until a person says what happened', async () => {
  const run = await stack.run({ agent: 'email' });
  const effectId = run.waitingFor[0]?.id;
  expect((await stack.list<PlacedCall>('/v1/effects?status=unknown')).map(({ id }) => id)).toEqual([effectId]);
  const next = await stack.submit({ agent: 'email' });
  await until(async () => (await stack.read(next.id)).waitingFor[0]?.kind === 'slot');

  expect((await resolve(effectId, { happened: true })).body).toMatchObject({
    status: 400,
    detail: expect.stringContaining('result'),
  });
  expect((await resolve(effectId, { happened: true, result: { messageId: 'm1' } })).status).toBe(200);
  expect((await resolve(effectId, { happened: false })).status).toBe(409);
  expect((await stack.rest(run.id)).output.log).toEqual([{ messageId: 'm1' }]);
  expect(sent[run.id]).toHaveLength(1);
  expect((await stack.audit(run.id)).find(({ action }) => action === 'effect.resolved')?.actor).toBe('person:admin');

  // A cancel does not get past an unknown outcome either.
  await until(async () => (await stack.read(next.id)).status === 'waiting');
  const cancelled = await stack.post(`/v1/runs/${next.id}/cancel?wait=30`);
  expect(cancelled).toMatchObject({ status: 'waiting', ending: 'cancelled', waitingFor: [{ kind: 'effect' }] });
  await resolve(sent[next.id]?.[0], { happened: true, result: { messageId: 'm2' } });
  expect(await stack.ended(next.id)).toMatchObject({ status: 'cancelled', effects: [{ status: 'succeeded' }] });
});

test('waits as long as Retry-After asks', async () => {
  const { id, createdAt } = await stack.submit({ agent: 'throttled' });
  const wait = await until(async () => (await stack.read(id)).waitingFor[0]);
  expect(wait.kind).toBe('retry');
  expect(Date.parse(wait.until!) - Date.parse(createdAt)).toBeGreaterThan(3_590_000);
});

test('shows the effect that happened in a run whose budget ran out', async () => {
  const { id } = await stack.run({ agent: 'overtime' });
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  expect(await stack.ended(id)).toMatchObject({
    status: 'failed',
    error: { code: 'TIME_LIMIT' },
    reply: 'Out of time.',
    effects: [{ tool: 'gated', status: 'succeeded' }],
  });
});
