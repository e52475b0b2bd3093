/** Counts, retries or cancels the runs that a list's filters find, so that an action cannot differ from what was shown. */
import { z } from 'zod';
import type { Caller } from '../access/ownership.ts';
import { databaseTime } from '../db/database.ts';
import { conflict, Refusal } from '../requests/refusal.ts';
import { givenTime, time } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { cancel } from './cancel-run.ts';
import { retryRun } from './retry-run.ts';
import { countRuns, idsOfRuns, type RunAction } from './select-runs.ts';
import { selectionOf, type RunQuery } from './view.ts';

export const runCountSchema = z.object({
  count: z.int(),
  retry: z.int().describe('How many of them have failed, and undone nothing.'),
  cancel: z.int().describe('How many of them have not begun to end.'),
  asOf: time.describe('Give it to an action as `before`.'),
});

export const bulkRequestSchema = z.strictObject({
  before: givenTime.describe('Runs that were submitted, or failed, at or after this time are left alone.'),
  atMost: z.int().nonnegative().optional().describe('The count that you saw. If more runs match now, none is taken.'),
});

export const bulkResultSchema = z.object({
  done: z.int(),
  refused: z.array(z.object({ runId: z.string(), code: z.string(), message: z.string() })),
  nextCursor: z.string().nullable().describe('Repeat the request with this as `cursor`, until it is null.'),
});

export type RunCount = z.infer<typeof runCountSchema>;
export type BulkResult = z.infer<typeof bulkResultSchema>;

export async function countMatches(runtime: Runtime, caller: Caller, query: RunQuery): Promise<RunCount> {
  // Stored times are rounded to the millisecond, which may put a run just ahead of the clock.
  const asOf = new Date((await databaseTime(runtime.db)) + 2).toISOString();
  const selection = await selectionOf(runtime, caller, query);
  return { ...(await countRuns(runtime.db, caller, selection)), asOf };
}

/** Takes one page of the matches that allow the action, each in a transaction of its own. */
export async function actOnMatches(
  runtime: Runtime,
  caller: Caller,
  action: RunAction,
  query: RunQuery,
  { before, atMost }: z.infer<typeof bulkRequestSchema>,
): Promise<BulkResult> {
  const to = query.to && Date.parse(query.to) < Date.parse(before) ? query.to : before;
  const endedBefore = action === 'retry' ? before : undefined;
  const selection = { ...(await selectionOf(runtime, caller, { ...query, to })), endedBefore };
  // An older run may have come to match since the count, as by beginning to wait.
  if (atMost !== undefined && !query.cursor && (await countRuns(runtime.db, caller, selection))[action] > atMost)
    throw conflict('MATCHES_CHANGED', 'More runs match than were counted, so none was changed. Select them again.');
  const ids = await idsOfRuns(runtime.db, caller, selection, action);
  const refused: BulkResult['refused'] = [];
  for (const runId of ids) {
    try {
      await (action === 'cancel'
        ? cancel(runtime, caller, runId)
        : runtime.writer.transaction('run.retry', (write) => retryRun(write, runId, caller.actor)));
    } catch (error) {
      if (!(error instanceof Refusal) || error.kind === 'unavailable') throw error;
      refused.push({ runId, code: error.code, message: error.message });
    }
  }
  return { done: ids.length - refused.length, refused, nextCursor: ids[query.limit - 1] ?? null };
}
