import type { HandoffRequest } from '../../sdk/runs.ts';
import { audit, type Actor } from '../audit/record.ts';
import { json, type Write } from '../db/database.ts';
import { lockRun } from '../runs/lock-run.ts';

/** Gives a run's thread to staff, or joins the run to the handoff that is open. */
export async function openHandoff(
  write: Write,
  id: string,
  runId: string,
  report: HandoffRequest,
  actor: Actor,
): Promise<{ id: string }> {
  const { sql } = write;
  const { tenant, threadId } = await lockRun(write, runId);
  const opened = await sql.$executeRaw`
    INSERT INTO handoffs (id, tenant, thread_id, run_id, report)
    VALUES (${id}::uuid, ${tenant}, ${threadId}::uuid, ${runId}::uuid, ${json(report)}) ON CONFLICT DO NOTHING`;
  if (opened === 1) await audit(write, { tenant, runId, actor, action: 'handoff.opened', detail: { handoffId: id } });
  const open = await sql.handoff.findFirst({ where: { threadId, releasedAt: null }, select: { id: true } });
  await sql.run.updateMany({ where: { id: runId }, data: { handoffId: open?.id ?? id } });
  return open ?? { id };
}

/** Returns false if it was released already. */
export async function releaseHandoff(write: Write, id: string, actor: Actor): Promise<boolean> {
  const [released] = await write.sql.$queryRaw<{ tenant: string; runId: string }[]>`
    UPDATE handoffs SET released_at = now() WHERE id = ${id}::uuid AND released_at IS NULL RETURNING tenant, run_id AS "runId"`;
  if (released) await audit(write, { ...released, actor, action: 'handoff.released', detail: { handoffId: id } });
  return released !== undefined;
}
