/**
 * A BullMQ queue is first in, first out, so one tenant's flood would stand before everyone else's runs. Runs that have yet
 * to begin therefore form a backlog for each tenant and queue, which the column `line` of their first step names.
 * Only its head has jobs. The rest are held: they wait in PostgreSQL.
 */
import type { Sql, StepJob, Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { wakeSteps } from '../steps/wake-steps.ts';

/**
 * How many runs of a backlog have jobs: enough to keep workers busy until it is next advanced. Statements that overlap do not
 * count each other's runs, so each may fill it. An exact count would make a tenant's submissions take turns on a lock.
 */
export const BACKLOG_WINDOW = 128;
/** With this many ahead of it a run begins only on a worker that has no other step to take. */
const LOW_PRIORITY_FROM = 16;

export const WAITS_IN_BACKLOG = Prisma.sql`'[{"kind":"slot"}]'::json`;

/** The status is no parameter, or a prepared statement could not use the partial index. */
function inBacklog(backlog: Prisma.Sql, status: 'ready' | 'delayed'): Prisma.Sql {
  return Prisma.sql`steps WHERE line = ${backlog} AND status = ${Prisma.raw(`'${status}'`)}`;
}

/** The highest priority among the runs that are held, if any is. `EXISTS` could be planned as a join that reads every step. */
export function firstHeld(backlog: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(SELECT priority FROM ${inBacklog(backlog, 'delayed')} ORDER BY priority DESC LIMIT 1)`;
}

function countWithJobs(backlog: Prisma.Sql, priority: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(SELECT count(*)::int FROM ${inBacklog(backlog, 'ready')} AND priority >= ${priority})`;
}

/** How many are ahead of a newcomer, counted no further than the window. Those of a lower priority never are. */
export function aheadIn(backlog: Prisma.Sql, priority: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`CASE WHEN ${firstHeld(backlog)} >= ${priority} THEN ${BACKLOG_WINDOW}::int ELSE ${countWithJobs(backlog, priority)} END`;
}

/**
 * Where the job that begins a run goes. BullMQ takes jobs with no `priority` first, and then the lowest. The queue is shared,
 * so all long backlogs get the same one there: no tenant can outbid another.
 */
export function placeInQueue(priority: number, ahead: number): StepJob['place'] {
  if (priority < 0) return { priority: 1 - priority };
  if (ahead >= LOW_PRIORITY_FROM) return { priority: 1 };
  return priority > 0 && ahead === 0 ? { lifo: true } : undefined;
}

/** Gives jobs to as many held runs as the window has room for. Two workers at once pick the same ones, which is harmless. */
export async function advanceBacklog(write: Write, name: string): Promise<void> {
  const backlog = Prisma.sql`${name}`;
  const next = await write.sql.$queryRaw<{ id: string; priority: number }[]>`
    SELECT id, priority /* never null: priority */ FROM ${inBacklog(backlog, 'delayed')} ORDER BY priority DESC, id
    LIMIT greatest(0, ${BACKLOG_WINDOW}::int - ${countWithJobs(backlog, firstHeld(backlog))})`;
  await wakeSteps(
    write,
    next.map(({ id }) => id),
  );
  const woken = new Map(write.after.jobs.splice(0).map((job) => [job.stepId, job]));
  for (const { id, priority } of next) {
    const job = woken.get(id);
    if (job) write.after.jobs.push({ ...job, place: placeInQueue(priority, BACKLOG_WINDOW) });
  }
}

/** It hops through the index from one backlog to the next, so their lengths do not matter. */
export async function backlogsWithHeldRuns(sql: Sql): Promise<string[]> {
  const rows = await sql.$queryRaw<{ name: string }[]>`
    WITH RECURSIVE backlogs(name) AS (
      SELECT ''
      UNION ALL SELECT (SELECT min(line) FROM steps WHERE line > name AND status IN ('ready', 'delayed'))
      FROM backlogs WHERE name IS NOT NULL
    )
    SELECT name FROM backlogs WHERE ${firstHeld(Prisma.sql`name`)} IS NOT NULL`;
  return rows.map(({ name }) => name);
}

/** By queue, the steps that are due and have no job: those that a backlog holds, and those that were set aside. */
export function heldSteps(sql: Sql): Promise<{ agent: string; version: number; count: number; since: Date }[]> {
  return sql.$queryRaw`
    SELECT agent, version, sum(count)::int AS count, min(since) AS since FROM (
      SELECT split_part(line, '/', -2) AS agent, split_part(line, '/', -1)::int AS version, count(*), min(created_at) AS since
      FROM steps WHERE line IS NOT NULL AND status = 'delayed' GROUP BY line
      UNION ALL SELECT r.agent, r.version, count(*), min(s.created_at)
      FROM steps s JOIN runs r ON r.id = s.run_id WHERE s.status = 'stranded' GROUP BY 1, 2
    ) AS held GROUP BY 1, 2`;
}
