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
  const found = await runtime.backend.db.$transaction(async (sql) => {
    // With a limit, the planner would bet on meeting matches early in the table, and read all of it for a rare word.
    await sql.$executeRaw`SELECT set_config('enable_seqscan', 'off', true)`;
    return sql.$queryRaw<{ id: string }[]>`
      SELECT run_id AS id FROM run_terms WHERE terms @> ${terms}::text[] LIMIT ${FEW_RUNS + 1}::int`;
  }, TRANSACTION);
  return found.length > FEW_RUNS ? { terms } : { ids: found.map(({ id }) => id) };
}
