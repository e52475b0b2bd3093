import { v7 as uuid } from 'uuid';
import type { Failure } from '../../graph/errors.ts';
import type { JsonObject } from '../../graph/json.ts';
import { audit, type Actor } from '../audit/record.ts';
import { databaseTime, fromNow, instant, json, lockName, type Sql, type Write } from '../db/database.ts';
import type { Schedule } from '../db/generated/client.ts';
import { conflict } from '../requests/refusal.ts';
import { nextTick, type CronRule } from './cron.ts';

const MAX_SCHEDULES = 10_000;

interface Author {
  tenant: string;
  actor: Actor;
}

type ScheduleToStore = CronRule & Pick<Schedule, 'agent' | 'userId' | 'description'> & { submission: object };

export interface Tick extends CronRule, Author {
  scheduleId: string;
  at: Date;
  submission: JsonObject;
  /** It has been tried, and left due. */
  isRetry: boolean;
  restoredFrom: Date | null;
}

async function nextFromNow(sql: Sql, rule: CronRule): Promise<Date | null> {
  return nextTick(rule, new Date(await databaseTime(sql)));
}

export async function insertSchedule(write: Write, { tenant, actor }: Author, given: ScheduleToStore): Promise<string> {
  const { sql } = write;
  const { agent, userId, description, cron, timeZone, submission } = given;
  await lockName(write, `schedules:${tenant}`);
  if ((await sql.schedule.count({ where: { tenant } })) >= MAX_SCHEDULES)
    throw conflict('SCHEDULE_LIMIT', `A tenant may have ${MAX_SCHEDULES} schedules. Delete one first.`);
  const id = uuid();
  await sql.$executeRaw`
    INSERT INTO schedules (id, tenant, agent, user_id, description, cron, time_zone, submission, due_at, created_by)
    VALUES (${id}::uuid, ${tenant}, ${agent}, ${userId}, ${description}, ${cron}, ${timeZone}, ${json(submission)},
      ${instant(await nextFromNow(sql, given))}, ${actor})`;
  // The record outlives an erasure, so it names neither the user nor the input.
  await audit(write, { tenant, actor, action: 'schedule.created', detail: { scheduleId: id, agent, cron, timeZone } });
  return id;
}

export async function setPaused(
  write: Write,
  { tenant, actor }: Author,
  schedule: CronRule & { id: string },
  isPaused: boolean,
): Promise<void> {
  const { sql } = write;
  const { count } = await sql.schedule.updateMany({
    where: { id: schedule.id, tenant, dueAt: isPaused ? { not: null } : null },
    data: { dueAt: isPaused ? null : await nextFromNow(sql, schedule) },
  });
  const action = isPaused ? 'schedule.paused' : 'schedule.resumed';
  if (count === 1) await audit(write, { tenant, actor, action, detail: { scheduleId: schedule.id } });
}

/** Returns how many there were. It waits for a tick that is being submitted, and none follows it. */
export async function deleteSchedules(
  write: Write,
  { tenant, actor }: Author,
  which: { id: string } | { userId: string },
): Promise<number> {
  const { id = null, userId = null }: { id?: string | null; userId?: string | null } = which;
  const deleted = await write.sql.$queryRaw<{ scheduleId: string }[]>`
    DELETE FROM schedules WHERE tenant = ${tenant} AND (id = ${id}::uuid OR user_id = ${userId})
    RETURNING id AS "scheduleId"`;
  for (const detail of deleted) await audit(write, { tenant, actor, action: 'schedule.deleted', detail });
  return deleted.length;
}

/**
 * The due ticks of these agents, with retries last so that they hold up no other. A tick of any other agent is given
 * once, when no worker has taken it for a lease, so that its schedule can say why. Tenants take turns, each with its oldest
 * first. Ties fall at random, so that workers that look together do not all wait on the same rows.
 */
export function dueTicks(sql: Sql, agents: string[], leaseMs: number, limit: number): Promise<Tick[]> {
  return sql.$queryRaw`
    WITH taken AS (
      SELECT id, is_retry, row_number() OVER (PARTITION BY is_retry, tenant ORDER BY due_at, lot) AS turn, lot
      FROM (
        SELECT id, tenant, due_at, last_tick_at IS NOT DISTINCT FROM due_at AS is_retry, random() AS lot FROM schedules
        WHERE due_at <= now()
          AND (agent = ANY(${agents}::text[]) OR (due_at <= ${fromNow(-leaseMs)} AND last_tick_at IS DISTINCT FROM due_at))
      ) AS due
      ORDER BY is_retry, turn, lot LIMIT ${limit}
    )
    SELECT id AS "scheduleId", tenant, created_by AS actor, cron, time_zone AS "timeZone", submission,
      due_at AS at /* never null: at */, is_retry AS "isRetry", restored_from AS "restoredFrom"
    FROM taken JOIN schedules USING (id) ORDER BY is_retry, turn, lot`;
}

/** Whether the tick is still due. If so, its schedule cannot be paused or deleted until the transaction ends. */
export async function holdTick({ sql }: Write, { scheduleId, at }: Tick): Promise<boolean> {
  const rows = await sql.$queryRaw<unknown[]>`
    SELECT 1 AS held FROM schedules WHERE id = ${scheduleId}::uuid AND due_at = ${instant(at)} FOR UPDATE`;
  return rows.length === 1;
}

/** The schedule's latest run, if that has yet to begin. */
export async function queuedRunOf({ sql }: Write, { scheduleId }: Tick): Promise<string | undefined> {
  const [run] = await sql.$queryRaw<{ id: string }[]>`
    SELECT r.id FROM schedules s JOIN runs r ON r.id = s.last_run_id WHERE s.id = ${scheduleId}::uuid AND r.status = 'queued'`;
  return run?.id;
}

export type TickOutcome = { runId: string } | { error: Failure; staysDue: boolean };

/** The first outcome of a tick stands, except that a run replaces an error. A tick with no run leaves the latest run noted. */
export async function settleTick({ sql }: Write, tick: Tick, outcome: TickOutcome): Promise<void> {
  const { runId = null, error, staysDue }: { runId?: string | null; error?: Failure; staysDue?: boolean } = outcome;
  const at = instant(tick.at);
  await sql.$executeRaw`
    UPDATE schedules SET last_tick_at = ${at}, last_run_id = coalesce(${runId}::uuid, last_run_id), last_error = ${json(error)},
      due_at = CASE WHEN due_at = ${at} THEN ${staysDue ? at : instant(await nextFromNow(sql, tick))} ELSE due_at END,
      restored_from = CASE WHEN ${Boolean(staysDue)}::boolean THEN restored_from END
    WHERE id = ${tick.scheduleId}::uuid
      AND (due_at = ${at} OR (${runId}::uuid IS NOT NULL AND (last_tick_at IS NULL OR last_tick_at <= ${at})))`;
}
