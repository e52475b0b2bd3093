import { isCallAgent } from '../../sdk/call-runs/call-agent.ts';
import { audit, type Actor } from '../audit/record.ts';
import type { Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { conflict } from '../requests/refusal.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { lockRun, type LockedRun } from './lock-run.ts';

/** Opens a failed run's unfinished steps again. Their calls keep their idempotency keys, and their approvals unless expired. */
export async function retryRun(write: Write, runId: string, actor: Actor): Promise<void> {
  const { sql } = write;
  const run = await lockRun(write, runId);
  if (run.hasBegunUndo)
    throw conflict(
      'RUN_UNDONE',
      'The run has gone on to undo its effects, so it cannot build on them. Submit a new run.',
    );
  if (run.status !== 'failed')
    throw conflict('NOT_RETRYABLE', `Only a failed run can be retried, and this one is ${run.status}.`);
  // Told of the failure, the caller may have asked again and been paid.
  if (isCallAgent(run.agent))
    throw conflict('NOT_RETRYABLE', 'Whoever asked for this call has been told that it failed. They can ask again.');
  if (await hasForkActed(write, run))
    throw conflict('NOT_RETRYABLE', 'A fork has carried out an effect in its place, which a retry could repeat.');
  const taken = await sql.$executeRaw`
    UPDATE threads SET active_turn = turns WHERE id = ${run.threadId}::uuid AND turns = ${run.turn}::int AND active_turn IS NULL`;
  if (taken === 0) throw conflict('NOT_RETRYABLE', 'The thread has moved on since this run. Fork it instead.');

  await keepFailure(write, runId, actor);
  const reopened = await sql.$queryRaw<{ id: string }[]>`
    UPDATE steps SET status = 'delayed', error = NULL, is_settling = false, crashes = 0, worked_ms = 0, finished_at = NULL,
      started_at = NULL, pauses = NULL
    WHERE run_id = ${runId}::uuid AND status IN ('failed', 'cancelled') RETURNING id`;
  const stepIds = reopened.map(({ id }) => id);
  if (stepIds.length === 0) throw conflict('NOT_RETRYABLE', 'The run has no step left to take.');

  await sql.$executeRaw`DELETE FROM calls WHERE step_id = ANY(${stepIds}::uuid[]) AND kind = 'attempt'`;
  await reopenFailedCalls(write, stepIds);
  await sql.$executeRaw`
    UPDATE approvals a SET status = 'withdrawn', withdrawn_because = 'expired' FROM calls c
    WHERE c.id = a.call_id AND c.step_id = ANY(${stepIds}::uuid[]) AND c.status = 'pending' AND a.status = 'approved' AND a.expires_at <= now()`;
  await sql.$executeRaw`
    UPDATE runs SET status = 'running', ending = NULL, error = NULL, reply = NULL, finished_at = NULL WHERE id = ${runId}::uuid`;
  await audit(write, { tenant: run.tenant, runId, actor, action: 'run.retried' });
  await wakeSteps(write, stepIds);
}

/** A fork's effects have keys of their own, and a retry keeps its approvals, so nothing else would stop a second payment. */
async function hasForkActed({ sql }: Write, { id, threadId }: LockedRun): Promise<boolean> {
  const acted = await sql.$queryRaw<unknown[]>`
    WITH RECURSIVE forks AS (
      SELECT id FROM threads WHERE forked_from = ${threadId}::uuid
      UNION SELECT t.id FROM threads t JOIN forks ON t.forked_from = forks.id
    )
    SELECT 1 AS acted FROM runs r JOIN calls c ON c.run_id = r.id
    WHERE r.thread_id = ANY(ARRAY(SELECT id FROM forks)) AND r.created_at >= (SELECT created_at FROM runs WHERE id = ${id}::uuid)
      AND c.effect IS NOT NULL AND c.status IN ('started', 'unknown', 'succeeded') LIMIT 1`;
  return acted.length > 0;
}

/** A nested node whose failure an error route took lies within a node that has finished, and stays as it is. */
const RUNS_AGAIN = Prisma.sql`NOT EXISTS (
  SELECT FROM calls WHERE step_id = c.step_id AND kind = 'node' AND status = 'succeeded'
    AND starts_with(c.scope, scope || btrim(key, '"') || '/'))`;

/** Copies what the retry is about to overwrite, for the run's page and the overview. */
async function keepFailure({ sql }: Write, runId: string, actor: Actor): Promise<void> {
  await sql.$executeRaw`
    INSERT INTO retried_failures (run_id, failed_at, tenant)
    SELECT id, finished_at, tenant FROM runs WHERE id = ${runId}::uuid ON CONFLICT DO NOTHING`;
  await sql.$executeRaw`
    UPDATE steps s SET tries = array_to_json(ARRAY(SELECT json_array_elements(tries)) || json_build_object(
      'status', status, 'error', error, 'startedAt', started_at, 'pauses', pauses, 'finishedAt', finished_at,
      'retriedAt', now(), 'retriedBy', ${actor}::text,
      'failedCalls', ARRAY(
        SELECT json_build_object('kind', kind, 'scope', scope, 'key', key::json, 'name', name, 'error', error) FROM calls c
        WHERE step_id = s.id AND error IS NOT NULL AND (kind <> 'node' OR ${RUNS_AGAIN}) ORDER BY position)))
    WHERE run_id = ${runId}::uuid AND status IN ('failed', 'cancelled')`;
  // Else a nested node's failure would count once more until the node has run again.
  await sql.$executeRaw`
    UPDATE calls c SET error = NULL FROM steps s
    WHERE s.run_id = ${runId}::uuid AND s.status IN ('failed', 'cancelled')
      AND c.step_id = s.id AND c.kind = 'node' AND c.error IS NOT NULL AND ${RUNS_AGAIN}`;
}

/**
 * Three failures stand: a person's no, that of a sent effect that cannot deduplicate, and one that came before a later
 * effect, since it may be why the node chose that effect. An effect keeps its count, which tells its tool of earlier sends.
 */
async function reopenFailedCalls({ sql }: Write, stepIds: string[]): Promise<void> {
  await sql.$executeRaw`
    UPDATE calls c SET status = 'pending', attempts = CASE WHEN effect IS NULL THEN 0 ELSE attempts END, error = NULL,
      first_attempt_at = NULL, not_before = NULL, finished_at = NULL
    WHERE step_id = ANY(${stepIds}::uuid[]) AND status = 'failed'
      AND NOT EXISTS (SELECT FROM approvals WHERE call_id = c.id AND status IN ('rejected', 'expired') AND superseded_args IS NULL)
      AND (effect IS DISTINCT FROM 'at-most-once' OR attempts = 0)
      AND NOT EXISTS (
        SELECT FROM calls WHERE step_id = c.step_id AND status = 'succeeded' AND position > c.position AND created_at >= c.finished_at
          AND (effect IS NOT NULL OR (kind = 'run' AND name IN ('startRun', 'postMessage'))))`;
}
