import { v7 as uuid } from 'uuid';
import type { State } from '../../graph/changes.ts';
import type { JsonObject } from '../../graph/json.ts';
import { audit, type Actor } from '../audit/record.ts';
import { json, requiredJson, type Write } from '../db/database.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { keepFromErasure } from './lock-run.ts';

export interface Fork {
  id: string;
  of: { runId: string; stepId: string; round: number; tenant: string };
  state: State;
  update: JsonObject;
  actor: Actor;
  traceparent: string;
}

/** Starts a run on a new thread, which it returns, with the steps of one round of another. No call is copied, and so no approval. */
export async function insertFork(write: Write, { id, of, state, update, actor, traceparent }: Fork): Promise<string> {
  const threadId = uuid();
  await keepFromErasure(write, of.runId);
  const steps = await write.sql.$queryRaw<{ id: string }[]>`
    WITH source AS (
      SELECT * FROM runs WHERE id = ${of.runId}::uuid
    ), thread AS (
      INSERT INTO threads (id, tenant, agent, user_id, version, turns, active_turn, forked_from)
      SELECT ${threadId}::uuid, tenant, agent, user_id, version, 1, 1, thread_id FROM source
    ), checkpointed AS (
      INSERT INTO checkpoints (thread_id, seq, version, changes, snapshot)
      SELECT ${threadId}::uuid, 1, version, '{}', ${json(state)} FROM source
    ), run AS (
      INSERT INTO runs (id, thread_id, turn, tenant, agent, version, user_id, requested_by, is_fork, input, metadata, traceparent,
                        status, checkpoint, parent_thread_id)
      SELECT ${id}::uuid, ${threadId}::uuid, 1, tenant, agent, version, user_id, ${actor}, true, ${requiredJson(update)}, metadata,
             ${traceparent}, 'running', 1, parent_thread_id
      FROM source
    ), labelled AS (
      INSERT INTO run_labels (label, run_id) SELECT label, ${id}::uuid FROM run_labels WHERE run_id = ${of.runId}::uuid
    )
    INSERT INTO steps (id, run_id, round, position, round_size, node, task, checkpoint, joins, status)
    SELECT gen_random_uuid(), ${id}::uuid, 1, position, round_size, node, task, 1, joins, 'delayed'
    FROM steps WHERE run_id = ${of.runId}::uuid AND round = ${of.round}::int
    RETURNING id`;
  const detail = { fromRunId: of.runId, fromStepId: of.stepId, update };
  await audit(write, { tenant: of.tenant, runId: id, actor, action: 'run.forked', detail });
  await wakeSteps(
    write,
    steps.map((step) => step.id),
  );
  return threadId;
}
