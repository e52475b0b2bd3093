import type { Span } from '@opentelemetry/api';
import { handled } from '../../engine/replay/node-pass.ts';
import { codeOf, markFailed } from '../../engine/spans.ts';
import { advanceStep, MAX_CRASHES } from '../../engine/step/advance-step.ts';
import type { StepEnding } from '../../engine/step/end-step.ts';
import type { JobData } from '../../runtime/queue/step-queues.ts';
import { Refusal } from '../../runtime/requests/refusal.ts';
import { StepLost, type TakenStep } from '../../runtime/steps/claims.ts';
import type { ReadyStep } from '../../runtime/steps/ready-step.ts';
import { holdPausedStep, SUSPECT_CRASHES } from '../../runtime/steps/recover-steps.ts';
import { inSpan, traceIdOf } from '../../runtime/telemetry/tracing.ts';
import type { Agent } from '../../sdk/agent.ts';
import type { WorkerDependencies } from '../dependencies.ts';
import { retryWrite } from '../retry-write.ts';
import { StepStopped, type Claim } from './claim.ts';
import type { Onward } from './committer.ts';
import { framesOf } from './frames.ts';
import { PostgresStep } from './postgres-step.ts';

export interface SeatedJob {
  data: JobData;
  passOn: Onward['passOn'];
}

/**
 * Does one job. Its step may be done or someone else's by now, and then there is nothing to do. If this throws, the job
 * fails, and the sweeper gives a step that is still open another.
 */
export async function takeJob(worker: WorkerDependencies, agent: Agent, { data, passOn }: SeatedJob): Promise<void> {
  const step = await loadUnlessPaused(worker, data);
  // The sweeper offers it again, or says that no worker has the node.
  if (!step || (!step.ending && !agent.graph.nodes.has(step.node))) return;
  if (step.crashes < SUSPECT_CRASHES) return takeStep(worker, agent, { step }, passOn);
  await worker.seats.alone(async () => {
    // Its agent may have been paused while the other seats emptied.
    const current = await loadUnlessPaused(worker, data);
    if (current) await takeStep(worker, agent, { step: current }, passOn);
  });
}

async function loadUnlessPaused(worker: WorkerDependencies, job: JobData): Promise<ReadyStep | undefined> {
  const step = await retryWrite(() => worker.steps.load(job));
  if (step?.dispatch !== job.dispatch) return undefined;
  if (!step.isPaused) return step;
  await retryWrite(() =>
    worker.writer.transaction('step.strand', (write) => holdPausedStep(write, { ...job, agent: step.agent })),
  ).catch((error: unknown) => {
    if (!isErased(error)) throw error;
  });
  return undefined;
}

async function takeStep(
  worker: WorkerDependencies,
  agent: Agent,
  taken: TakenStep,
  passOn: Onward['passOn'],
): Promise<void> {
  const { step } = taken;
  const attributes = {
    'holdpoint.run.id': step.runId,
    'holdpoint.step.id': step.id,
    'holdpoint.node': step.node,
    'holdpoint.step.dispatch': step.dispatch,
  };
  let following: Promise<void> | undefined;
  const goOn = (next: TakenStep): void => void (following = handled(takeStep(worker, agent, next, passOn)));
  await worker.claims
    .during(taken, (claim) =>
      inSpan(`step ${step.node}`, { attributes }, step.traceparent, (span) =>
        execute(worker, agent, claim, span, { passOn, goOn }),
      ),
    )
    .finally(() => following);
}

async function execute(
  worker: WorkerDependencies,
  agent: Agent,
  claim: Claim,
  span: Span,
  onward: Onward,
): Promise<void> {
  const { step } = claim;
  const about = {
    agent: agent.name,
    runId: step.runId,
    stepId: step.id,
    node: step.node,
    traceId: traceIdOf(step.traceparent),
  };

  function observe(result: StepEnding['result'] | 'abandoned'): void {
    span.setAttribute('holdpoint.step.result', result);
    worker.metrics.steps.observe({ agent: agent.name, node: step.node, result }, claim.elapsedMs / 1000);
  }

  let held: PostgresStep | undefined;
  let ending: StepEnding;
  try {
    // A step that is suspected of crashing workers is claimed at once, since only a claimed step's crash is counted.
    if (step.wasClaimed || step.crashes >= SUSPECT_CRASHES) await claim.take();
    // Loading the state may be what crashes, and a step that is given up needs none.
    const seq = step.crashes >= MAX_CRASHES ? 0 : step.checkpoint;
    held = new PostgresStep(worker, claim, agent, await retryWrite(() => worker.states.at(step.threadId, seq)), onward);
    claim.signal.throwIfAborted();
    ending = await advanceStep(held);
  } catch (error) {
    observe('abandoned');
    // Another worker holds this step. Giving it back would raise its dispatch number, and make that worker's job stale.
    if (error instanceof StepLost && claim.token === null) return;
    if (isErased(error)) return;
    if (held && (error instanceof StepStopped || error instanceof StepLost)) return giveBack(held);
    markFailed(span, codeOf(error));
    worker.log.error({ ...about, err: error }, 'A step could not be recorded. It will be tried again.');
    throw error;
  }

  observe(ending.result);
  if (ending.result === 'paused')
    span.setAttribute(
      'holdpoint.step.waiting_for',
      ending.waits.map(({ kind }) => kind),
    );
  if (ending.result !== 'failed') {
    worker.log[step.round > 0 ? 'info' : 'debug'](
      { ...about, ms: Math.round(claim.elapsedMs) },
      `Step ${ending.result}.`,
    );
    return;
  }
  const { failure, cause } = ending;
  markFailed(span, failure.code);
  worker.log.warn({ ...about, code: failure.code, frames: framesOf(cause) }, 'Step failed.');
  // For Bull Board. The message may quote a user, so it stays with the run, where it can be erased.
  throw new Error(`${failure.code}: node "${step.node}" failed run ${step.runId}.`);
}

/** If the step is still ours, it goes back to the queue at once, and does not wait for its lease to end. */
async function giveBack(held: PostgresStep): Promise<void> {
  await held.park([], []).catch((error: unknown) => {
    if (!(error instanceof StepLost || isErased(error))) throw error;
  });
}

/** A run can be erased while one of its steps is in flight. */
function isErased(error: unknown): boolean {
  return error instanceof Refusal && error.kind === 'missing';
}
