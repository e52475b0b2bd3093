import type { Stack } from './stack.ts';

/** The tables in which any row has this text. */
export async function tablesHolding(stack: Stack, text: string) {
  const { db } = stack.runtime;
  const tables = await db.$queryRaw<{ name: string }[]>`
    SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables WHERE schemaname IN ('public', 'bullmq')`;
  const search = tables.map(({ name }) => `SELECT '${name}' AS name FROM ${name} t WHERE strpos(t::text, $1) > 0`);
  return (await db.$queryRawUnsafe<{ name: string }[]>(search.join(' UNION '), text)).map(({ name }) => name);
}
