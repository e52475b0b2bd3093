/** Stores the beginning and the end of the step that undoes a run's effects. */
import { v7 as uuid } from 'uuid';
import { effectsToUndo } from '../../engine/calls/undo-plan.ts';
import type { Call } from '../../engine/journal.ts';
import { joinedHandoff } from '../../engine/step/undo-run.ts';
import { UNDO } from '../../graph/routing.ts';
import type { HandoffRequest, RunEnding, UndoReport } from '../../sdk/runs.ts';
import { audit } from '../audit/record.ts';
import { callOf, WITH_APPROVAL } from '../calls/read-calls.ts';
import { json, type Sql, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { openHandoff } from '../handoffs/open-and-release.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import type { LockedRun } from './lock-run.ts';

export async function readEffectsToUndo(sql: Sql, runId: string, ending: RunEnding): Promise<Call[]> {
  const rows = await sql.call.findMany({
    where: { runId, status: 'succeeded', undo: { not: Prisma.DbNull } },
    include: WITH_APPROVAL,
    orderBy: [{ step: { round: 'asc' } }, { step: { position: 'asc' } }, { position: 'asc' }],
  });
  return effectsToUndo(rows.map(callOf), ending);
}

/** For an ending run whose steps have all closed. Returns false if it has nothing to undo. */
export async function openUndoStep(write: Write, { id: runId, tenant, ending }: LockedRun): Promise<boolean> {
  const effects = ending ? await readEffectsToUndo(write.sql, runId, ending) : [];
  if (effects.length === 0) return false;
  const stepId = uuid();
  const report: UndoReport = { status: 'running', failures: [] };
  await write.sql.$executeRaw`
    WITH begun AS (UPDATE runs SET undo = ${json(report)} WHERE id = ${runId}::uuid RETURNING checkpoint)
    INSERT INTO steps (id, run_id, round, position, round_size, node, checkpoint, status)
    SELECT ${stepId}::uuid, ${runId}::uuid, (SELECT max(round) + 1 FROM steps WHERE run_id = ${runId}::uuid), 0, 1, ${UNDO},
           checkpoint, 'delayed'
    FROM begun`;
  const detail = { callIds: effects.map(({ id }) => id) };
  await audit(write, { tenant, runId, stepId, actor: 'system', action: 'undo.started', detail });
  await wakeSteps(write, [stepId]);
  return true;
}

/** The run and its undo step must be locked. */
export async function saveUndoReport(
  write: Write,
  { id: runId, tenant }: LockedRun,
  stepId: string,
  report: UndoReport,
  handoff: HandoffRequest | undefined,
): Promise<void> {
  const { sql } = write;
  const error = handoff && { code: handoff.reason, message: handoff.summary };
  await sql.$executeRaw`
    WITH reported AS (UPDATE runs SET undo = ${json(report)} WHERE id = ${runId}::uuid)
    UPDATE steps SET status = ${error ? 'failed' : 'succeeded'}::step_status, error = ${json(error)}, is_claimed = false,
      outcome = ${json({ node: UNDO, updates: [], next: [] })}, due_at = NULL, finished_at = now()
    WHERE id = ${stepId}::uuid`;
  const detail = { failures: report.failures };
  await audit(write, { tenant, runId, stepId, actor: 'system', action: `undo.${report.status}`, detail });
  if (!handoff) return;
  const { id } = await openHandoff(write, stepId, runId, handoff, 'system');
  if (id === stepId) return;
  const earlier = (await sql.handoff.findUniqueOrThrow({ where: { id } })).report as unknown as HandoffRequest;
  await sql.$executeRaw`UPDATE handoffs SET report = ${json(joinedHandoff(handoff, earlier))} WHERE id = ${id}::uuid`;
}
