import { replyIn } from '../../engine/begin-run.ts';
import type { Host } from '../../engine/execution.ts';
import type { Ask, Wait } from '../../engine/journal.ts';
import type { State } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import { deepFreeze } from '../../graph/json.ts';
import { closeRound, type Outcome } from '../../graph/planner.ts';
import type { Task } from '../../graph/shape.ts';
import type { WriteName } from '../../runtime/db/crash-points.ts';
import type { Work } from '../../runtime/db/writer.ts';
import { reportHealth } from '../../runtime/guards/admit.ts';
import { closeSettledStep, failStep } from '../../runtime/runs/end-run.ts';
import type { StepWork } from '../../runtime/steps/commit-steps.ts';
import { finishStep } from '../../runtime/steps/finish-step.ts';
import type { ReadyStep } from '../../runtime/steps/load-steps.ts';
import { parkStep } from '../../runtime/steps/park-step.ts';
import { nextCheckpoint, type Checkpoint } from '../../runtime/threads/state-cache.ts';
import { failedReply, type Agent } from '../../sdk/agent.ts';
import type { WorkerDependencies } from '../dependencies.ts';
import { PostgresCache } from '../host/cache.ts';
import { PostgresJournal } from '../host/journal.ts';
import { platformFor } from '../host/platform.ts';
import { postgresMemory } from '../host/user-memory.ts';
import { retryWrite } from '../retry-write.ts';
import type { Claim } from './claim.ts';
import type { Closing } from './step-cache.ts';

/** How an execution left its step, for the log and the trace. */
export type StepEnding =
  | { result: 'succeeded' | 'closed' }
  | { result: 'paused'; waits: Wait[] }
  | { result: 'failed'; failure: Failure; cause?: unknown };

export interface Finish {
  outcome: Outcome;
  /** It has slots or approvals to give up, which one statement cannot do. */
  hasLooseEnds?: boolean;
  /** In place of what the step's own messages say. */
  reply?: string | undefined;
  /** Written in the same transaction. It reports to the agent's breaker itself. */
  alongside?: Work<void>;
}

/** A step in a worker's hands, and the ways that it can leave them. */
export class HeldStep {
  readonly step: ReadyStep;
  /** The checkpoint's state, as this version of the agent reads it. */
  state: State;
  workedMs: number;

  constructor(
    readonly worker: WorkerDependencies,
    readonly claim: Claim,
    readonly agent: Agent,
    readonly checkpoint: Checkpoint,
  ) {
    this.step = claim.step;
    this.workedMs = claim.step.workedMs;
    this.state = agent.graph.schema.withDefaults(checkpoint.state);
  }

  get task(): Task {
    return deepFreeze({ ...this.step.task, node: this.step.node });
  }

  get host(): Host {
    const { worker, claim, agent, step, state, workedMs } = this;
    const { tenant, userId, threadId, runId, parentRunId, parentThreadId } = step;
    return {
      agent,
      identity: { agent: agent.name, tenant, userId, threadId, runId },
      parent: parentRunId && parentThreadId ? { runId: parentRunId, threadId: parentThreadId } : null,
      isFork: step.isFork,
      isEnding: step.ending !== null,
      keySeed: `${step.keySeed}/${step.round}/${step.position}`,
      restoredFrom: step.restoredFrom?.getTime() ?? null,
      state,
      workedMs,
      isRepeat: step.wasClaimed,
      journal: new PostgresJournal(worker, claim),
      platform: platformFor(worker, claim),
      cache: new PostgresCache(worker, step),
      memoryOf: (user) => postgresMemory(worker, claim, user),
      models: worker.models,
      embedder: worker.recall.embedder,
      tracing: { traceparent: step.traceparent, capturesContent: worker.capturesContent ?? false },
      signal: claim.signal,
    };
  }

  transaction<Value>(name: WriteName, work: Work<Value>): Promise<Value> {
    return retryWrite(this.worker, () => this.worker.writer.transaction(name, work));
  }

  /** Throws a `HoldpointError` if the round's outcomes cannot be merged. */
  async finish({ outcome, hasLooseEnds = false, reply, alongside }: Finish): Promise<StepEnding> {
    const { worker, step } = this;
    let closing: Closing | undefined;
    const close = (outcomes: Outcome[], workedMs: number): Closing =>
      (closing = this.#close(outcome, outcomes, workedMs, reply));

    const lone = step.roundSize === 1 && !hasLooseEnds && !alongside ? close([outcome], this.workedMs) : undefined;
    if (!lone || !(await retryWrite(worker, () => worker.stepCache.commit(lone)))) {
      await this.transaction('step.finish', async (write) => {
        closing = undefined;
        await finishStep(write, this.#work, outcome, close, alongside);
      });
      if (closing) worker.states.remember(step.threadId, closing.checkpoint);
    }
    if (closing?.tasks.length === 0 && step.round > 0 && !step.ending && !alongside) await this.#report(true);
    return { result: 'succeeded' };
  }

  async park(waits: Wait[], asks: Ask[] = []): Promise<StepEnding> {
    await this.transaction('step.park', (write) => parkStep(write, this.#work, waits, asks));
    return { result: 'paused', waits };
  }

  async fail(
    failure: Failure,
    { cause, alongside }: { cause?: unknown; alongside?: Work<void> } = {},
  ): Promise<StepEnding> {
    const reply = failedReply(this.agent, this.state, failure);
    await this.transaction('step.fail', (write) => failStep(write, this.#work, failure, reply, alongside));
    if (failure.code !== 'CANCELLED' && !alongside) await this.#report(false);
    return { result: 'failed', failure, cause };
  }

  async closeSettled(): Promise<StepEnding> {
    await this.transaction('step.close', (write) => closeSettledStep(write, this.#work));
    return { result: 'closed' };
  }

  get #work(): StepWork {
    const { step, claim, workedMs, worker } = this;
    return { step, token: claim.token, elapsedMs: claim.elapsedMs, workedMs, revision: worker.revision };
  }

  #close(own: Outcome, outcomes: Outcome[], workedMs: number, reply: string | undefined): Closing {
    const { agent, step, state } = this;
    const { schema } = agent.graph;
    const { changes, tasks, joins } = closeRound(agent.graph, state, outcomes, step.joins ?? {});
    const checkpoint = nextCheckpoint(this.checkpoint, state, changes, agent.version);
    const isReduced = (field: string): boolean => schema.fields.get(field)?.rules.kind === 'reduced';
    const saysMoreThanChanges = outcomes.length > 1 || own.caught || Object.keys(changes).some(isReduced);
    return {
      outcome: saysMoreThanChanges ? own : undefined,
      ...this.#work,
      workedMs,
      changes,
      checkpoint,
      snapshot: checkpoint.isSnapshot ? checkpoint.state : undefined,
      tasks,
      joins,
      reply: step.round > 0 ? replyIn(changes, schema.messageFields) : reply,
    };
  }

  /** Tells the agent's breaker how a run ended. */
  async #report(healthy: boolean): Promise<void> {
    const { name, definition } = this.agent;
    const { breaker } = definition;
    if (breaker)
      await this.transaction('upkeep', (write) =>
        reportHealth(write, `agent:${name}`, breaker, this.step.runId, healthy),
      );
  }
}
