import { randomUUID } from 'node:crypto';
import { afterEach, describe, expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { Client } from 'pg';
import { chainEnd } from '../../runtime/audit/chain-rows.ts';
import type { RawSql } from '../../runtime/db/database.ts';
import { Prisma } from '../../runtime/db/generated/client.ts';
import { indexProgress } from '../../runtime/search/index-runs.ts';
import { renewClaims } from '../../runtime/steps/claims.ts';
import { GROWING_TABLES, multiply } from '../support/multiply.ts';
import { latch, lineAgent, times } from '../support/small-agents.ts';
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

const CROWD = 150;
/** Holds its callers until a whole crowd has come, so that their next writes share a statement. */
function gathering() {
  let [gate, count] = [latch(), 0];
  return async () => {
    const { open, passed } = gate;
    if (++count % CROWD === 0) {
      gate = latch();
      open();
    }
    await passed;
  };
}
const together = gathering();

const agents = [
  lineAgent('crowd', {
    first: together,
    second: async (_state, ctx) => {
      await together();
      await ctx.once(together);
    },
  }),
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
async function startSite(settings = {}) {
  // One connection, so that every statement is repeated on it. A short lease, so that the sweeper comes round often.
  const env = { HOLDPOINT_POOL_SIZE: '1', HOLDPOINT_LEASE_MS: '1500', ...settings };
  const stack = await startStack({ config: { agents }, env });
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

  async function readsOf(work: () => Promise<unknown>): Promise<Reads[]> {
    await flushCounters();
    await sql.query('SELECT pg_stat_reset()');
    await work();
    await flushCounters();
    const { rows } = await sql.query<Reads>(
      `SELECT relname AS table, seq_tup_read::int AS scanned,
         (SELECT sum(idx_tup_read)::int FROM pg_stat_user_indexes WHERE relid = t.relid) AS "byIndex"
       FROM pg_stat_user_tables t WHERE relname = ANY($1) ORDER BY relname`,
      [GROWING_TABLES],
    );
    return rows;
  }

  return {
    stack,
    sql,
    readsOf,
    /** Copies the rows of the runs so far, until there are about `RUNS` of them. */
    grow: async () => {
      await multiply(sql, Math.ceil(RUNS / (await stack.runtime.db.run.count())));
      await untilSealed(stack);
    },
    /** The tables of which the work reads more than its own rows. */
    overreadTables: async (): Promise<Reads[]> => {
      const rows = await readsOf(() => repeatWork(stack));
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

describe('a statement for many rows reads each a few times, and not once for every other', () => {
  const MAX_READS_EACH = 40;

  async function fullSite() {
    const site = await startSite({ HOLDPOINT_CONCURRENCY: String(CROWD), HOLDPOINT_LEASE_MS: '60000' });
    await times(2, () => site.stack.run({ agent: 'payer' }));
    await site.grow();
    await site.sql.query('VACUUM ANALYZE');
    async function overreadBy(work: () => Promise<unknown>) {
      const reads = await site.readsOf(work);
      expect(Math.max(...reads.map(({ byIndex }) => byIndex))).toBeGreaterThanOrEqual(CROWD);
      return reads.filter(({ scanned, byIndex }) => scanned > 0 || byIndex > MAX_READS_EACH * CROWD);
    }
    return { ...site, overreadBy };
  }

  test('when steps claim, save calls and commit together', async () => {
    const { stack, overreadBy } = await fullSite();
    const work = async () => {
      const runs = await times(CROWD, () => stack.run({ agent: 'crowd' }));
      expect(new Set(runs.map(({ status }) => status))).toEqual(new Set(['succeeded']));
    };
    expect(await overreadBy(work)).toEqual([]);
  }, 180_000);

  test('when a worker renews many leases, whose number has no bound', async () => {
    const { stack, sql } = await fullSite();
    const { rows: claims } = await sql.query(
      `UPDATE steps SET status = 'ready', token = gen_random_uuid(), is_claimed = true, due_at = now() + interval '1 hour'
       WHERE id IN (SELECT id FROM steps WHERE status = 'waiting' LIMIT ${CROWD}) RETURNING id AS "stepId", token`,
    );
    // Rows that are compared in memory are in no table's counters, so this reads the plan.
    let plan = '';
    const explaining = {
      async $queryRaw(text: TemplateStringsArray, ...values: unknown[]) {
        const statement = Prisma.sql(text, ...values);
        plan = JSON.stringify(await stack.runtime.db.$queryRaw`EXPLAIN (ANALYZE, FORMAT JSON) ${statement}`);
        return stack.runtime.db.$queryRaw(statement);
      },
    } as RawSql;
    expect((await renewClaims({ sql: explaining, leaseMs: 60_000 }, claims)).size).toBe(CROWD);
    const handled = [...plan.matchAll(/"Actual Rows":([\d.]+),"Actual Loops":(\d+)/g)].map(
      ([, rows, loops]) => Number(rows) * Number(loops),
    );
    expect(Math.max(...handled)).toBe(CROWD);
  }, 180_000);

  test.each([
    ['reminders', 'approvals', 'remind_at = now()', 'remind_at <= now()'],
    ['lost jobs', 'steps', `status = 'ready', waits = NULL, due_at = now()`, `status = 'ready'`],
    ['timers', 'steps', 'due_at = now()', `due_at <= now() OR status = 'ready'`],
  ])(
    'when a sweep finds many %s',
    async (_what, table, makeDue, isDue) => {
      const { sql, overreadBy } = await fullSite();
      const isOpen = table === 'steps' ? `status = 'waiting'` : `status = 'pending'`;
      const { rows } = await sql.query(`SELECT id FROM ${table} WHERE ${isOpen} LIMIT ${CROWD}`);
      expect(rows).toHaveLength(CROWD);
      const work = async () => {
        await sql.query(`UPDATE ${table} SET ${makeDue} WHERE id = ANY($1)`, [rows.map(({ id }) => id)]);
        for (const { id } of rows) {
          const look = () => sql.query(`SELECT FROM ${table} WHERE id = $1 AND (${isDue})`, [id]);
          await until(async () => (await look()).rowCount === 0, 'the sweep');
        }
      };
      expect(await overreadBy(work)).toEqual([]);
    },
    180_000,
  );
});
