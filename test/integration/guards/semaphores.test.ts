import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { latch, lineAgent, times } from '../../support/small-agents.ts';
import { useStack } from '../../support/stack.ts';
import { until } from '../../support/until.ts';

/** Counts those inside, and lets each out when the test says so. */
function room() {
  const entered: { n: number; key: string; leave: () => void }[] = [];
  const counts = { inside: 0, most: 0, isOpen: false };
  async function enter(who: { n: number; key: string }) {
    const door = latch();
    entered.push({ ...who, leave: door.open });
    counts.most = Math.max(counts.most, ++counts.inside);
    if (!counts.isOpen) await door.passed;
    counts.inside--;
  }
  function letAllOut() {
    counts.isOpen = true;
    for (const { leave } of entered) leave();
  }
  return { entered, counts, enter, letAllOut };
}

const rooms = { pair: room(), single: room(), keyed: room(), cancelled: room(), agent: room() };
const input = z.object({ n: z.number(), key: z.string() });
const callers = (['pair', 'single', 'keyed', 'cancelled'] as const).map((name) => {
  const concurrency = { pair: 2, single: 1, cancelled: 1, keyed: { limit: 1, key: ({ key }: { key: string }) => key } }[
    name
  ];
  const tool = defineTool({ name, description: '', input, concurrency, run: rooms[name].enter });
  return lineAgent(
    name,
    {
      call: async ({ n, key }, ctx) => {
        await ctx.call(tool, { n, key });
      },
    },
    { tools: [tool] },
  );
});

const limited = defineTool({
  name: 'limited',
  description: '',
  input: z.object({}),
  rateLimit: { calls: 3, perMs: 600 },
  run: (_args, ctx) => ctx.idempotencyKey,
});

const stack = useStack({
  env: { HOLDPOINT_CONCURRENCY: '4' },
  config: {
    agents: [
      ...callers,
      lineAgent('narrow', { work: rooms.agent.enter }, { concurrency: 1 }),
      lineAgent('free', { work: () => ({ n: 1 }) }),
      lineAgent(
        'limited',
        {
          call: async (_state, ctx) => {
            await ctx.call(limited, {});
          },
        },
        { tools: [limited] },
      ),
    ],
  },
});

const waitsForSlot = (id: string) =>
  until(async () => (await stack.read(id)).waitingFor.some(({ kind }) => kind === 'slot'));
const allSucceed = async (runs: { id: string }[]) => {
  for (const { id } of runs) expect((await stack.ended(id)).status).toBe('succeeded');
};

test('admits no more calls than the limit, and the waiting runs hold no worker', async () => {
  const runs = await times(12, (n) => stack.submit({ agent: 'pair', input: { n } }));
  await until(async () => (await stack.list('/v1/runs?agent=pair&waitingFor=slot')).length === 10);
  expect(await stack.list('/v1/runs?agent=pair&status=running')).toHaveLength(12);
  expect((await stack.run({ agent: 'free' })).status).toBe('succeeded');

  rooms.pair.letAllOut();
  await allSucceed(runs);
  expect([rooms.pair.counts.most, rooms.pair.entered.length]).toEqual([2, 12]);
});

test('gives a freed slot to the longest waiter', async () => {
  const runs = [await stack.submit({ agent: 'single', input: { n: 0 } })];
  await until(() => rooms.single.entered.length === 1);
  for (const n of [1, 2, 3, 4]) {
    runs.push(await stack.submit({ agent: 'single', input: { n } }));
    await waitsForSlot(runs[n]!.id);
  }
  rooms.single.letAllOut();
  await allSucceed(runs);
  expect(rooms.single.entered.map(({ n }) => n)).toEqual([0, 1, 2, 3, 4]);
  // Each waiter found the slot taken in its run's first job, and had one of its own when it was woken: nothing polled.
  const [waiter] = await stack.steps(runs[4]!.id);
  expect(waiter!.job.id).toBe(`${waiter!.id}-1`);
});

test('counts each key on its own', async () => {
  const runs = await times(4, (n) => stack.submit({ agent: 'keyed', input: { n, key: n % 2 ? 'a' : 'b' } }));
  await until(
    async () =>
      (await stack.list('/v1/runs?agent=keyed&waitingFor=slot')).length === 2 && rooms.keyed.entered.length === 2,
  );
  expect(rooms.keyed.entered.map(({ key }) => key).toSorted()).toEqual(['a', 'b']);
  rooms.keyed.letAllOut();
  await allSucceed(runs);
});

test('passes over a waiter that was cancelled, and frees the slot of a holder that was', async () => {
  const holder = await stack.submit({ agent: 'cancelled', input: { n: 0 } });
  await until(() => rooms.cancelled.entered.length === 1);
  const first = await stack.submit({ agent: 'cancelled', input: { n: 1 } });
  await waitsForSlot(first.id);
  const second = await stack.submit({ agent: 'cancelled', input: { n: 2 } });
  await waitsForSlot(second.id);

  await stack.post(`/v1/runs/${first.id}/cancel`);
  await stack.post(`/v1/runs/${holder.id}/cancel`);
  await until(() => rooms.cancelled.entered.length === 2);
  rooms.cancelled.letAllOut();
  await allSucceed([second]);
  expect(rooms.cancelled.entered.map(({ n }) => n)).toEqual([0, 2]);
});

test('limits the steps of an agent', async () => {
  const runs = await times(5, (n) => stack.submit({ agent: 'narrow', input: { n } }));
  await until(async () => (await stack.list('/v1/runs?agent=narrow&waitingFor=slot')).length === 4);
  rooms.agent.letAllOut();
  await allSucceed(runs);
  expect([rooms.agent.counts.most, rooms.agent.entered.length]).toEqual([1, 5]);
});

test('spreads calls out to keep a rate limit, and sends each once', async () => {
  const runs = await times(9, () => stack.submit({ agent: 'limited' }));
  await allSucceed(runs);
  const steps = await Promise.all(runs.map(async ({ id }) => (await stack.steps(id))[0]!));
  expect(steps.map(({ calls }) => calls[0]?.attempts)).toEqual(Array(9).fill(1));
  // The ninth call needs a third window.
  const first = Math.min(...runs.map(({ createdAt }) => Date.parse(createdAt)));
  expect(Math.max(...steps.map(({ finishedAt }) => Date.parse(finishedAt!))) - first).toBeGreaterThanOrEqual(1200);
});
