/**
 * A run that waits for another has a watch on it, and marks its row as awaited. The write that ends a run holds that row, so
 * it sees the mark. The watchers are woken after that write, and the mark stays until they have been.
 */
import { ENDLESS_WAIT } from '../../engine/calls/waits.ts';
import type { Access } from '../access/ownership.ts';
import type { Actor } from '../audit/record.ts';
import { listOf, lockName, OPEN_STEP, type Sql, type Write } from '../db/database.ts';
import type { ChildCancel } from '../db/generated/client.ts';
import { conflict } from '../requests/refusal.ts';
import { lockStep, type Fence } from '../steps/claims.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { hasEnded, lockRun } from './lock-run.ts';

/** Those of the calls that watch a run which has not ended. Their steps will be woken when it has. */
export function stillWaitingForRuns(sql: Sql, callIds: string[]): Promise<{ callId: string }[]> {
  return sql.$queryRaw`
    SELECT call_id AS "callId" FROM watches w WHERE call_id = ANY(${listOf(callIds, 'uuid')})
      AND (SELECT finished_at IS NULL FROM runs WHERE id = w.topic::uuid)`;
}

/** Returns false, with no watch left, if the run has ended. */
export async function addWatch(write: Write, owner: Fence & Access, callId: string, runId: string): Promise<boolean> {
  const { sql } = write;
  // Runs wait only for those of their own user. Two waits that together close a circle must not both miss it.
  await lockName(write, JSON.stringify(['waits', owner.tenant, owner.userId]));
  if (hasEnded((await lockRun(write, runId)).status)) return false;
  await lockStep(write, owner);
  if (await endsOnlyAfter(sql, runId, owner.runId)) throw conflict('ENDLESS_WAIT', ENDLESS_WAIT);
  await sql.watch.createMany({ data: { callId, runId: owner.runId, topic: runId }, skipDuplicates: true });
  await sql.run.updateMany({ where: { id: runId }, data: { isAwaited: true } });
  return true;
}

/** A run ends only after those that it waits for with no time-out, and after the run before it on its thread. */
async function endsOnlyAfter(sql: Sql, runId: string, otherId: string): Promise<boolean> {
  const rows = await sql.$queryRaw<unknown[]>`
    WITH RECURSIVE first(id) AS (
      SELECT ${runId}::uuid
      UNION SELECT earlier.id FROM first, LATERAL (
        SELECT w.topic::uuid AS id FROM watches w JOIN calls c ON c.id = w.call_id JOIN steps s ON s.id = c.step_id
        WHERE w.run_id = first.id AND c.kind = 'run' AND c.status = 'pending' AND c.not_before IS NULL AND s.status IN ${OPEN_STEP}
        UNION ALL (
          SELECT o.id FROM runs r JOIN threads t ON t.id = r.thread_id
          JOIN runs o ON o.thread_id = t.id AND o.turn >= t.active_turn AND o.turn < r.turn AND o.finished_at IS NULL
          WHERE r.id = first.id AND r.finished_at IS NULL ORDER BY o.turn LIMIT 1)
      ) AS earlier
    )
    SELECT 1 AS found FROM first WHERE id = ${otherId}::uuid LIMIT 1`;
  return rows.length > 0;
}

/** Runs that have ended, and whose watchers have yet to be woken. */
export async function endedAwaitedRuns(sql: Sql, limit: number): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    SELECT id FROM runs WHERE is_awaited AND finished_at IS NOT NULL ORDER BY id LIMIT ${limit}::int`;
  return rows.map(({ id }) => id);
}

export async function wakeWatchers(write: Write, runIds: string[]): Promise<void> {
  const { sql } = write;
  // All at once, so that they are locked in the order of their ids.
  await sql.$executeRaw`
    SELECT FROM runs WHERE id = ANY(${runIds}::uuid[] || ARRAY(SELECT run_id FROM watches WHERE topic = ANY(${runIds}::text[])))
    ORDER BY id FOR NO KEY UPDATE`;
  const steps = await sql.$queryRaw<{ stepId: string }[]>`
    WITH ended AS (
      UPDATE runs SET is_awaited = false WHERE id = ANY(${runIds}::uuid[]) AND is_awaited AND finished_at IS NOT NULL RETURNING id
    ), dropped AS (
      DELETE FROM watches WHERE topic = ANY(ARRAY(SELECT id::text FROM ended)) RETURNING call_id
    )
    SELECT DISTINCT step_id AS "stepId" FROM calls WHERE id = ANY(ARRAY(SELECT call_id FROM dropped)) AND status = 'pending'`;
  await wakeSteps(
    write,
    steps.map(({ stepId }) => stepId),
  );
}

/** For a run that is being cancelled. Its children's locks would come out of order here, so each is cancelled afterwards. */
export async function markAwaitedChildren({ sql, after }: Write, runId: string, actor: Actor): Promise<void> {
  const marks = await sql.$queryRaw<ChildCancel[]>`
    WITH awaited AS MATERIALIZED (
      -- A wait is stored before its watch, and may name any text.
      SELECT substring(c.args::text FROM '^"([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"$')::uuid AS id
      FROM calls c JOIN steps s ON s.id = c.step_id
      WHERE c.run_id = ${runId}::uuid AND kind = 'run' AND name = 'waitForRun' AND c.status = 'pending' AND s.status IN ${OPEN_STEP}
    )
    INSERT INTO child_cancels (run_id, actor)
    SELECT id, ${actor} FROM runs
    WHERE id = ANY(ARRAY(SELECT id FROM awaited)) AND parent_run_id = ${runId}::uuid AND finished_at IS NULL
    ON CONFLICT DO NOTHING RETURNING run_id AS "runId", actor`;
  after.childCancels.push(...marks);
}
