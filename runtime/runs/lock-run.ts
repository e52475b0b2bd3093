import type { RunStatus } from '../../sdk/runs.ts';
import { openStepsOf, type Write } from '../db/database.ts';
import { Prisma, type Run } from '../db/generated/client.ts';
import { notFound } from '../requests/refusal.ts';

export interface LockedRun extends Pick<Run, 'id' | 'tenant' | 'agent' | 'threadId' | 'turn' | 'status'> {
  ending: 'failed' | 'cancelled' | null;
  isRestored: boolean;
  hasBegunUndo: boolean;
}

export function hasEnded(status: RunStatus): boolean {
  return status === 'succeeded' || status === 'failed' || status === 'cancelled';
}

export async function lockRun({ sql }: Write, id: string): Promise<LockedRun> {
  const [run] = await sql.$queryRaw<LockedRun[]>`
    SELECT id, tenant, agent, thread_id AS "threadId", turn, status::text, ending::text, restored_from IS NOT NULL AS "isRestored",
      undo IS NOT NULL AS "hasBegunUndo"
    FROM runs WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
  if (!run) throw notFound('run');
  return run;
}

/** For a transaction that copies from a run: an erasure either comes first and stops it, or comes after and finds the copy. */
export async function keepFromErasure({ sql }: Write, id: string): Promise<void> {
  const rows = await sql.$queryRaw<unknown[]>`SELECT 1 AS kept FROM runs WHERE id = ${id}::uuid FOR KEY SHARE`;
  if (rows.length === 0) throw notFound('run');
}

/** Sets a locked run's status from its open steps. It is `waiting` only when none of them will go on unaided. */
export async function refreshStatus({ sql, after }: Write, runId: string): Promise<void> {
  await sql.$executeRaw`
    UPDATE runs r SET status = (CASE
      WHEN NOT EXISTS (SELECT FROM steps WHERE ${openStepsOf(Prisma.sql`r.id`)} AND status IN ('ready', 'delayed')) THEN 'waiting'
      WHEN checkpoint IS NULL THEN 'queued'
      ELSE 'running' END)::run_status
    WHERE id = ${runId}::uuid AND finished_at IS NULL`;
  after.announce(runId, 'status');
}

export async function hasOpenSteps({ sql }: Write, runId: string): Promise<boolean> {
  const rows = await sql.$queryRaw<
    unknown[]
  >`SELECT 1 AS open FROM steps WHERE ${openStepsOf(Prisma.sql`${runId}::uuid`)} LIMIT 1`;
  return rows.length > 0;
}
