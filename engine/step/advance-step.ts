/** Decides what one execution of a step does: open its run, run its node, or see an ending run's effects through or undo them. */
import { authorsFault, failureOf, HoldpointError } from '../../graph/errors.ts';
import type { Outcome } from '../../graph/planner.ts';
import { UNDO } from '../../graph/routing.ts';
import { gravest } from '../../sdk/guardrails/guardrail.ts';
import { Screen } from '../../sdk/guardrails/screen.ts';
import { guardsOf } from '../../sdk/policies.ts';
import { keepsApproved, settleEffects } from './end-run.ts';
import { close, fail, pause, succeed, type StepEnding } from './end-step.ts';
import { executeStep } from './execute-step.ts';
import type { HeldStep } from './held-step.ts';
import { openRun } from './open-run.ts';
import { undoRun } from './undo-run.ts';

/** The first two crashes may be the fault of another step in the same worker. For the rest, the step ran alone. */
export const MAX_CRASHES = 5;

/** Throws only if the step must be abandoned, with nothing said about it. */
export async function advanceStep(held: HeldStep): Promise<StepEnding> {
  const { step } = held;
  const givesUp = step.crashes >= MAX_CRASHES;
  if (step.node === UNDO) return undoRun(held, givesUp);
  if (step.ending) return settle(held, givesUp);
  if (givesUp) {
    const message = `Node "${step.node}" took its worker down ${step.crashes} times, and is not tried again.`;
    return fail(held, { code: 'STEP_CRASHED', message });
  }
  try {
    return await (step.round === 0 ? openRun(held) : work(held));
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw error;
    return fail(held, failureOf(error, step.node));
  }
}

async function work(held: HeldStep): Promise<StepEnding> {
  const { step, agent, host } = held;
  const { concurrency } = agent.definition;
  const needsSlot = concurrency !== undefined;
  if (needsSlot) {
    const guards = asNode(step.node, () => guardsOf(`agent:${agent.name}`, { concurrency }, host.identity));
    if (!(await held.takeSlot(guards))) return pause(held, [{ kind: 'slot', id: step.id }]);
  }

  const result = await executeStep(host, step);
  held.workedMs = result.workedMs;
  if (result.kind === 'paused') return pause(held, result.waits, result.asks);
  if (result.kind === 'failed') return fail(held, result.failure, { cause: result.cause });
  return finishNode(held, result.outcome, result.hasLooseEnds || needsSlot);
}

async function settle(held: HeldStep, givesUp: boolean): Promise<StepEnding> {
  const { step, agent } = held;
  const waits = await settleEffects(held.host, {
    node: step.node,
    keepsApproved: keepsApproved(step.runError),
    givesUp,
  });
  if (waits.length > 0) return pause(held, waits);
  if (givesUp || step.hasFailed || step.roundSize > 1 || !agent.graph.nodes.has(step.node)) return close(held);
  // The state must not say that something was done which is about to be undone.
  if ((await held.effectsToUndo()).length > 0) return close(held);

  // Replayed, the node can write down what its effect did. It can send nothing new.
  const result = await executeStep(held.host, step);
  if (result.kind !== 'done') return close(held);
  return finishNode(held, result.outcome, true).catch((error: unknown) => {
    if (error instanceof HoldpointError) return close(held);
    throw error;
  });
}

async function finishNode(held: HeldStep, returned: Outcome, hasLooseEnds: boolean): Promise<StepEnding> {
  const screen = new Screen(held.agent, 'output');
  const outcome = asNode(held.step.node, () => screen.outcome(returned));
  // A run that is ending already has nothing more to say.
  if (held.step.ending && gravest(screen.hits)) return close(held);
  return succeed(held, { outcome, hasLooseEnds }, { side: 'output', hits: screen.hits });
}

function asNode<Value>(node: string, authored: () => Value): Value {
  try {
    return authored();
  } catch (error) {
    throw authorsFault(error, node);
  }
}
