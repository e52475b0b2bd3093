import { listOf } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

/** The runs that a search found or, where they are too many to name, the terms that they have and their range of ids. */
export type RunMatch = { ids: string[] } | { terms: string[]; first: string; last: string } | { said: string[] };

/** `runId` is a column that holds the id of a run. */
export function isMatch(match: RunMatch, runId: Prisma.Sql): Prisma.Sql {
  // As a subquery, the list is always taken to be short, and so is looked up by index.
  if ('ids' in match) return Prisma.sql`${runId} IN (SELECT unnest(${listOf(match.ids, 'uuid')}))`;
  if ('said' in match) return Prisma.sql`(SELECT said @> ${match.said}::text[] FROM run_terms WHERE run_id = ${runId})`;
  // A word may be common only in one period, as a discount code is. The range spares other rows a lookup.
  return Prisma.sql`${runId} BETWEEN ${match.first}::uuid AND ${match.last}::uuid
    AND ${runId} IN (SELECT run_id FROM run_terms WHERE terms @> ${match.terms}::text[])`;
}
