import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { sentObject } from '../../engine/text-fields.ts';
import type { State } from '../../graph/changes.ts';
import { UNDO } from '../../graph/routing.ts';
import type { Update } from '../../graph/state-schema.ts';
import type { Agent } from '../../sdk/agent.ts';
import { checkedId, findRun, found, type Caller } from '../access/ownership.ts';
import { asRequest, conflict } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { startRunSpan } from '../telemetry/tracing.ts';
import { nextCheckpoint, type Checkpoint } from '../threads/state-cache.ts';
import { once } from './idempotency.ts';
import { insertFork } from './insert-fork.ts';

export const forkSchema = z.strictObject({
  stepId: z.string(),
  update: sentObject.optional().describe('Merged into the state, as a node’s update would be.'),
});

/** Starts a run on a new thread from the checkpoint that a step read. Returns its id. */
export async function forkRun(
  runtime: Runtime,
  caller: Caller,
  runId: string,
  body: z.infer<typeof forkSchema>,
  idempotencyKey?: string,
): Promise<string> {
  const { db, agents, states, writer } = runtime;
  const run = await findRun(db, caller, runId);
  const where = { id: checkedId(body.stepId, 'step'), runId: run.id, round: { gt: 0 }, node: { not: UNDO } };
  const step = found(await db.step.findFirst({ where, select: { id: true, round: true, checkpoint: true } }), 'step');
  const agent = agents.find(run.agent, run.version);
  if (!agent)
    throw conflict('VERSION_GONE', `This server lacks version ${run.version} of "${run.agent}", which the run needs.`);

  const update = asRequest(() => agent.graph.schema.parseUpdate(body.update ?? {}, 'The update'));
  const checkpoint = await states.at(run.threadId, step.checkpoint ?? 0);
  const state = asRequest(() => edited(agent, checkpoint, update));
  const id = uuid();
  const of = { runId: run.id, stepId: step.id, round: step.round, tenant: run.tenant };
  const span = startRunSpan(agent.name, id, caller.traceparent);
  const key = idempotencyKey === undefined ? undefined : [run.tenant, 'fork', run.id, idempotencyKey];
  let threadId: string | undefined;
  const forkId = await writer.transaction('run.fork', (write) =>
    once(write, key, body, async () => {
      threadId = await insertFork(write, { id, of, state, update, actor: caller.actor, traceparent: span.traceparent });
      return id;
    }),
  );
  if (threadId) span.accepted(threadId);
  return forkId;
}

function edited({ graph: { schema }, version }: Agent, checkpoint: Checkpoint, update: Update): State {
  const base = schema.withDefaults(checkpoint.state);
  return nextCheckpoint(checkpoint, base, schema.merge(base, [{ node: 'the fork', updates: [update] }]), version).state;
}
