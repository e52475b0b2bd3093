/**
 * A BullMQ queue is first in, first out, so one tenant's flood would stand before everyone else's runs. Runs that have yet
 * to begin therefore form a line for each tenant and queue. Only its head has jobs, and the rest waits in PostgreSQL.
 */
import type { Sql, StepJob, Write } from './database.ts';
import { Prisma } from './generated/client.ts';
import { wakeSteps } from './wake-steps.ts';

/** How many of a line have jobs: enough to keep workers fed until the line is next advanced. */
export const LINE_WINDOW = 128;
/** From this length on a line is a backlog, whose runs begin only on a worker that has no other step to take. */
const BACKLOG = 16;
export const MAX_PRIORITY = 100;

/** The status is no parameter, or a prepared statement could not use the partial index. */
function inLine(line: Prisma.Sql, status: 'ready' | 'delayed'): Prisma.Sql {
  return Prisma.sql`steps WHERE line = ${line} AND status = ${Prisma.raw(`'${status}'`)}`;
}

/** True or null. `EXISTS` could be planned as a join that reads every step. */
export function holdsRuns(line: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(SELECT true FROM ${inLine(line, 'delayed')} ORDER BY priority DESC LIMIT 1)`;
}

/** How many are ahead of a newcomer, counted no further than the window. Nobody passes one who is held. */
export function aheadIn(line: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`CASE WHEN ${holdsRuns(line)} THEN ${LINE_WINDOW}::int
    ELSE (SELECT count(*)::int FROM ${inLine(line, 'ready')}) END`;
}

/** Where the job that begins a run goes in its queue. BullMQ takes jobs with no `priority` first, and then the lowest. */
export function placeInQueue(priority: number, ahead: number): StepJob['place'] {
  if (priority < 0 || ahead >= BACKLOG) return { priority: MAX_PRIORITY + 1 - priority };
  return priority > 0 ? { lifo: true } : undefined;
}

/** Gives jobs to as many held runs as the window has room for. Two workers at once pick the same ones, which is harmless. */
export async function advanceLine(write: Write, name: string): Promise<void> {
  const line = Prisma.sql`${name}`;
  const next = await write.sql.$queryRaw<{ id: string; priority: number }[]>`
    SELECT id, priority FROM ${inLine(line, 'delayed')} ORDER BY priority DESC, id
    LIMIT greatest(0, ${LINE_WINDOW}::int - (SELECT count(*) FROM ${inLine(line, 'ready')}))`;
  const priorities = new Map(next.map(({ id, priority }) => [id, priority]));
  await wakeSteps(write, [...priorities.keys()]);
  for (const job of write.after.jobs) job.place = placeInQueue(priorities.get(job.stepId) ?? 0, LINE_WINDOW);
  write.after.jobs.sort((a, b) => a.stepId.localeCompare(b.stepId));
}

/** It hops through the index from one line to the next, so their lengths do not matter. */
export async function linesWithHeldRuns(sql: Sql): Promise<string[]> {
  const rows = await sql.$queryRaw<{ name: string }[]>`
    WITH RECURSIVE lines(name) AS (
      SELECT ''
      UNION ALL SELECT (SELECT min(line) FROM steps WHERE line > name AND status IN ('ready', 'delayed'))
      FROM lines WHERE name IS NOT NULL
    )
    SELECT name FROM lines WHERE ${holdsRuns(Prisma.sql`name`)}`;
  return rows.map(({ name }) => name);
}
