import { columnText } from '../../engine/text-fields.ts';
import type { Access } from '../access/ownership.ts';
import { TRANSACTION } from '../db/database.ts';
import { Refusal } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { catchUp } from './index-runs.ts';
import type { RunMatch } from './run-match.ts';
import { tenantTerm, termsOfText } from './terms.ts';

const CATCH_UP_MS = 10_000;
/** Up to this many runs are named in the condition. With more, a list fills its page soon by checking row after row. */
const FEW_RUNS = 2000;

export const searchText = columnText(512).describe(
  "Words that are all in a run's input, metadata or effects' arguments, such as an order's number. Also a user, a thread key or an id.",
);

/** Finds the runs that have every word of `q`, whatever was stored up to this moment. */
export async function searchRuns(
  runtime: Runtime,
  access: Access,
  q: string | undefined,
): Promise<RunMatch | undefined> {
  if (q === undefined) return undefined;
  const words = termsOfText(q);
  if (words.length === 0) return { ids: [] };
  if (!(await catchUp(runtime, CATCH_UP_MS)))
    throw new Refusal('unavailable', 'SEARCH_NOT_READY', 'Stored runs are still being indexed. Try again soon.', 10);
  // What an end user cannot read, they must not be able to probe for.
  if (access.userId !== undefined) return { said: words };

  const terms = [tenantTerm(access.tenant), ...words];
  const [{ ids, first, last }] = await runtime.backend.db.$transaction(async (sql) => {
    // A plan that was made for a common word would read all of the table for a rare one.
    await sql.$executeRaw`SELECT set_config('enable_seqscan', 'off', true)`;
    return sql.$queryRaw<[{ ids: string[] | null; first: string | null; last: string | null }]>`
      WITH found AS MATERIALIZED (SELECT run_id FROM run_terms WHERE terms @> ${terms}::text[])
      SELECT (SELECT json_agg(run_id) FROM (SELECT run_id FROM found LIMIT ${FEW_RUNS + 1}::int) AS few) AS ids,
        (SELECT run_id FROM found ORDER BY run_id LIMIT 1) AS first, (SELECT run_id FROM found ORDER BY run_id DESC LIMIT 1) AS last`;
  }, TRANSACTION);
  return ids && first && last && ids.length > FEW_RUNS ? { terms, first, last } : { ids: ids ?? [] };
}
