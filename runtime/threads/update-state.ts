import { v7 as uuid } from 'uuid';
import type { Failure } from '../../graph/errors.ts';
import { parseCallersUpdate } from '../../sdk/agent.ts';
import { gravest } from '../../sdk/guardrails/guardrail.ts';
import { failureOfHit, Screen } from '../../sdk/guardrails/screen.ts';
import { agentOfThread, findThread, found, type Caller } from '../access/ownership.ts';
import { recordHits } from '../audit/guardrail-hits.ts';
import { InProcessSignal } from '../queue/in-process-signal.ts';
import { asRequest, conflict, Refusal } from '../requests/refusal.ts';
import { insertRun } from '../runs/insert-run.ts';
import type { Runtime } from '../runtime.ts';
import { inSpan, traceparentToStore } from '../telemetry/tracing.ts';
import { liveRunsBefore } from './turns.ts';

/**
 * Writes to a thread's state what a run's input could, and runs no node. It takes a turn as a run would, and is refused
 * while a run is live, so it cannot change what a step has read or a person is deciding. Returns its checkpoint.
 */
export async function updateState(
  runtime: Runtime,
  caller: Caller,
  given: { threadId: string; values: unknown },
  signal: AbortSignal,
): Promise<number> {
  const { id: threadId, tenant, userId, ...thread } = await findThread(runtime.db, caller, given.threadId);
  const agent = runtime.agents.latest(agentOfThread(thread));
  const screen = new Screen(agent, 'input');
  const input = screen.update(asRequest(() => parseCallersUpdate(agent, given.values, 'The update')));
  const hit = gravest(screen.hits);
  if (hit) throw new Refusal('invalid', 'GUARDRAIL_BLOCKED', failureOfHit(hit, 'input').message);

  const { actor } = caller;
  const post = { id: uuid(), tenant, agent: agent.name, version: agent.version, userId, threadId, input };
  await inSpan(`update_state ${agent.name}`, {}, caller.traceparent, (span) =>
    runtime.writer.transaction('run.submit', async (write) => {
      await recordHits(write, agent, screen, { tenant, runId: post.id, actor });
      const { turn } = await insertRun(write, {
        ...post,
        isPost: true,
        action: 'state.updated',
        detail: { threadId, update: input },
        hits: [],
        requestedBy: actor,
        metadata: {},
        traceparent: traceparentToStore(span),
      });
      if ((await liveRunsBefore(write.sql, threadId, turn)).length > 0)
        throw conflict('THREAD_BUSY', 'The thread has a run that has not ended. Answer or cancel it first.');
    }),
  );
  return checkpointOfPost(runtime, post.id, signal);
}

async function checkpointOfPost(runtime: Runtime, id: string, signal: AbortSignal): Promise<number> {
  const news = new InProcessSignal(signal);
  const stopListening = runtime.news.listen(id, () => news.notify());
  try {
    for (; !signal.aborted; await news.wait()) {
      const select = { checkpoint: true, error: true };
      const { checkpoint, error } = found(await runtime.db.run.findUnique({ where: { id }, select }), 'thread');
      if (checkpoint !== null) return checkpoint;
      const failure = error as Failure | null;
      if (failure) throw new Refusal('invalid', failure.code, failure.message);
    }
    throw new Refusal('unavailable', 'UPDATE_PENDING', 'The update was accepted, but no worker has written it yet.');
  } finally {
    stopListening();
  }
}
