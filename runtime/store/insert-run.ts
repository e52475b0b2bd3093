import { v7 as uuid } from 'uuid';
import type { JsonObject } from '../../graph/json.ts';
import { START } from '../../graph/routing.ts';
import type { Hit } from '../../sdk/guardrails/guardrail.ts';
import { digestOf } from '../../sdk/step/ledger.ts';
import { notFound } from '../refusal.ts';
import type { Actor } from './audit.ts';
import { JOB_COLUMNS, jobCheckTime, json, requiredJson, type StepJob, type Write } from './database.ts';
import { Prisma } from './generated/client.ts';
import { keepFromErasure } from './runs.ts';

export interface NewRun {
  id: string;
  tenant: string;
  agent: string;
  version: number;
  userId: string | null;
  /** Of a thread that exists. With neither this nor a key, the run gets a thread of its own. */
  threadId?: string | undefined;
  threadKey?: string | undefined;
  requestedBy: Actor;
  parent?: { runId: string; threadId: string } | undefined;
  isPost?: boolean | undefined;
  isFork?: boolean | undefined;
  /** What the audit trail calls it, if not `run.submitted`. */
  action?: 'message.posted' | 'state.updated';
  detail?: JsonObject;
  input: JsonObject;
  /** The guardrails that masked something in the input. Its first step acts on them. */
  hits: Hit[];
  metadata: JsonObject;
  traceparent: string;
}

export function threadKeyDigest({
  tenant,
  agent,
  userId,
  threadKey,
}: Pick<NewRun, 'tenant' | 'agent' | 'userId' | 'threadKey'>): string | null {
  return threadKey === undefined ? null : digestOf([tenant, agent, userId, threadKey]);
}

/** A thread that is named by its id is never made here, or a run could bring back one that has just been erased. */
function takeTurn(run: NewRun): Prisma.Sql {
  const nextTurn = Prisma.sql`turns = t.turns + 1, active_turn = coalesce(t.active_turn, t.turns + 1),
    version = greatest(t.version, ${run.version}::int)`;
  if (run.threadId) {
    // The first run on an empty thread settles whose it is. Of two that race for it, the second may no longer fit.
    return Prisma.sql`
      UPDATE threads t SET ${nextTurn}, agent = ${run.agent}, user_id = ${run.userId}
      WHERE id = ${run.threadId}::uuid AND (turns = 0 OR (agent = ${run.agent} AND user_id IS NOT DISTINCT FROM ${run.userId}))`;
  }
  return Prisma.sql`
    INSERT INTO threads AS t (id, tenant, agent, user_id, key, key_digest, version, turns, active_turn)
    VALUES (${uuid()}::uuid, ${run.tenant}, ${run.agent}, ${run.userId}, ${run.threadKey ?? null},
            ${threadKeyDigest(run)}, ${run.version}::int, 1, 1)
    ON CONFLICT (key_digest) DO UPDATE SET ${nextTurn}`;
}

/**
 * Stores a run with its first step in one statement. The run takes the next turn on its thread, and its step is ready
 * at once if the thread was idle. That is decided on the locked thread row, so it cannot miss a run that is just ending.
 */
export async function insertRun(write: Write, run: NewRun): Promise<{ threadId: string; turn: number }> {
  if (run.parent) await keepFromErasure(write, run.parent.runId);
  const [row] = await write.sql.$queryRaw<(StepJob & { threadId: string; turn: number; isActive: boolean })[]>`
    WITH thread AS (
      ${takeTurn(run)}
      RETURNING id, turns, version, active_turn = turns AS is_active
    ), r AS (
      INSERT INTO runs (id, thread_id, turn, tenant, agent, version, user_id, requested_by, parent_run_id, parent_thread_id,
                        is_post, is_fork, input, metadata, traceparent)
      SELECT ${run.id}::uuid, id, turns, ${run.tenant}, ${run.agent}, version, ${run.userId}, ${run.requestedBy},
             ${run.parent?.runId ?? null}::uuid, ${run.parent?.threadId ?? null}::uuid, ${run.isPost ?? false}::boolean,
             ${run.isFork ?? false}::boolean, ${requiredJson(run.input)}, ${requiredJson(run.metadata)}, ${run.traceparent}
      FROM thread
      RETURNING id, tenant, agent, version, requested_by
    ), s AS (
      INSERT INTO steps (id, run_id, round, position, round_size, node, task, status, due_at, waits)
      SELECT ${uuid()}::uuid, r.id, 0, 0, 1, ${START}, ${json(run.hits.length > 0 ? { hits: run.hits } : null)},
             (CASE WHEN is_active THEN 'ready' ELSE 'delayed' END)::step_status,
             CASE WHEN is_active THEN ${jobCheckTime(write)} END,
             CASE WHEN NOT is_active THEN json_build_array(json_build_object('kind', 'thread', 'id', thread.id)) END
      FROM r, thread
      RETURNING id, dispatch, node
    ), recorded AS (
      INSERT INTO audit_records (tenant, run_id, actor, action, detail)
      SELECT tenant, id, requested_by, ${run.action ?? 'run.submitted'}, ${json(run.detail)} FROM r
    )
    SELECT ${JOB_COLUMNS}, thread.id AS "threadId", thread.turns AS turn, is_active AS "isActive" FROM thread, r, s`;
  if (!row) throw notFound('thread');
  const { threadId, turn, isActive, ...job } = row;
  if (isActive) write.after.jobs.push(job);
  return { threadId, turn };
}
