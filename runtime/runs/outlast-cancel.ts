/** Foresees what `cancelRun` would do, with no lock and no write. */
import { owesEffect } from '../../engine/step/end-run.ts';
import { callOf, WITH_APPROVAL } from '../calls/read-calls.ts';
import type { Sql } from '../db/database.ts';
import { readEffectsToUndo } from './undo-step.ts';

/** The runs of these threads that a cancel would not end at once: they are ending already, or have effects to settle or undo. */
export async function runsThatOutlastCancel(sql: Sql, threadIds: string[]): Promise<string[]> {
  const runs = await sql.$queryRaw<{ id: string; isEnding: boolean; isRestored: boolean }[]>`
    SELECT id, ending IS NOT NULL AS "isEnding", restored_from IS NOT NULL AS "isRestored" FROM runs r
    WHERE thread_id = ANY(${threadIds}::uuid[]) AND finished_at IS NULL
      AND (ending IS NOT NULL OR EXISTS (SELECT FROM calls WHERE run_id = r.id AND effect IS NOT NULL))
    ORDER BY id`;
  const ids: string[] = [];
  for (const { id, isEnding, isRestored } of runs) {
    const outlasts =
      isEnding || (await readEffectsToUndo(sql, id, 'cancelled')).length > 0 || (await wouldOwe(sql, id, isRestored));
    if (outlasts) ids.push(id);
  }
  return ids;
}

async function wouldOwe(sql: Sql, runId: string, isRestored: boolean): Promise<boolean> {
  const steps = await sql.step.findMany({
    where: { runId, finishedAt: null },
    select: { status: true, calls: { where: { effect: { not: null } }, include: WITH_APPROVAL } },
  });
  return steps.some(({ status, calls }) => {
    // A cancel withdraws every approval first.
    const unapproved = calls.map((call) => ({ ...callOf(call), approval: null }));
    return owesEffect(unapproved, { isReady: status === 'ready', isRestored });
  });
}
