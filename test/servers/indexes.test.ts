import { randomUUID } from 'node:crypto';
import { afterEach, describe, expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { Client } from 'pg';
import { chainEnd } from '../../runtime/audit/chain-rows.ts';
import { indexProgress } from '../../runtime/search/index-runs.ts';
import { GROWING_TABLES, multiply } from '../support/multiply.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { startStack, type Stack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const RUNS = 5000;
/** PostgreSQL plans a prepared statement for its values five times, and may then keep a plan for any. */
const REPEATS = 8;

const pay = defineTool({
  name: 'pay',
  description: '',
  input: z.object({}),
  effect: 'idempotent',
  approval: { expiresMs: 3_600_000 },
  lock: () => 'account',
  run: () => 'paid',
});
const agents = [
  lineAgent(
    'payer',
    { pay: async (_state, ctx) => ({ log: [await ctx.call(pay, {})] }), end: (_state, ctx) => ctx.once(() => ({})) },
    { tools: [pay] },
  ),
];

const cleanups: (() => Promise<unknown>)[] = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

async function payAndFollowUp(stack: Stack, threadKey: string) {
  const { id } = await stack.run({ agent: 'payer', threadKey }, { 'idempotency-key': threadKey });
  const queued = await stack.submit({ agent: 'payer', threadKey });
  await stack.decide((await stack.pendingApproval(id)).id, 'approve');
  expect((await stack.ended(id)).status).toBe('succeeded');
  await stack.pendingApproval(queued.id);
  await stack.post(`/v1/runs/${queued.id}/cancel`);
  await stack.steps(id);
  await stack.run({ agent: 'payer' });
}

/** It does not verify the chain, which would read all of it. */
async function untilSealed({ runtime }: Stack) {
  await until(() => chainEnd(runtime.db).then(({ lastId, newestId }) => lastId === newestId), 'a seal', 60_000);
  await until(() => indexProgress(runtime.db).then(({ throughId, newestId }) => throughId === newestId), 'the index');
}

/** Makes PostgreSQL keep a plan for each statement. */
async function repeatWork(stack: Stack) {
  for (let n = 0; n < REPEATS; n++) await payAndFollowUp(stack, randomUUID());
  await untilSealed(stack);
}

interface Reads {
  table: string;
  scanned: number;
  byIndex: number;
}

/** A Holdpoint whose tables autovacuum leaves alone, beside a connection of the test's own. */
async function startSite() {
  // One connection, so that every statement is repeated on it. A short lease, so that the sweeper comes round often.
  const stack = await startStack({ config: { agents }, env: { HOLDPOINT_POOL_SIZE: '1', HOLDPOINT_LEASE_MS: '1500' } });
  const sql = new Client(stack.storage.env.DATABASE_URL);
  await sql.connect();
  cleanups.push(() => Promise.all([stack.stop(), sql.end()]));
  for (const table of GROWING_TABLES) await sql.query(`ALTER TABLE ${table} SET (autovacuum_enabled = false)`);

  async function flushCounters() {
    await stack.runtime.db.$executeRaw`SELECT FROM pg_stat_force_next_flush()`;
    // A connection reports once it is idle, which it has been by the time it answers again.
    await stack.runtime.db.$executeRaw`SELECT`;
    await sql.query('SELECT pg_stat_force_next_flush()');
  }

  return {
    stack,
    sql,
    /** Copies the rows of the runs so far, until there are about `RUNS` of them. */
    grow: async () => {
      await multiply(sql, Math.ceil(RUNS / (await stack.runtime.db.run.count())));
      await untilSealed(stack);
    },
    /** The tables of which the work reads more than its own rows. */
    overreadTables: async (): Promise<Reads[]> => {
      await flushCounters();
      await sql.query('SELECT pg_stat_reset()');
      await repeatWork(stack);
      await flushCounters();
      const { rows } = await sql.query<Reads>(
        `SELECT relname AS table, seq_tup_read::int AS scanned,
           (SELECT sum(idx_tup_read)::int FROM pg_stat_user_indexes WHERE relid = t.relid) AS "byIndex"
         FROM pg_stat_user_tables t WHERE relname = ANY($1) ORDER BY relname`,
        [GROWING_TABLES],
      );
      expect(rows.filter(({ scanned, byIndex }) => scanned + byIndex > 0)).toHaveLength(GROWING_TABLES.length);
      return rows.filter(({ scanned, byIndex }) => scanned > 0 || byIndex >= RUNS);
    },
  };
}

describe('submitting, stepping, approving, cancelling, sealing and sweeping read by index, and only their own rows', () => {
  test('on a full database, and no longer once an index is dropped', async () => {
    const { stack, sql, grow, overreadTables } = await startSite();
    await times(2, () => stack.run({ agent: 'payer' }));
    await grow();
    await sql.query('VACUUM ANALYZE');
    expect(await overreadTables()).toEqual([]);

    await sql.query('DROP INDEX calls_step_id_idx');
    expect(await overreadTables()).toContainEqual(expect.objectContaining({ table: 'calls' }));
  }, 180_000);

  test.each([
    ['never analysed', 'SELECT'],
    ['analysed while empty', 'VACUUM ANALYZE'],
  ])(
    'with plans that were made on a database %s, which has grown since',
    async (_history, statement) => {
      const { stack, sql, grow, overreadTables } = await startSite();
      await sql.query(statement);
      await repeatWork(stack);
      await grow();
      const outgrown = `SELECT FROM pg_class WHERE relname = ANY($1) AND pg_relation_size(oid) / 8192 > 3 * relpages`;
      await until(
        async () => (await sql.query(outgrown, [GROWING_TABLES])).rowCount === 0,
        'the tables to be analysed',
      );
      expect(await overreadTables()).toEqual([]);
    },
    180_000,
  );
});
