/** The sweeper's statements for steps that are ready, and may have lost their worker or their job. */
import type { Wait } from '../../engine/journal.ts';
import { IS_PAUSED } from '../agents/pause-agent.ts';
import { JOB_COLUMNS, jobCheckTime, json, listOf, rowsOf, type Sql, type StepJob, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { releaseSlots } from '../guards/slots.ts';
import { WAITS_IN_BACKLOG } from '../queue/backlog.ts';
import { lockRun, refreshStatus } from '../runs/lock-run.ts';
import { wakeSteps } from './wake-steps.ts';

/** A step whose worker has crashed this often runs with no other step beside it, so that a further crash is surely its own. */
export const SUSPECT_CRASHES = 2;

export type DueStep = StepJob & { isSettling: boolean };

export interface Sweep {
  limit: number;
  /** Without it, claimed steps are left alone. */
  takesLeases: boolean;
}

function isDue({ takesLeases }: Sweep): Prisma.Sql {
  return Prisma.sql`due_at <= now() AND status = 'ready' AND (NOT is_claimed OR ${takesLeases}::boolean)`;
}

export async function hasDueSteps(sql: Sql, sweep: Sweep): Promise<boolean> {
  const rows = await sql.$queryRaw<unknown[]>`SELECT id FROM steps WHERE ${isDue(sweep)} ORDER BY due_at LIMIT 1`;
  return rows.length > 0;
}

/**
 * Takes back the steps whose lease has ended, and returns the unclaimed ones whose job is due to be checked.
 * Moving `due_at` on shares the work between sweepers.
 */
export async function takeDueSteps(write: Write, sweep: Sweep): Promise<{ unclaimed: DueStep[]; count: number }> {
  const rows = await write.sql.$queryRaw<(DueStep & { wasClaimed: boolean })[]>`
    WITH due AS (
      SELECT id, is_claimed FROM steps WHERE ${isDue(sweep)}
      ORDER BY due_at LIMIT ${sweep.limit}::int FOR NO KEY UPDATE SKIP LOCKED
    )
    UPDATE steps s SET due_at = ${jobCheckTime(write)}, is_claimed = false,
      dispatch = dispatch + is_claimed::int, crashes = crashes + is_claimed::int
    FROM runs r WHERE s.id = ANY(ARRAY(SELECT id FROM due)) AND r.id = s.run_id
    RETURNING ${JOB_COLUMNS}, s.is_settling AS "isSettling", s.id IN (SELECT id FROM due WHERE is_claimed) AS "wasClaimed"`;
  write.after.jobs.push(...rows.filter((row) => row.wasClaimed));
  return { unclaimed: rows.filter((row) => !row.wasClaimed), count: rows.length };
}

/** Gives new jobs to steps whose last one is gone. From `SUSPECT_CRASHES` on, only a crash while claimed counts. */
export async function redispatch(write: Write, lost: (StepJob & { hasCrashed: boolean })[]): Promise<void> {
  if (lost.length === 0) return;
  const stepIds = listOf(
    lost.map(({ stepId }) => stepId),
    'uuid',
  );
  const jobs = await write.sql.$queryRaw<StepJob[]>`
    WITH lost AS (
      SELECT s.id, given."hasCrashed" FROM ${rowsOf(lost, '"stepId" uuid, dispatch int, "hasCrashed" boolean')}
      JOIN steps s ON s.id = given."stepId" AND s.dispatch = given.dispatch AND s.status = 'ready' AND NOT s.is_claimed
      WHERE s.id = ANY(${stepIds})
      FOR NO KEY UPDATE OF s SKIP LOCKED
    )
    UPDATE steps s SET dispatch = dispatch + 1,
      crashes = crashes + (s.id IN (SELECT id FROM lost WHERE "hasCrashed") AND crashes < ${SUSPECT_CRASHES}::int)::int
    FROM runs r WHERE s.id = ANY(ARRAY(SELECT id FROM lost)) AND r.id = s.run_id
    RETURNING ${JOB_COLUMNS}`;
  write.after.jobs.push(...jobs);
}

/** Gives a job to a step that a commit has claimed with this token, for a worker that never got that commit's answer. */
export async function releaseUnstarted(write: Write, runId: string, token: string): Promise<void> {
  const jobs = await write.sql.$queryRaw<StepJob[]>`
    UPDATE steps s SET is_claimed = false, dispatch = dispatch + 1, due_at = ${jobCheckTime(write)}
    FROM runs r WHERE r.id = ${runId}::uuid AND s.run_id = r.id AND s.round = 1 AND s.token = ${token}::uuid AND s.is_claimed
    RETURNING ${JOB_COLUMNS}`;
  write.after.jobs.push(...jobs);
}

/** For a process that knows it is the only one: no lease that it finds can belong to anyone alive. */
export async function endAllLeases({ sql }: Write): Promise<void> {
  await sql.$executeRaw`UPDATE steps SET due_at = now() - interval '1 second' WHERE status = 'ready' AND due_at IS NOT NULL`;
}

/** Sets aside a step that no live worker can run, and says so on its run. */
export async function strandStep(
  write: Write,
  { stepId, runId, agent, version, node }: Omit<StepJob, 'dispatch'>,
): Promise<void> {
  await setAside(write, { stepId, runId }, { kind: 'version', id: nodeLabel(agent, version, node) });
}

export async function holdPausedStep(write: Write, step: Pick<StepJob, 'stepId' | 'runId' | 'agent'>): Promise<void> {
  await setAside(write, step, { kind: 'paused', id: step.agent });
}

async function setAside(write: Write, { stepId, runId }: Pick<StepJob, 'stepId' | 'runId'>, wait: Wait): Promise<void> {
  await lockRun(write, runId);
  const stranded = await write.sql.$executeRaw`
    UPDATE steps SET status = 'stranded', due_at = NULL, waits = ${json([wait])}
    WHERE id = ${stepId}::uuid AND status = 'ready' AND NOT is_claimed`;
  if (stranded === 0) return;
  await releaseSlots(write, { stepIds: [stepId] });
  await refreshStatus(write, runId);
}

/** Stranded steps that one of these nodes can run. A settling step needs only its version, since its node does not run. */
export function rescuableSteps(sql: Sql, nodes: string[], limit: number): Promise<{ stepId: string; runId: string }[]> {
  return sql.$queryRaw`
    SELECT s.id AS "stepId", r.id AS "runId" FROM steps s JOIN runs r ON r.id = s.run_id
    WHERE s.status = 'stranded' AND NOT ${IS_PAUSED}
      AND concat_ws('/', r.agent, r.version, CASE WHEN s.is_settling THEN '__start__' ELSE s.node END) = ANY(${nodes}::text[])
    LIMIT ${limit}::int`;
}

export async function rescueStep(write: Write, { stepId, runId }: { stepId: string; runId: string }): Promise<void> {
  await lockRun(write, runId);
  const [rescued] = await write.sql.$queryRaw<{ backlog: string | null }[]>`
    UPDATE steps SET status = 'delayed', waits = ${WAITS_IN_BACKLOG} WHERE id = ${stepId}::uuid AND status = 'stranded' RETURNING line AS backlog`;
  if (!rescued?.backlog) return wakeSteps(write, rescued ? [stepId] : []);
  // A whole flood may have been stranded, so a run that has yet to begin goes back to its backlog.
  write.after.backlogs.add(rescued.backlog);
  await refreshStatus(write, runId);
}

export function nodeLabel(agent: string, version: number, node: string): string {
  return `${agent}/${version}/${node}`;
}
