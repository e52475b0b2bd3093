import { v7 as uuid } from 'uuid';
import { digestOf } from '../../engine/digest.ts';
import type { JsonObject } from '../../graph/json.ts';
import { START } from '../../graph/routing.ts';
import type { Hit } from '../../sdk/guardrails/guardrail.ts';
import { IS_PAUSED } from '../agents/pause-agent.ts';
import type { Actor } from '../audit/record.ts';
import { jobCheckTime, jsonText, KEEP_PLAN, rowsOf, type StepJob, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { aheadIn, BACKLOG_WINDOW, placeInQueue, WAITS_IN_BACKLOG } from '../queue/backlog.ts';
import { notFound } from '../requests/refusal.ts';
import type { ReadyStep } from '../steps/ready-step.ts';
import type { KeyUse } from './idempotency.ts';
import { insertLabels } from './labels.ts';
import { keepFromErasure } from './lock-run.ts';

export interface NewRun {
  id: string;
  tenant: string;
  agent: string;
  version: number;
  userId: string | null;
  /** Names a thread that exists. With neither this nor a key, the run gets a thread of its own. */
  threadId?: string | undefined;
  threadKey?: string | undefined;
  requestedBy: Actor;
  parent?: { runId: string; threadId: string } | undefined;
  isPost?: boolean | undefined;
  isFork?: boolean | undefined;
  /** What its calls' ids are made from. It must be as unique as the run's id, which serves without it. */
  keySeed?: string | undefined;
  /** The time of the backup, if this run may have been made before in a database that has since been replaced by it. */
  restoredFrom?: Date | null | undefined;
  /** What the audit trail calls it, if not `run.submitted`. */
  action?: 'message.posted' | 'state.updated';
  detail?: JsonObject;
  input: JsonObject;
  /** The guardrails that masked something in the input. Its first step acts on them. */
  hits: Hit[];
  metadata: JsonObject;
  traceparent: string;
  priority?: number | undefined;
  /** An idempotency key to take with it. If that has been used, the run is not stored. */
  once?: KeyUse | undefined;
}

export function threadKeyDigest({
  tenant,
  agent,
  userId,
  threadKey,
}: Pick<NewRun, 'tenant' | 'agent' | 'userId' | 'threadKey'>): string | null {
  return threadKey === undefined ? null : digestOf([tenant, agent, userId, threadKey]);
}

export interface Turn {
  threadId: string;
  turn: number;
}

type Stored = Turn &
  Omit<StepJob, 'dispatch' | 'node'> & {
    isActive: boolean;
    backlog: string | null;
    ahead: number;
    priority: number;
    isPaused: boolean;
  };

/** In characters. A worker keeps many opened steps in memory, so it reads a larger input back when it needs it. */
const MAX_OPENED_INPUT = 8192;

const COLUMNS = `id uuid, step_id uuid, thread_id uuid, tenant text, agent text, version int, user_id text, key text, key_digest text,
  requested_by text, parent_run_id uuid, parent_thread_id uuid, is_post boolean, is_fork boolean, input text, metadata text,
  traceparent text, task text, priority int, action text, detail text, once_key text, once_body text, key_seed text,
  restored_from timestamptz`;

function rowOf(run: NewRun): Record<string, unknown> & { input: string } {
  return {
    id: run.id,
    step_id: uuid(),
    thread_id: run.threadId ?? uuid(),
    tenant: run.tenant,
    agent: run.agent,
    version: run.version,
    user_id: run.userId,
    key: run.threadKey,
    key_digest: threadKeyDigest(run),
    requested_by: run.requestedBy,
    parent_run_id: run.parent?.runId,
    parent_thread_id: run.parent?.threadId,
    is_post: run.isPost ?? false,
    is_fork: run.isFork ?? false,
    input: JSON.stringify(run.input),
    metadata: jsonText(run.metadata),
    traceparent: run.traceparent,
    task: jsonText(run.hits.length > 0 ? { hits: run.hits } : null),
    priority: run.priority ?? 0,
    action: run.action ?? 'run.submitted',
    detail: jsonText(run.detail),
    once_key: run.once?.keyDigest,
    once_body: run.once?.bodyDigest,
    key_seed: run.keySeed,
    restored_from: run.restoredFrom,
  };
}

const NEXT_TURN = Prisma.sql`turns = t.turns + 1, active_turn = coalesce(t.active_turn, t.turns + 1)`;
const ON_NEW_OR_KEYED_THREAD = Prisma.sql`
  INSERT INTO threads AS t (id, tenant, agent, user_id, key, key_digest, version, turns, active_turn)
  SELECT thread_id, tenant, agent, user_id, key, key_digest, version, 1, 1 FROM b
  ON CONFLICT (key_digest) DO UPDATE SET ${NEXT_TURN}, version = greatest(t.version, excluded.version)`;
/**
 * A thread that is named by its id is never made here, or a run could bring back one that has just been erased. The first run
 * on an empty thread settles whose it is, so of two that race for it the second may no longer fit.
 */
const ON_NAMED_THREAD = Prisma.sql`
  UPDATE threads t SET ${NEXT_TURN}, version = greatest(t.version, b.version), agent = b.agent, user_id = b.user_id
  FROM b WHERE t.id = (SELECT thread_id FROM b) AND (t.turns = 0 OR (t.agent = b.agent AND t.user_id IS NOT DISTINCT FROM b.user_id))`;

export async function insertRun(write: Write, run: NewRun): Promise<Turn> {
  if (run.parent) await keepFromErasure(write, run.parent.runId);
  const [turn] = await insertRuns(write, [run]);
  if (!turn) throw notFound('thread');
  return turn;
}

/**
 * Stores runs with their first steps in one statement: one run, or many that each get a thread of their own. A run takes the
 * next turn on its thread, and joins its tenant's backlog if the thread was idle. That is decided on the locked thread row, so
 * it cannot miss a run that is just ending.
 */
export async function insertRuns(write: Write, runs: NewRun[]): Promise<(Turn | undefined)[]> {
  const sent = runs.map(rowOf);
  const rows = await write.direct.$queryRaw<Stored[]>`
    WITH sent AS (
      SELECT * FROM ${rowsOf(sent, COLUMNS)} ${KEEP_PLAN}
    ), keyed AS (
      INSERT INTO submissions (key_digest, body_digest, run_id)
      SELECT once_key, once_body, id FROM sent WHERE once_key IS NOT NULL ORDER BY once_key ON CONFLICT DO NOTHING RETURNING run_id
    ), b AS (
      SELECT * FROM sent WHERE once_key IS NULL OR id IN (SELECT run_id FROM keyed)
    ), thread AS (
      ${runs[0]?.threadId ? ON_NAMED_THREAD : ON_NEW_OR_KEYED_THREAD}
      RETURNING t.id, t.key_digest, turns, t.version, active_turn = turns AS is_active
    ), turned AS (
      SELECT b.*, t.id AS on_thread, turns, t.version AS on_version, is_active,
             CASE WHEN is_active AND NOT is_post THEN concat_ws('/', tenant, agent, t.version) END AS backlog
      FROM b JOIN thread t ON t.id = b.thread_id OR t.key_digest = b.key_digest
    ), backlogs AS MATERIALIZED (
      SELECT name, level, ${aheadIn(Prisma.sql`name`, Prisma.sql`level`)} AS length
      FROM (SELECT DISTINCT backlog AS name, priority AS level FROM turned WHERE backlog IS NOT NULL) AS named
    ), placed AS (
      SELECT turned.*, coalesce(length + row_number() OVER (PARTITION BY backlog ORDER BY priority DESC, id) - 1, 0)::int AS ahead
      FROM turned LEFT JOIN backlogs ON name = backlog AND level = priority
    ), r AS (
      INSERT INTO runs (id, thread_id, turn, tenant, agent, version, user_id, requested_by, parent_run_id, parent_thread_id,
                        is_post, is_fork, input, metadata, traceparent, priority, key_seed, restored_from, depth)
      SELECT id, on_thread, turns, tenant, agent, on_version, user_id, requested_by, parent_run_id, parent_thread_id,
             is_post, is_fork, input::json, metadata::json, traceparent, priority, key_seed, restored_from,
             coalesce((SELECT depth + 1 FROM runs WHERE id = placed.parent_run_id), 0)
      FROM placed
    ), s AS (
      INSERT INTO steps (id, run_id, round, position, round_size, node, task, line, priority, status, due_at, waits)
      SELECT step_id, id, 0, 0, 1, ${START}, task::json, backlog, priority,
             (CASE WHEN waits IS NULL THEN 'ready' ELSE 'delayed' END)::step_status,
             CASE WHEN waits IS NULL THEN ${jobCheckTime(write)} END, waits
      FROM placed, LATERAL (SELECT CASE
        WHEN NOT is_active THEN json_build_array(json_build_object('kind', 'thread', 'id', on_thread))
        WHEN ahead >= ${BACKLOG_WINDOW}::int THEN ${WAITS_IN_BACKLOG} END AS waits) AS held
    ), labelled AS (
      ${insertLabels(Prisma.sql`placed`)}
    ), recorded AS (
      INSERT INTO audit_records (tenant, run_id, actor, action, detail)
      SELECT tenant, id, requested_by, action, detail::json FROM placed
    )
    SELECT id AS "runId", step_id AS "stepId", agent, on_version AS version, on_thread AS "threadId", turns AS turn,
           is_active AS "isActive", backlog, ahead, priority, ${IS_PAUSED} AS "isPaused"
    FROM placed r ORDER BY ahead`;

  const turns = new Map<string, Turn>();
  const known = runs.filter((run, n) => isAlone(run) && (sent[n]?.input.length ?? 0) <= MAX_OPENED_INPUT);
  const byId = new Map(known.map((run) => [run.id, run]));
  for (const row of rows) {
    const { stepId, runId, agent, version, threadId, turn, isActive, backlog, ahead, priority } = row;
    turns.set(runId, { threadId, turn });
    const run = byId.get(runId);
    if (run && ahead < BACKLOG_WINDOW && !row.isPaused) write.after.opened.push(firstStepOf(run, row));
    // The backlog may have emptied since this statement looked.
    if (backlog && ahead >= BACKLOG_WINDOW) write.after.backlogs.add(backlog);
    else if (isActive)
      write.after.jobs.push({
        stepId,
        runId,
        agent,
        version,
        dispatch: 1,
        node: START,
        place: placeInQueue(priority, ahead),
      });
  }
  return runs.map(({ id }) => turns.get(id));
}

/** It has no parent, and gets a thread of its own. So it locks no row, and nothing that is stored bears on its first step. */
export function isAlone({ threadId, threadKey, parent }: NewRun): boolean {
  return (threadId ?? threadKey ?? parent) === undefined;
}

function firstStepOf(run: NewRun, { stepId, threadId }: Stored): ReadyStep {
  const { id: runId, tenant, agent, version, userId, traceparent, input, hits } = run;
  return {
    id: stepId,
    runId,
    threadId,
    tenant,
    agent,
    version,
    userId,
    traceparent,
    parentRunId: null,
    parentThreadId: null,
    depth: 0,
    isPost: run.isPost ?? false,
    isFork: run.isFork ?? false,
    keySeed: run.keySeed ?? runId,
    restoredFrom: run.restoredFrom ?? null,
    isPaused: false,
    ending: null,
    runError: null,
    node: START,
    round: 0,
    position: 0,
    roundSize: 1,
    task: hits.length > 0 ? { hits } : null,
    joins: null,
    checkpoint: 0,
    dispatch: 1,
    wasClaimed: false,
    hasLeftovers: false,
    crashes: 0,
    workedMs: 0,
    hasFailed: false,
    opening: { input, isHandedOff: false },
  };
}
