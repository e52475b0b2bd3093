import { afterEach, expect, test } from '@jest/globals';
import type { Agent } from 'holdpoint';
import { Client } from 'pg';
import { latch, lineAgent, times } from '../support/small-agents.ts';
import { startStack, type Stack } from '../support/stack.ts';
import { statementsDuring } from '../support/statements.ts';
import { newStorage, type Storage } from '../support/storage.ts';
import { until } from '../support/until.ts';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const clean of cleanups.splice(0).toReversed()) await clean();
});

async function worker(storage: Storage, seats: number, agents: Agent[]) {
  const stack = await startStack({ config: { agents }, storage, env: { HOLDPOINT_CONCURRENCY: String(seats) } });
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= stack.stop());
  cleanups.push(stop);
  return { ...stack, stop };
}

function gate() {
  const made = latch();
  cleanups.push(made.open);
  return made;
}

const queueOf = ({ runtime }: Stack, agent: string) => runtime.queues.of({ agent, version: 1 });
const activeJobs = async (stack: Stack, agent: string) =>
  (await queueOf(stack, agent).getActive()).map(({ name }) => name);

/** A run whose first node has returned, and whose commit waits for a lock until `release`. */
async function runWithHeldCommit() {
  const [ran, first] = [[] as string[], gate()];
  const agent = lineAgent('pair', {
    first: () => (ran.push('first'), first.passed),
    second: () => void ran.push('second'),
  });
  const storage = await newStorage();
  const stack = await worker(storage, 1, [agent]);
  const sql = new Client(storage.env.DATABASE_URL);
  await sql.connect();
  const { id } = await stack.submit({ agent: 'pair' });
  await until(() => ran.length === 1);
  await sql.query('BEGIN; LOCK TABLE checkpoints IN SHARE MODE');
  cleanups.push(() => sql.end());
  return { ran, agent, storage, stack, id, finishFirst: first.open, release: () => sql.query('COMMIT') };
}

test('the next job is taken while the commit is in flight, and its node waits for that commit', async () => {
  const { ran, stack, id, finishFirst, release } = await runWithHeldCommit();
  finishFirst();
  await until(async () => (await activeJobs(stack, 'pair')).includes('pair.second'));
  expect(ran).toEqual(['first']);

  await release();
  expect((await stack.ended(id)).status).toBe('succeeded');
  expect(ran).toEqual(['first', 'second']);
});

test('another worker that gets such a job waits for its row, so the step needs no second job', async () => {
  const { ran, agent, storage, stack, id, finishFirst, release } = await runWithHeldCommit();
  const other = await worker(storage, 1, [agent]);
  // A worker that is stopping takes no further job.
  const stopped = stack.stop();
  await until(() =>
    fetch(`${stack.url}/readyz`).then(
      ({ ok }) => !ok,
      () => true,
    ),
  );
  await statementsDuring(async (sent) => {
    finishFirst();
    await until(() => sent.filter((text) => text.includes('AND dispatch <= 1')).length > 1, 'the job to look twice');
  });
  expect(ran).toEqual(['first']);

  await release();
  await Promise.all([stopped, other.ended(id)]);
  expect(ran).toEqual(['first', 'second']);
  const [, second] = await other.steps(id);
  expect(second!.job.id).toBe(`${second!.id}-1`);
});

test('a job whose step is never committed runs nothing, and gives its seat back', async () => {
  const { ran, stack, id, finishFirst, release } = await runWithHeldCommit();
  finishFirst();
  await until(async () => (await activeJobs(stack, 'pair')).includes('pair.second'));
  await stack.post(`/v1/runs/${id}/cancel`);
  await release();
  await until(async () => (await activeJobs(stack, 'pair')).length === 0);
  expect([(await stack.ended(id)).status, ran]).toEqual(['cancelled', ['first']]);
  expect((await stack.run({ agent: 'pair' })).status).toBe('succeeded');
});

test("a full worker leaves other agents' jobs in their queues, where an idle worker finds them", async () => {
  const [held, names] = [gate(), ['a', 'b', 'c']];
  let started = 0;
  const agents = names.map((name) => lineAgent(name, { hold: () => (started++, held.passed) }));
  const storage = await newStorage();
  const full = await worker(storage, 1, agents);
  const runs = [await full.submit({ agent: 'a' })];
  await until(() => started === 1);

  runs.push(...(await times(6, (n) => full.submit({ agent: names[n % 3]! }))));
  await worker(storage, 6, agents);
  await until(() => started === 7, 'the idle worker to start all that waited');
  held.open();
  for (const { id } of runs) expect((await full.ended(id)).status).toBe('succeeded');
});
