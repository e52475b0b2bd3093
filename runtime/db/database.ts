/**
 * Locks are taken in one order: what is waited for, a run, its steps, their slots by name, guards and allowances, and last the run's thread.
 * Whoever changes a run, or a step's status, locks the run first.
 */

import { randomUUID } from 'node:crypto';
import { parse, v7 } from 'uuid';
import type { LiveEvent } from '../../engine/journal.ts';
import type { Json } from '../../graph/json.ts';
import type { ReadyStep } from '../steps/ready-step.ts';
import { Prisma, type ChildCancel } from './generated/client.ts';

export type Sql = Prisma.TransactionClient;

/** As much of `Sql` as a raw query needs. */
export interface RawSql {
  $queryRaw<Rows>(text: TemplateStringsArray, ...values: unknown[]): Promise<Rows>;
}

/** Prisma's defaults give up after seconds, which a busy pool or an erasure can take. Each statement has its own deadline. */
export const TRANSACTION = { maxWait: 60_000, timeout: 86_400_000 };

export interface StepJob {
  stepId: string;
  runId: string;
  dispatch: number;
  agent: string;
  version: number;
  node: string;
  /** The step whose commit opens this one, if the job does not wait for that commit. */
  after?: string | undefined;
  /** It takes its run's input in, and `node` is the one that it may go on to. */
  isOpening?: true | undefined;
  /** BullMQ's options, for a job that does not simply join the end of its queue. */
  place?: { lifo: true } | { priority: number } | undefined;
}

/** What readers and workers hear of a run. `step` and `status` only say that the database has news. */
export type RunSignal = LiveEvent | { type: 'step' } | { type: 'status' };

/** What must follow a commit. If the process dies first, the sweeper finds all of it again. */
export class Followups {
  readonly jobs: StepJob[] = [];
  /** New steps that may start, as `loadSteps` would give them, where the write knows that much. */
  readonly opened: ReadyStep[] = [];
  /** Steps that a slot was granted to. */
  readonly granted: string[] = [];
  readonly timers: { stepId: string; inMs: number }[] = [];
  /** Threads with a run that waits for its turn. */
  readonly threads: string[] = [];
  /** Runs that have ended, and that others wait for. */
  readonly awaited: string[] = [];
  readonly childCancels: ChildCancel[] = [];
  /** Backlogs that hold runs back, and may have room for them. */
  readonly backlogs = new Set<string>();
  readonly signals: { runId: string; signal: RunSignal }[] = [];
  /** Runs whose steps in flight should stop. */
  readonly stopped: string[] = [];
  readonly ended: { agent: string; status: string }[] = [];

  announce(runId: string, type: 'step' | 'status'): void {
    this.signals.push({ runId, signal: { type } });
  }
}

/** One write to the store: a transaction, or a single statement. */
export interface Write {
  sql: Sql;
  /** The same, for the statements of every step. Outside a transaction it is the backend's `direct`. */
  direct: RawSql;
  leaseMs: number;
  after: Followups;
}

export function fromNow(ms: number): Prisma.Sql {
  return Prisma.sql`now() + ${ms}::float8 * interval '1 millisecond'`;
}

/** When the sweeper should see that a step's job still exists. */
export function jobCheckTime({ leaseMs }: Write): Prisma.Sql {
  return fromNow(leaseMs / 3);
}

/** A number is in epoch milliseconds. */
export function instant(at: Date | number | null): Prisma.Sql {
  return Prisma.sql`to_timestamp(${at?.valueOf() ?? null}::float8 / 1000)`;
}

/** A payload as text, with nothing as SQL's null. Inside another JSON document, text keeps an escaped NUL intact. */
export function jsonText(value: unknown): string | null {
  return value === undefined || value === null ? null : JSON.stringify(value);
}

/** Payloads are written this way, since Prisma's typed client gives some JSON keys and values meanings of its own. */
export function json(value: unknown): Prisma.Sql {
  return Prisma.sql`${jsonText(value)}::text::json`;
}

/** For a column that is never SQL's null. */
export function requiredJson(value: Json): Prisma.Sql {
  return Prisma.sql`${JSON.stringify(value)}::text::json`;
}

/**
 * A table of the given rows, for a statement that handles a batch. `columns` is their SQL definition. The planner takes it
 * for 100 rows, and may join it by reading the other table whole. So read the first table by `id = ANY(ARRAY(SELECT …))`,
 * which it takes for a few rows. Join further tables by key alone: a join that also has the list may read it again for each row.
 */
export function rowsOf(rows: object[], columns: string): Prisma.Sql {
  return Prisma.sql`json_to_recordset(${JSON.stringify(rows)}::text::json) AS given(${Prisma.raw(columns)})`;
}

/**
 * Limits nothing. The planner takes it for a tenth of the rows in a plan that can be kept, and so keeps that plan. Without it, a
 * statement that was cheap while its tables were small is planned anew for every call, long after they have grown.
 */
export const KEEP_PLAN = Prisma.sql`LIMIT ${null}::int`;

/** An array whose length the planner cannot see. If it could, it would plan the statement again for every call. */
export function listOf(values: string[], type: 'uuid' | 'text'): Prisma.Sql {
  return Prisma.sql`ARRAY(SELECT json_array_elements_text(${JSON.stringify(values)}::text::json)::${Prisma.raw(type)})`;
}

/** Joins the conditions that are given. What is not SQL stands for a filter that was left out. */
export function allOf(conditions: (Prisma.Sql | '' | false | null | undefined)[]): Prisma.Sql {
  return Prisma.join(conditions.filter(Boolean), ' AND ');
}

export const OPEN_STEP = Prisma.sql`('ready', 'delayed', 'waiting', 'stranded')`;

/** Picks a run's open steps. They are all in its last round, so the index finds them however long the run is. */
export function openStepsOf(runId: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`run_id = ${runId} AND round = (SELECT max(round) FROM steps WHERE run_id = ${runId}) AND status IN ${OPEN_STEP}`;
}

/** A `StepJob`, from a row `s` of steps and a row `r` of runs. */
export const JOB_COLUMNS = Prisma.sql`s.id AS "stepId", r.id AS "runId", s.dispatch, r.agent, r.version, s.node`;

export async function databaseTime(sql: Sql): Promise<number> {
  const [row] = await sql.$queryRaw<
    [{ now: number }]
  >`SELECT extract(epoch FROM clock_timestamp())::float8 * 1000 AS now`;
  return Math.floor(row.now);
}

/** Makes the transactions that lock this name take turns, where there is no row to lock. */
export async function lockName({ sql }: Pick<Write, 'sql'>, name: string): Promise<void> {
  await sql.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`;
}

/** In order of time only to the millisecond. A plain `v7` asks the system for random bytes each time, which is far slower. */
export function quickId(): string {
  return v7({ random: parse(randomUUID()) });
}
