import type { BulkResult, RunCount } from '../../api/types.ts';
import { withQuery, type Query } from '../../client/transport.ts';
import { holdpoint, transport } from '../http/client.ts';
import { explain } from '../ui/failure.tsx';
import type { RunAction } from './run-action.tsx';

/** Few enough for one request to end well within its time-out. */
const RUNS_PER_REQUEST = 50;

export interface Tally {
  done: number;
  refused: { runId: string; message: string }[];
}

/** Both give a tally for each part as it ends, so what was done is known even if a later part fails. */
export async function* actOnChosen(action: RunAction, ids: string[]): AsyncGenerator<Tally> {
  for (const runId of ids) {
    yield await holdpoint.runs[action](runId).then(
      () => ({ done: 1, refused: [] }),
      (error: Error) => ({ done: 0, refused: [{ runId, message: explain(error) }] }),
    );
  }
}

/** A run that came to match after the count has not been seen, and is not taken. */
export async function* actOnMatches(action: RunAction, filters: Query, counted: RunCount): AsyncGenerator<Tally> {
  let cursor: string | null = null;
  do {
    const path = withQuery(`/runs/${action}`, { ...filters, cursor, limit: RUNS_PER_REQUEST });
    const part: BulkResult = await transport.post(path, { before: counted.asOf, atMost: counted[action] });
    yield part;
    cursor = part.nextCursor;
  } while (cursor);
}
