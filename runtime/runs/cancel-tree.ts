/**
 * Cancels a run with all that it started. A tree can grow faster than its runs can be cancelled, so it is marked first:
 * while the mark stands, a run that starts anywhere in the tree is cancelled in the transaction that stores it.
 */
import { findRun, type Caller } from '../access/ownership.ts';
import { audit, type Actor } from '../audit/record.ts';
import type { Sql, Write } from '../db/database.ts';
import type { TreeCancel } from '../db/generated/client.ts';
import { Refusal } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { cancelRun } from './end-run.ts';

/** The run itself may have ended. Returns how many runs it found that had not. */
export async function cancelTree(runtime: Runtime, caller: Caller, rootId: string): Promise<number> {
  const { db, writer } = runtime;
  const { id: runId } = await findRun(db, caller, rootId);
  const { tenant, actor } = caller;
  await writer.transaction('upkeep', async (write) => {
    await write.sql.treeCancel.createMany({ data: { runId, actor }, skipDuplicates: true });
    await audit(write, { tenant, runId, actor, action: 'run.tree_cancel_requested' });
  });
  return finishTreeCancel(runtime, { runId, actor });
}

/** Cancels the runs of a marked tree, and then removes the mark. */
export async function finishTreeCancel({ db, writer }: Runtime, { runId, actor }: TreeCancel): Promise<number> {
  // A start that missed the mark commits before its parent ends or is cancelled, so the next look finds the child.
  const cancelled = new Set<string>();
  for (let before = -1; cancelled.size > before;) {
    before = cancelled.size;
    for (const id of await liveRunsOfTree(db, runId)) {
      if (cancelled.has(id)) continue;
      cancelled.add(id);
      await writer.transaction('run.cancel', (write) => cancelRun(write, id, actor as Actor)).catch(unlessErased);
    }
  }
  await writer.statement('upkeep', ({ sql }) => sql.treeCancel.deleteMany({ where: { runId } }));
  return cancelled.size;
}

/** For a run that was just stored. Its ancestors are read only while some tree is being cancelled. */
export async function cancelIfTreeIs(write: Write, runId: string): Promise<void> {
  const [mark] = await write.sql.$queryRaw<{ actor: Actor }[]>`
    WITH RECURSIVE ancestors(id) AS (
      SELECT parent_run_id FROM runs WHERE id = ${runId}::uuid AND EXISTS (SELECT FROM tree_cancels)
      UNION ALL SELECT (SELECT parent_run_id FROM runs WHERE runs.id = ancestors.id) FROM ancestors WHERE id IS NOT NULL
    )
    SELECT actor FROM tree_cancels WHERE run_id IN (SELECT id FROM ancestors) LIMIT 1`;
  if (mark) await cancelRun(write, runId, mark.actor);
}

/** The latest is first, so that no run gets its turn on a thread only to be cancelled. */
async function liveRunsOfTree(sql: Sql, rootId: string): Promise<string[]> {
  // `OFFSET 0` keeps each level on the index. As a join, it could read the whole table once for each level.
  const rows = await sql.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE tree AS (
      SELECT id, thread_id, finished_at FROM runs WHERE id = ${rootId}::uuid
      UNION ALL SELECT child.* FROM tree, LATERAL (
        SELECT id, thread_id, finished_at FROM runs
        WHERE parent_thread_id = tree.thread_id AND parent_run_id = tree.id AND NOT is_post OFFSET 0
      ) AS child
    )
    SELECT id FROM tree WHERE finished_at IS NULL ORDER BY id DESC`;
  return rows.map(({ id }) => id);
}

function unlessErased(error: unknown): void {
  if (!(error instanceof Refusal && error.kind === 'missing')) throw error;
}
