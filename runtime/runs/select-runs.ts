import type { Wait } from '../../engine/journal.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Json, JsonObject } from '../../graph/json.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import type { Money } from '../../sdk/money.ts';
import type { RunStatus, RunSummary, UndoReport } from '../../sdk/runs.ts';
import type { Access } from '../access/ownership.ts';
import { AMOUNT_PAID, IS_UNDONE, USAGE } from '../calls/read-calls.ts';
import {
  allOf,
  instant,
  KEEP_PLAN,
  listOf,
  OPEN_STEP,
  openStepsOf,
  rowsOf,
  type RawSql,
  type Sql,
} from '../db/database.ts';
import { Prisma, type Run } from '../db/generated/client.ts';
import { isMatch, type RunMatch } from '../search/run-match.ts';
import { labelOf } from './labels.ts';

export interface RunFilter {
  match?: RunMatch | undefined;
  status?: RunStatus | undefined;
  agent?: string | undefined;
  userId?: string | undefined;
  threadId?: string | undefined;
  threadKey?: string | undefined;
  parentId?: string | undefined;
  metadata?: Record<string, string | number | boolean> | undefined;
  from?: string | undefined;
  to?: string | undefined;
  endedFrom?: string | undefined;
  endedBefore?: string | undefined;
  waitingFor?: Wait['kind'] | undefined;
  live?: boolean | undefined;
  cursor?: string | undefined;
  limit: number;
}

type Columns = 'id' | 'tenant' | 'priority' | 'agent' | 'version' | 'threadId' | 'userId' | 'parentRunId' | 'status';

export type RunAction = 'retry' | 'cancel';

const MAY_RETRY = Prisma.sql`(status = 'failed' AND undo IS NULL)`;
const MAY_CANCEL = Prisma.sql`(finished_at IS NULL AND ending IS NULL)`;

export interface StoredRun extends Pick<
  Run,
  Columns | 'parentThreadId' | 'checkpoint' | 'handoffId' | 'traceparent' | 'createdAt' | 'finishedAt'
> {
  ending: 'failed' | 'cancelled' | null;
  isRestored: boolean;
  input: JsonObject | null;
  metadata: JsonObject;
  reply: string | null;
  error: Failure | null;
  /** By step. */
  waits: Wait[][] | null;
  interrupts: { id: string; args: { value: Json; to: 'staff' | 'user' } }[] | null;
  effects:
    | (Omit<RunSummary['effects'][number], 'isUndone' | 'paid'> & {
        id: string;
        isUndone: boolean;
        paid: number | null;
      })[]
    | null;
  paid: (Money & { tool: string })[] | null;
  declined: string[] | null;
  tool: string | null;
  /** The detail of its `run.forked` record. */
  fork: { fromRunId: string; fromStepId: string } | null;
  undo: UndoReport | null;
  usage: Usage;
  cache: { hits: number; savedTokens: number };
}

/** The newest is first. */
export function selectRuns(
  sql: Sql,
  access: Access,
  filter: RunFilter & { withInput?: boolean },
): Promise<StoredRun[]> {
  return select(sql, Prisma.sql`${conditions(access, filter)} ORDER BY id DESC LIMIT ${filter.limit}::int`, filter);
}

export function selectRunsById(sql: RawSql, ids: string[]): Promise<StoredRun[]> {
  return select(sql, Prisma.sql`id = ANY(${listOf(ids, 'uuid')}) AND NOT is_post ${KEEP_PLAN}`, { withInput: true });
}

export async function countRuns(
  sql: Sql,
  access: Access,
  filter: RunFilter,
): Promise<Record<'count' | RunAction, number>> {
  const [counts] = await sql.$queryRaw<[{ count: number; retry: number; cancel: number }]>`
    SELECT count(*)::int AS count, count(*) FILTER (WHERE ${MAY_RETRY})::int AS retry, count(*) FILTER (WHERE ${MAY_CANCEL})::int AS cancel
    FROM runs r WHERE ${conditions(access, filter)}`;
  return counts;
}

/** Those that allow the action. The newest is first, so that no run gets its turn on a thread only to be cancelled. */
export async function idsOfRuns(sql: Sql, access: Access, filter: RunFilter, action: RunAction): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    SELECT id FROM runs r WHERE ${conditions(access, filter)} AND ${action === 'retry' ? MAY_RETRY : MAY_CANCEL}
    ORDER BY id DESC LIMIT ${filter.limit}::int`;
  return rows.map(({ id }) => id);
}

/** One statement, so that a run's status agrees with what it is said to wait for. */
function select(sql: RawSql, which: Prisma.Sql, { withInput }: { withInput?: boolean }): Promise<StoredRun[]> {
  return sql.$queryRaw`
    SELECT id, tenant, priority, agent, version, thread_id AS "threadId", user_id AS "userId", parent_run_id AS "parentRunId", status::text,
      ending::text, restored_from IS NOT NULL AS "isRestored", checkpoint, ${withInput ? Prisma.sql`input` : Prisma.sql`NULL::json`} AS input, metadata, reply, error, undo,
      parent_thread_id AS "parentThreadId", handoff_id AS "handoffId", traceparent, created_at AS "createdAt", finished_at AS "finishedAt",
      (SELECT json_agg(waits ORDER BY position) FROM steps
       WHERE r.finished_at IS NULL AND ${openStepsOf(Prisma.sql`r.id`)} AND waits IS NOT NULL) AS waits,
      (SELECT json_agg(json_build_object('id', c.id, 'args', c.args) ORDER BY s.position, c.position)
       FROM calls c JOIN steps s ON s.id = c.step_id
       WHERE r.finished_at IS NULL AND r.ending IS NULL AND c.run_id = r.id AND c.kind = 'interrupt' AND c.status = 'pending'
         AND c.attempts > 0 AND s.status IN ${OPEN_STEP}) AS interrupts,
      (SELECT json_agg(json_build_object('id', c.id, 'tool', c.name, 'status', c.status, 'result', c.result, 'isUndone', ${IS_UNDONE},
                'paid', c.paid, 'args', coalesce(c.sent_args, (SELECT args FROM approvals WHERE call_id = c.id AND status = 'approved'), c.args))
              ORDER BY c.created_at, c.position)
       FROM calls c WHERE run_id = r.id AND effect IS NOT NULL AND status IN ('started', 'unknown', 'succeeded')) AS effects,
      (SELECT json_agg(json_build_object('tool', name, 'amount', amount, 'currency', currency) ORDER BY since, name, currency) FROM (
         SELECT name, currency, sum(${AMOUNT_PAID}) AS amount, min(sent_at) AS since FROM calls c
         WHERE run_id = r.id AND currency IS NOT NULL AND status = 'succeeded' AND c.paid IS DISTINCT FROM 0
           AND undoes IS NULL AND NOT ${IS_UNDONE} GROUP BY name, currency) AS totals) AS paid,
      (SELECT json_agg(DISTINCT name) FROM calls WHERE run_id = r.id AND effect IS NOT NULL AND (status = 'failed' OR paid = 0)) AS declined,
      (SELECT name FROM calls WHERE r.agent LIKE '%.call' AND run_id = r.id AND kind = 'tool' ORDER BY created_at LIMIT 1) AS tool,
      (SELECT detail FROM audit_records WHERE r.is_fork AND run_id = r.id AND action = 'run.forked' LIMIT 1) AS fork,
      (SELECT ${USAGE} FROM calls WHERE run_id = r.id) AS usage,
      (SELECT json_build_object('hits', count(cache_match), 'savedTokens', coalesce(sum(saved_tokens), 0))
       FROM calls WHERE run_id = r.id) AS cache
    FROM runs r WHERE ${which}`;
}

function conditions({ tenant, userId: owner }: Access, filter: RunFilter): Prisma.Sql {
  const {
    status,
    agent,
    userId,
    threadId,
    threadKey,
    parentId,
    metadata = {},
    live,
    cursor,
    from,
    to,
    waitingFor,
  } = filter;
  const { sql } = Prisma;
  return allOf([
    sql`tenant = ${tenant} AND NOT is_post`,
    owner === null ? sql`user_id IS NULL` : owner !== undefined && sql`user_id = ${owner}`,
    filter.match && isMatch(filter.match, sql`r.id`),
    status && sql`status = ${status}::run_status`,
    agent && sql`agent = ${agent}`,
    userId && sql`user_id = ${userId}`,
    threadId && sql`thread_id = ${threadId}::uuid`,
    threadKey && sql`thread_id IN (SELECT id FROM threads WHERE key = ${threadKey})`,
    // The index is on the parent's thread.
    parentId &&
      sql`parent_run_id = ${parentId}::uuid AND parent_thread_id = (SELECT thread_id FROM runs WHERE id = ${parentId}::uuid)`,
    Object.keys(metadata).length > 0 && hasLabels(tenant, metadata),
    live && sql`finished_at IS NULL`,
    cursor && sql`id < ${cursor}::uuid`,
    from && sql`created_at >= ${instant(Date.parse(from))}`,
    to && sql`created_at < ${instant(Date.parse(to))}`,
    filter.endedFrom && sql`finished_at >= ${instant(Date.parse(filter.endedFrom))}`,
    filter.endedBefore && sql`finished_at < ${instant(Date.parse(filter.endedBefore))}`,
    waitingFor &&
      sql`status IN ('queued', 'running', 'waiting') AND EXISTS (
      SELECT FROM steps, json_array_elements(waits) AS wait
      WHERE run_id = r.id AND waits IS NOT NULL AND wait->>'kind' = ${waitingFor})`,
  ]);
}

/** The first label finds the runs in the order of their ids, and the rest are checked on each. */
function hasLabels(tenant: string, metadata: NonNullable<RunFilter['metadata']>): Prisma.Sql {
  const fields = Object.entries(metadata).map(([key, value]) => ({ key, value: String(value) }));
  const labels = Prisma.sql`
    SELECT ${labelOf(Prisma.sql`${tenant}::text`, Prisma.sql`key`, Prisma.sql`value`)} AS wanted FROM ${rowsOf(fields, 'key text, value text')}`;
  return Prisma.sql`id IN (SELECT run_id FROM run_labels WHERE label = (${labels} LIMIT 1))
    AND ARRAY(${labels}) <@ ARRAY(SELECT label FROM run_labels WHERE run_id = r.id)`;
}
