import { afterEach, expect, test } from '@jest/globals';
import { Client } from 'pg';
import { lineAgent } from '../support/small-agents.ts';
import { startStack } from '../support/stack.ts';
import { statementsDuring } from '../support/statements.ts';
import { newStorage } from '../support/storage.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';
import { until } from '../support/until.ts';

/** Far longer than a test may take, so that none passes by way of the sweeper. */
const HOLDPOINT_LEASE_MS = '600000';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const clean of cleanups.splice(0).toReversed()) await clean();
});

async function site(inFirst = async () => {}) {
  const ran: string[] = [];
  const agents = [
    lineAgent('pair', { first: () => (ran.push('first'), inFirst()), second: () => void ran.push('second') }),
  ];
  const storage = await newStorage();
  const proxy = await startTcpProxy(storage.env.DATABASE_URL ?? '');
  cleanups.push(() => proxy.close());
  async function worker() {
    const stack = await startStack({
      config: { agents },
      storage,
      env: { DATABASE_URL: proxy.url, HOLDPOINT_LEASE_MS },
    });
    let stopping: Promise<void> | undefined;
    const stop = () => (stopping ??= stack.stop());
    cleanups.push(stop);
    return { ...stack, stop };
  }
  const stack = await worker();

  /** A run whose input has been taken in, and whose commit of that waits for a lock until `release`. */
  async function submitHeld() {
    const sql = new Client(storage.env.DATABASE_URL);
    await sql.connect();
    cleanups.push(() => sql.end());
    await sql.query('BEGIN; LOCK TABLE checkpoints IN SHARE MODE');
    let id = '';
    await statementsDuring(async (sent) => {
      ({ id } = await stack.submit({ agent: 'pair' }));
      await until(() => sent.some((text) => text.includes('INSERT INTO checkpoints')), 'the commit');
    });
    return { id, sql, release: () => sql.query('COMMIT') };
  }
  return { ran, proxy, stack, worker, submitHeld };
}

test('a run has one job for each node, and each step names its own', async () => {
  const { stack } = await site();
  const { id } = await stack.run({ agent: 'pair' });
  const queue = stack.runtime.queues.of({ agent: 'pair', version: 1 });
  await until(async () => (await queue.getActiveCount()) === 0);

  const jobs = await Promise.all((await stack.steps(id)).map(({ job }) => queue.getJob(job.id)));
  expect(jobs.map((job) => job?.name)).toEqual(['pair.first', 'pair.second']);
  expect(await queue.getCompletedCount()).toBe(2);
});

test('the first node waits for the commit of its input, and does not start if its agent is paused meanwhile', async () => {
  const { ran, stack, submitHeld } = await site();
  const { id, release } = await submitHeld();
  await stack.post('/v1/agents/pair/pause');
  await release();
  expect(await stack.rest(id)).toMatchObject({ status: 'waiting', waitingFor: [{ kind: 'paused' }] });
  expect(ran).toEqual([]);

  await stack.post('/v1/agents/pair/resume');
  expect([(await stack.ended(id)).status, ran]).toEqual(['succeeded', ['first', 'second']]);
});

test('the first node has a whole lease, however long that commit has waited', async () => {
  let letFinish!: () => void;
  const { ran, submitHeld } = await site(() => new Promise((resolve) => (letFinish = resolve)));
  const { id, sql, release } = await submitHeld();
  await until(async () => (await sql.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount, 'the wait');
  const [{ at }] = (await sql.query('SELECT clock_timestamp()::text AS at')).rows;
  await release();
  await until(() => ran.length);
  const { rows } = await sql.query(
    `SELECT due_at - $3 * interval '1 millisecond' >= date_trunc('milliseconds', $2::timestamptz) AS "isWhole"
     FROM steps WHERE run_id = $1 AND round = 1`,
    [id, at, HOLDPOINT_LEASE_MS],
  );
  letFinish();
  expect(rows).toEqual([{ isWhole: true }]);
});

test('a worker that is stopping leaves the first node to another at once', async () => {
  const { ran, stack, worker, submitHeld } = await site();
  const { id, release } = await submitHeld();
  const stopped = stack.stop();
  await until(() =>
    fetch(`${stack.url}/readyz`).then(
      ({ ok }) => !ok,
      () => true,
    ),
  );
  await release();
  await stopped;
  expect([(await (await worker()).ended(id)).status, ran]).toEqual(['succeeded', ['first', 'second']]);
});

test('the first node runs once, with no wait for a lease and no crash counted, when the answer to that commit is lost', async () => {
  const { ran, proxy, stack, submitHeld } = await site();
  const { id, release } = await submitHeld();
  let lost = 0;
  proxy.judge = (piece, from) =>
    from === 'server' && piece.includes('heldBacklog') && lost++ === 0 ? 'cut' : undefined;
  await release();

  expect([(await stack.ended(id)).status, ran]).toEqual(['succeeded', ['first', 'second']]);
  const first = await stack.runtime.db.step.findFirst({ where: { runId: id, round: 1 } });
  expect(first).toMatchObject({ dispatch: 1, crashes: 0 });
});
