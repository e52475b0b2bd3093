import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll } from '@jest/globals';
import { defineTool, remember, z } from 'holdpoint';
import { JWT_SECRET, personWith } from './people.ts';
import { lineAgent } from './small-agents.ts';
import { useStack } from './stack.ts';
import { until } from './until.ts';

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'idempotent',
  approval: { expiresMs: 3_600_000 },
  money: () => ({ amount: 500, currency: 'USD' }),
  allowance: { each: { USD: 1 }, total: { USD: 1 }, perMs: 1000 },
  breaker: { failures: 5, cooldownMs: 100 },
  run: () => 'paid',
});

const look = defineTool({ name: 'look', description: '', input: z.object({}), run: () => 'seen' });

const agents = [
  lineAgent(
    'noting',
    { work: (_state, ctx) => ctx.call(remember, { text: 'A note.' }).then(() => ({ n: 1 })) },
    { tools: [remember] },
  ),
  lineAgent('quick', { work: () => ({ n: 1 }) }, { endUsers: true }),
  lineAgent(
    'desk',
    {
      async work(_state, ctx) {
        await ctx.handOff({ reason: 'test', summary: 'test' });
        await Promise.all([ctx.call(pay, {}), ctx.interrupt('?', { to: 'user' })]);
      },
    },
    { tools: [pay] },
  ),
];

export interface Operation {
  method: string;
  path: string;
  operationId: string;
  parameters: { name: string; in: string }[];
  requestBody?: { content: Record<string, { schema: { properties: object } }> };
}

export type Furniture = Awaited<ReturnType<ReturnType<typeof useFurnishedStack>['furnish']>>;

/** A stack that can be given one of everything that a route can name, all of user `owner` in tenant `default`. */
export function useFurnishedStack() {
  const receiver = createServer((_request, response) => response.end());
  afterAll(() => receiver.close().closeAllConnections());
  const stack = useStack(async () => {
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    return {
      config: { agents, tools: [look] },
      env: { HOLDPOINT_JWT_SECRET: JWT_SECRET, HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS: 'true' },
    };
  });

  async function furnish() {
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
    const webhook = await stack.post('/v1/webhooks', { url, events: ['approval.requested'] });
    const run = await stack.run({ agent: 'desk', userId: 'owner' });
    const ended = await stack.run({ agent: 'quick', userId: 'owner' });
    await stack.run({ agent: 'noting', userId: 'owner' });
    const [step] = await stack.steps(run.id);
    const delivery = await until(
      async () => (await stack.list<{ id: string }>(`/v1/webhooks/${webhook.id}/deliveries`))[0],
    );
    return {
      url,
      run: run.id,
      ended: ended.id,
      thread: ended.threadId,
      step: step!.id,
      call: step!.calls.find(({ name }) => name === 'pay')!.id,
      interrupt: run.interrupts[0]!.id,
      approval: (await stack.pendingApproval(run.id)).id,
      handoff: run.handoffId!,
      key: (await personWith(stack, 'viewer', 'spare')).keyId,
      schedule: (await stack.post('/v1/schedules', { cron: '0 0 29 2 *', run: { agent: 'quick' } })).id,
      memory: (await stack.list<{ id: string }>('/v1/memories'))[0]!.id,
      webhook: webhook.id,
      delivery: delivery.id,
    };
  }

  async function operations(): Promise<Operation[]> {
    const { paths } = await stack.get<{ paths: Record<string, Record<string, Operation>> }>('/openapi.json');
    return Object.entries(paths).flatMap(([path, byMethod]) =>
      Object.entries(byMethod).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
    );
  }

  return { stack, furnish, operations };
}
