import { expect, test } from '@jest/globals';
import { defineTool, z } from 'holdpoint';
import { Client } from 'pg';
import { sealed } from '../support/audit.ts';
import { GROWING_TABLES, multiply } from '../support/multiply.ts';
import { lineAgent, times } from '../support/small-agents.ts';
import { startStack, type Stack } from '../support/stack.ts';
import { newStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';

const COPIES = 5000;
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

test('submitting, stepping, approving, cancelling, sealing and sweeping read by index, and only their own rows', async () => {
  const storage = await newStorage();
  // One connection, so that every statement is repeated on it. A short lease, so that the sweeper comes round often.
  const options = { config: { agents }, storage, env: { HOLDPOINT_POOL_SIZE: '1', HOLDPOINT_LEASE_MS: '1500' } };
  const sql = new Client(storage.env.DATABASE_URL);
  await sql.connect();

  /** Connections report what they read when they end. */
  async function session(work: (stack: Stack) => Promise<unknown>) {
    const stack = await startStack(options);
    await work(stack).finally(() => stack.stop());
    const others = 'SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()';
    await until(async () => (await sql.query(others)).rowCount === 0);
  }

  try {
    await session((stack) => times(2, () => stack.run({ agent: 'payer' })));
    for (const table of GROWING_TABLES) await sql.query(`ALTER TABLE ${table} SET (autovacuum_enabled = false)`);
    await multiply(sql, COPIES / 2);
    await session(sealed);
    await sql.query('VACUUM ANALYZE');
    await sql.query('SELECT pg_stat_force_next_flush()');
    await sql.query('SELECT pg_stat_reset()');

    await session(async (stack) => {
      for (let n = 0; n < REPEATS; n++) await payAndFollowUp(stack, `thread ${n}`);
    });

    const { rows } = await sql.query(
      `SELECT relname, seq_tup_read::int AS scanned,
         (SELECT sum(idx_tup_read)::int FROM pg_stat_user_indexes WHERE relid = t.relid) AS "byIndex"
       FROM pg_stat_user_tables t WHERE relname = ANY($1)`,
      [GROWING_TABLES],
    );
    expect(rows.filter(({ byIndex }) => byIndex > 0)).toHaveLength(GROWING_TABLES.length);
    expect(rows.filter(({ scanned, byIndex }) => scanned > 0 || byIndex >= COPIES)).toEqual([]);
  } finally {
    await sql.end();
  }
});
