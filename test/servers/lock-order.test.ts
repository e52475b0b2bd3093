import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { oneNodeAgent } from '../support/one-node-agent.ts';
import { useStack } from '../support/stack.ts';
import { databaseErrorsDuring } from '../support/statements.ts';
import { until } from '../support/until.ts';

const DEADLOCK = '40P01';
const DIVISION_BY_ZERO = '22012';

const guarded = defineTool({ name: 'guarded', description: '', input: z.object({}), concurrency: 2, run: () => 1 });
const stack = useStack({
  config: {
    agents: [
      oneNodeAgent(
        'mixed',
        async (ctx, given) => {
          await ctx.call(guarded, {});
          if (given === 'fail') throw new Error('As asked.');
          if (given === 'ask') await ctx.interrupt('Go on?');
        },
        [guarded],
      ),
    ],
  },
});

function seeded(seed: number): (below: number) => number {
  return (below) => Math.floor(((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647) * below);
}

async function race(seed: number): Promise<number[]> {
  const roll = seeded(seed * 7919);
  const { id, threadId } = await stack.run({ agent: 'mixed', input: { given: roll(2) ? 'fail' : 'ask' } });
  const submission = { agent: 'mixed', threadId, input: { given: 'ask' } };
  const queued = roll(2) ? await stack.submit(submission) : { id };
  const stepId = (await stack.steps(id)).at(-1)?.id;
  const moves = [
    () => stack.send('POST', `/v1/runs/${id}/cancel`),
    () => stack.send('POST', `/v1/runs/${queued.id}/cancel`),
    () => stack.send('POST', `/v1/runs/${id}/retry`),
    () => stack.send('POST', `/v1/runs/${id}/fork`, { stepId }),
    () => stack.send('POST', '/v1/runs', submission),
    () => stack.send('DELETE', `/v1/threads/${threadId}`),
  ];
  const answers = moves.map(async (move) => {
    // Round trips, not a timer, stagger the moves by as much on any machine.
    for (let trips = roll(12); trips > 0; trips--) await stack.runtime.db.$executeRaw`SELECT 1`;
    return (await move()).status;
  });
  return Promise.all(answers);
}

test('cancel, retry, fork, submit and erase in a race never deadlock', async () => {
  const statuses: number[] = [];
  const errors = await databaseErrorsDuring(async () => {
    for (let seed = 1; seed <= 150; seed += 3)
      statuses.push(...(await Promise.all([race(seed), race(seed + 1), race(seed + 2)])).flat());
    // One known error shows that they are seen.
    await stack.runtime.db.$executeRaw`SELECT 1 / 0`.catch(() => {});
  });
  expect(errors.map(({ code }) => code)).toContain(DIVISION_BY_ZERO);
  expect(errors.filter(({ code }) => code === DEADLOCK).map(({ where }) => where)).toEqual([]);
  expect(statuses.filter((status) => status >= 500)).toEqual([]);
}, 180_000);

test('erases a chain of thousands of runs that is still growing', async () => {
  const { db } = stack.runtime;
  const { threadId } = await stack.run({ agent: 'mixed' });
  // Each link is stored as `startRun` stores it: under a lock on its parent, which an erasure can take first.
  const grow = (parent: string, links: number) => db.$queryRaw<{ id: string }[]>`
    WITH parent AS (SELECT * FROM runs WHERE thread_id = ${parent}::uuid FOR KEY SHARE),
    made AS (SELECT gen_random_uuid() AS id, n FROM parent, generate_series(1, ${links}::int) AS n),
    linked AS (SELECT id, lag(id, 1, ${parent}::uuid) OVER (ORDER BY n) AS before FROM made),
    thread AS (INSERT INTO threads (id, tenant, agent, version, turns) SELECT made.id, tenant, agent, 1, 1 FROM made, parent),
    run AS (
      INSERT INTO runs (id, thread_id, turn, tenant, agent, version, requested_by, parent_run_id, parent_thread_id, input,
                        metadata, traceparent, status, finished_at)
      SELECT l.id, l.id, 1, tenant, agent, 1, requested_by, before, before, '{}', '{}', traceparent, status, now()
      FROM linked l, parent)
    SELECT id FROM made ORDER BY n DESC LIMIT 1`;
  // The planner believes the tables small, as it does just after a runaway.
  await db.$executeRaw`ANALYZE threads, runs`;
  let [last] = await grow(threadId, 4000);
  let links = 4000;
  const growing = (async () => {
    for (; last; links++) {
      [last] = await grow(last.id, 1);
      // About as many statements as a real run takes.
      for (let trips = 0; trips < 10; trips++) await db.$executeRaw`SELECT 1`;
    }
  })();
  await until(() => links > 4002);
  const { status, body } = await stack.send<{ runIds: string[] }>('DELETE', `/v1/threads/${threadId}`);
  expect(status).toBe(200);
  await growing;
  expect(body.runIds).toHaveLength(links);
}, 120_000);
