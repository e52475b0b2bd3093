import { expect, test } from '@jest/globals';
import { lineAgent } from '../support/small-agents.ts';
import { useStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const stack = useStack({ config: { agents: [lineAgent('idle', { rest: () => ({}) })] } });

test('a statement that was planned for an empty table uses its index once the table has grown', async () => {
  const { db, writer } = stack.runtime;
  await db.$executeRaw`CREATE TABLE numbers (n int PRIMARY KEY)`;
  await db.$executeRaw`VACUUM ANALYZE numbers`;
  await db.$executeRaw`PREPARE find AS SELECT n FROM numbers WHERE n = 1`;
  const plan = async () => JSON.stringify(await db.$queryRaw`EXPLAIN EXECUTE find`);
  // In one transaction, so that nothing can analyse the table in between.
  await db.$transaction(async (sql) => {
    await sql.$executeRaw`EXECUTE find`;
    await sql.$executeRaw`INSERT INTO numbers SELECT generate_series(1, 10000)`;
    expect(JSON.stringify(await sql.$queryRaw`EXPLAIN EXECUTE find`)).toContain('Seq Scan');
  });

  // Well before the embedded database's own vacuum, which comes once a minute.
  await until(async () => (await writer.statement('upkeep', plan)).includes('Index'), 'a new plan', 10_000);
});
