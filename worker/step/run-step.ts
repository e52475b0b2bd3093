import { executeStep, settleEffects } from '../../engine/execute-step.ts';
/** Decides what one execution of a step does: open its run, run its node, or see an ending run's effects through. */
import { authorsFault, failureOf, HoldpointError } from '../../graph/errors.ts';
import type { Outcome } from '../../graph/planner.ts';
import { admit } from '../../runtime/guards/admit.ts';
import { lockStep } from '../../runtime/steps/claims.ts';
import { isLimit } from '../../sdk/agent.ts';
import { gravest } from '../../sdk/guardrails/guardrail.ts';
import { Screen } from '../../sdk/guardrails/screen.ts';
import { guardsOf } from '../../sdk/policies.ts';
import type { HeldStep, StepEnding } from './held-step.ts';
import { openRun } from './open-run.ts';
import { finishScreened } from './screen-step.ts';

/** Two of these may be a neighbour's. The rest happened while it ran alone. */
export const MAX_CRASHES = 5;

export async function advance(run: HeldStep): Promise<StepEnding> {
  const { step } = run;
  const givesUp = step.crashes >= MAX_CRASHES;
  if (step.ending) return settle(run, givesUp);
  if (givesUp) {
    return run.fail({
      code: 'STEP_CRASHED',
      message: `Node "${step.node}" took its worker down ${step.crashes} times, and is not tried again.`,
    });
  }
  try {
    return await (step.round === 0 ? openRun(run) : runNode(run));
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw error;
    return run.fail(failureOf(error, step.node));
  }
}

async function runNode(run: HeldStep): Promise<StepEnding> {
  const { step, agent, host } = run;
  const needsSlot = agent.definition.concurrency !== undefined;
  if (needsSlot && !(await takeAgentSlot(run))) return run.park([{ kind: 'slot', id: step.id }]);

  const result = await executeStep(host, run.task, step.round);
  run.workedMs = result.workedMs;
  if (result.kind === 'paused') return run.park(result.waits, result.asks);
  if (result.kind === 'failed') return run.fail(result.failure, { cause: result.cause });
  // An earlier execution may hold a slot of a guard that a deploy has since removed.
  return finishNode(run, result.outcome, result.hasLooseEnds || needsSlot || step.wasClaimed);
}

async function finishNode(run: HeldStep, returned: Outcome, hasLooseEnds: boolean): Promise<StepEnding> {
  const screen = new Screen(run.agent, 'output');
  const outcome = asNode(run.step.node, () => screen.outcome(returned));
  // A run that is ending already has nothing more to say.
  if (run.step.ending && gravest(screen.hits)) return run.closeSettled();
  return finishScreened(run, { outcome, hasLooseEnds }, 'output', screen.hits);
}

async function takeAgentSlot(run: HeldStep): Promise<boolean> {
  const { agent, step, claim, host } = run;
  const guards = asNode(step.node, () =>
    guardsOf(`agent:${agent.name}`, { concurrency: agent.definition.concurrency }, host.identity),
  );
  await claim.take();
  const { verdict } = await run.transaction('call.admit', async (write) => {
    await lockStep(write, claim);
    return admit(write, guards, { id: step.id, stepId: step.id, tenant: step.tenant, hasWaited: false, probeMs: 0 });
  });
  return verdict === 'admitted';
}

function asNode<Value>(node: string, authored: () => Value): Value {
  try {
    return authored();
  } catch (error) {
    throw authorsFault(error, node);
  }
}

async function settle(run: HeldStep, givesUp: boolean): Promise<StepEnding> {
  const { step, agent } = run;
  const keepsApproved = step.ending === 'failed' && step.runError !== null && isLimit(step.runError);
  const waits = await settleEffects(run.host, { keepsApproved, givesUp });
  if (waits.length > 0) return run.park(waits);
  if (givesUp || step.hasFailed || step.roundSize > 1 || !agent.graph.nodes.has(step.node)) return run.closeSettled();

  // Replayed, the node can write down what its effect did. It can send nothing new.
  const result = await executeStep(run.host, run.task, step.round);
  if (result.kind !== 'done') return run.closeSettled();
  return finishNode(run, result.outcome, true).catch((error: unknown) => {
    if (error instanceof HoldpointError) return run.closeSettled();
    throw error;
  });
}
