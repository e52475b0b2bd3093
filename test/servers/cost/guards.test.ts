import { expect, jest, test } from '@jest/globals';
import { defineAgent, defineTool, END, Send, START, StateGraph, z } from 'holdpoint';
import { newGate, oneNodeAgent } from '../../support/one-node-agent.ts';
import { useStack } from '../../support/stack.ts';
import { statementsDuring } from '../../support/statements.ts';
import { until } from '../../support/until.ts';

// These count statements, so a busy machine must not fail them.
jest.setTimeout(150_000);

const input = z.object({ n: z.number() });
type Args = z.infer<typeof input>;
const POLICIES = {
  semaphore: { concurrency: 5 },
  lock: { lock: () => 'one' },
  keyed: { concurrency: { limit: 2, key: ({ n }: Args) => String(n % 3) } },
  rate: { rateLimit: { calls: 50, perMs: 200 } },
  effect: { concurrency: 5, lock: ({ n }: Args) => String(n % 7), effect: 'idempotent' },
  cached: { concurrency: 5, cache: { ttlMs: 60_000 } },
} as const;

const upTo = (count: unknown) => Array.from({ length: Number(count) }, (_, n) => n);
const tools = Object.entries(POLICIES).map(([name, policy]) =>
  defineTool({ name, description: '', input, ...policy, run: ({ n }: Args) => n }),
);
const callers = tools.map((tool) =>
  oneNodeAgent(
    tool.name,
    (ctx, count) => Promise.all(upTo(count).map((n) => ctx.call(tool, { n }, tool.effect && { key: String(n) }))),
    [tool],
  ),
);
const branching = new StateGraph({ given: z.number().default(0) })
  .addNode('branch', async ({ given }, ctx) => {
    await ctx.call(tools[0]!, { n: given });
  })
  .addConditionalEdges(START, ({ given }) => upTo(given).map((n) => new Send('branch', { given: n })), ['branch'])
  .addEdge('branch', END)
  .compile();

const gate = newGate();
const done: number[] = [];
const account = defineTool({
  name: 'account',
  description: '',
  input,
  concurrency: 2,
  lock: ({ n }) => `account ${n}`,
  run: ({ n }) => (gate.arrivals === 0 ? gate.pass() : void done.push(n)),
});

const stack = useStack({
  config: {
    agents: [
      ...callers,
      defineAgent({ name: 'branches', graph: branching, tools: [tools[0]!] }),
      oneNodeAgent('accounts', (ctx, count) => Promise.all(upTo(count).map((n) => ctx.call(account, { n }))), [
        account,
      ]),
    ],
  },
});

async function statementsPerCall(agent: string, runs: number, calls: number): Promise<number> {
  const sent = await statementsDuring(async () => {
    const started = await Promise.all(upTo(runs).map(() => stack.submit({ agent, input: { given: calls } })));
    for (const { id } of started) {
      expect(await stack.get(`/v1/runs/${id}?wait=120`)).toMatchObject({
        status: 'succeeded',
        output: agent === 'branches' ? {} : { result: upTo(calls) },
      });
    }
  });
  expect(sent.length).toBeGreaterThan(runs * calls);
  return sent.length / (runs * calls);
}

test.each(Object.keys(POLICIES))('500 parallel calls take a few statements each: %s', async (agent) => {
  expect(await statementsPerCall(agent, 1, 500)).toBeLessThan(40);
});

test.each(['semaphore', 'effect', 'cached'])('so do those of two runs that compete: %s', async (agent) => {
  expect(await statementsPerCall(agent, 2, 100)).toBeLessThan(80);
});

test('so do those of 500 branches', async () => {
  expect(await statementsPerCall('branches', 1, 500)).toBeLessThan(80);
});

test('a call that waits for a lock does not hold back siblings that need other locks', async () => {
  await stack.submit({ agent: 'accounts', input: { given: 1 } });
  await until(() => gate.arrivals);
  const { id } = await stack.submit({ agent: 'accounts', input: { given: 10 } });
  await until(() => done.length === 9);
  gate.open();
  expect([(await stack.ended(id)).status, done.at(-1)]).toEqual(['succeeded', 0]);
});
