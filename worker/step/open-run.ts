import { beginRun, migrateState, type Opening } from '../../engine/begin-run.ts';
import { toolCallsByKey } from '../../runtime/calls/read-calls.ts';
import { admit } from '../../runtime/guards/admit.ts';
import { openHandoff } from '../../runtime/handoffs/open-and-release.ts';
import { fallbackReply } from '../../sdk/agent.ts';
import type { HeldStep, StepEnding } from './held-step.ts';
import { finishScreened } from './screen-step.ts';

/** A run's round 0. It runs no node: it takes the input in, and decides whether the agent or a person goes on. */
export async function openRun(run: HeldStep): Promise<StepEnding> {
  const { worker, agent, step, checkpoint } = run;
  if (checkpoint.seq > 0 && checkpoint.version < agent.version)
    run.state = migrateState(agent, checkpoint.state, checkpoint.version);

  const isHandedOff = step.opening?.isHandedOff ?? false;
  const reply = step.isPost || isHandedOff ? undefined : await divertIfBroken(run);
  const mode: Opening['mode'] = step.isPost ? 'post' : isHandedOff || reply !== undefined ? 'handedOff' : 'run';
  const outcome = await beginRun({
    agent,
    models: worker.models,
    mode,
    state: run.state,
    input: step.opening?.input ?? {},
    findCalls: (keys) => toolCallsByKey(worker.db, step.threadId, keys),
  });
  // A thread that staff have keeps its masked messages, whatever was found in them.
  const hits = (step.task?.hits ?? []).map((hit) => (mode === 'run' ? hit : ({ ...hit, action: 'redact' } as const)));
  return finishScreened(run, { outcome, reply }, step.isPost ? 'output' : 'input', hits);
}

/** Hands the thread to staff if the agent's breaker is open, and then returns what to tell the user. */
async function divertIfBroken(run: HeldStep): Promise<string | undefined> {
  const { agent, step, state } = run;
  const { breaker } = agent.definition;
  if (!breaker) return undefined;
  const failure = {
    code: 'BREAKER_OPEN',
    message: `Agent "${agent.name}" did not take this run, because its circuit breaker is open.`,
  };
  const isDiverted = await run.transaction('handoff.open', async (write) => {
    const applicant = {
      id: step.runId,
      stepId: step.id,
      tenant: step.tenant,
      hasWaited: false,
      probeMs: breaker.cooldownMs,
    };
    const { verdict } = await admit(write, { name: `agent:${agent.name}`, breaker }, applicant);
    if (verdict === 'admitted') return false;
    await openHandoff(write, step.id, step.runId, { reason: failure.code, summary: failure.message }, 'system');
    return true;
  });
  return isDiverted ? fallbackReply(agent, state, failure) : undefined;
}
