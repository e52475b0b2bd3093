import type { Host } from '../../engine/execution.ts';
import { admit } from '../../engine/guards/admit.ts';
import type { Ask, Call, SinceBackup, Wait } from '../../engine/journal.ts';
import type { RoundResult, Finish, HeldStep, Screening } from '../../engine/step/held-step.ts';
import { UNSUPERVISED } from '../../engine/supervision.ts';
import type { State } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Outcome } from '../../graph/planner.ts';
import { recordHits } from '../../runtime/audit/guardrail-hits.ts';
import type { Actor } from '../../runtime/audit/record.ts';
import { callsSince, toolCallsByKey } from '../../runtime/calls/read-calls.ts';
import type { WriteName } from '../../runtime/db/crash-points.ts';
import type { Work } from '../../runtime/db/writer.ts';
import { guardStore, reportHealth } from '../../runtime/guards/admit.ts';
import { openHandoff } from '../../runtime/handoffs/open-and-release.ts';
import { closeSettledStep, closeUndoStep, failStep } from '../../runtime/runs/end-run.ts';
import { lockRun } from '../../runtime/runs/lock-run.ts';
import { readEffectsToUndo } from '../../runtime/runs/undo-step.ts';
import { lockStep, StepLost } from '../../runtime/steps/claims.ts';
import type { StepWork } from '../../runtime/steps/commit-steps.ts';
import { finishStep } from '../../runtime/steps/finish-step.ts';
import { parkStep } from '../../runtime/steps/park-step.ts';
import type { ReadyStep } from '../../runtime/steps/ready-step.ts';
import { releaseUnstarted } from '../../runtime/steps/recover-steps.ts';
import { nextCheckpoint, type Checkpoint } from '../../runtime/threads/state-cache.ts';
import type { Agent } from '../../sdk/agent.ts';
import type { BreakerPolicy, Guards } from '../../sdk/policies.ts';
import type { HandoffRequest, UndoReport } from '../../sdk/runs.ts';
import type { WorkerDependencies } from '../dependencies.ts';
import { PostgresCache } from '../host/cache.ts';
import { PostgresJournal } from '../host/journal.ts';
import { platformFor } from '../host/platform.ts';
import { postgresMemory } from '../host/user-memory.ts';
import type { Claim } from './claim.ts';
import type { Closing, Onward } from './committer.ts';

/** A step that a worker holds. It stores in PostgreSQL whatever the engine decides. */
export class PostgresStep implements HeldStep {
  readonly step: ReadyStep;
  state: State;
  workedMs: number;

  constructor(
    private readonly worker: WorkerDependencies,
    private readonly claim: Claim,
    readonly agent: Agent,
    readonly checkpoint: Checkpoint,
    private readonly onward: Onward,
  ) {
    this.step = claim.step;
    this.workedMs = claim.step.workedMs;
    this.state = agent.graph.schema.withDefaults(checkpoint.state);
  }

  get host(): Host {
    const { worker, claim, agent, step, state, workedMs } = this;
    const { tenant, userId, threadId, runId, parentRunId, parentThreadId, restoredFrom } = step;
    return {
      agent,
      identity: { agent: agent.name, tenant, userId, threadId, runId },
      parent: parentRunId && parentThreadId ? { runId: parentRunId, threadId: parentThreadId } : null,
      parentThreadId,
      depth: step.depth,
      supervision: worker.supervisor?.forStep({ agent: agent.name, runId, stepId: step.id }) ?? UNSUPERVISED,
      isFork: step.isFork,
      isEnding: step.ending !== null,
      keySeed: `${step.keySeed}/${step.round}/${step.position}`,
      restoredFrom: restoredFrom?.getTime() ?? null,
      sinceBackup: restoredFrom ? (): Promise<SinceBackup> => this.#sinceBackup(restoredFrom) : undefined,
      state,
      workedMs,
      isRepeat: step.wasClaimed,
      journal: new PostgresJournal(worker, claim),
      platform: platformFor(worker, claim),
      cache: new PostgresCache(worker, step),
      memoryOf: (user) => postgresMemory(worker, claim, user),
      models: worker.models,
      embedder: worker.recall.embedder,
      searchesVectors: worker.recall.mode.search === 'vector',
      tracing: { traceparent: step.traceparent, capturesContent: worker.capturesContent ?? false },
      signal: claim.signal,
    };
  }

  findCalls(keys: string[]): Promise<Call[]> {
    return this.claim.write(() => toolCallsByKey(this.worker.db, this.step.threadId, keys));
  }

  async effectsToUndo(): Promise<Call[]> {
    const { runId, ending } = this.step;
    return ending ? this.claim.write(() => readEffectsToUndo(this.worker.db, runId, ending)) : [];
  }

  async takeSlot(guards: Guards): Promise<boolean> {
    const { id, tenant } = this.step;
    await this.claim.take();
    return this.#transaction('call.admit', async (write) => {
      await lockStep(write, this.claim);
      return (await admit(guardStore(write), guards, { id, stepId: id, tenant })).verdict === 'admitted';
    });
  }

  divert(guards: Guards, handoff: HandoffRequest): Promise<boolean> {
    const { id: stepId, runId, tenant } = this.step;
    return this.#transaction('handoff.open', async (write) => {
      await lockRun(write, runId);
      await lockStep(write, this.claim);
      if ((await admit(guardStore(write), guards, { id: runId, stepId, tenant })).verdict === 'admitted') return false;
      await openHandoff(write, stepId, runId, handoff, 'system');
      return true;
    });
  }

  report(name: string, policy: BreakerPolicy, healthy: boolean): Promise<void> {
    return this.#transaction('upkeep', (write) => reportHealth(write, name, policy, this.step.runId, healthy));
  }

  async finish(finish: Finish): Promise<RoundResult | undefined> {
    const { worker, step } = this;
    const { outcome, hasLooseEnds, screening } = finish;
    let closing: Closing | undefined;
    const close = (outcomes: Outcome[], workedMs: number): Closing =>
      (closing = this.#closing(finish, outcomes, workedMs));

    const needsLock = step.roundSize > 1 || hasLooseEnds || step.hasLeftovers || screening;
    const lone = needsLock ? undefined : close([outcome], this.workedMs);
    if (lone && (await this.claim.write(worker.committer.prepare(lone, this.onward)))) return lone;
    await this.#transaction('step.finish', async (write) => {
      closing = undefined;
      await finishStep(write, this.#work, outcome, close, screening && this.#recording(screening));
    }).catch(async (error: unknown) => {
      // An earlier try may have landed after all. The step that it claimed would wait for its lease to end.
      const token = error instanceof StepLost && lone?.nextToken;
      if (token) await this.#transaction('step.recover', (write) => releaseUnstarted(write, step.runId, token));
      throw error;
    });
    if (closing) worker.states.remember(step.threadId, closing.checkpoint);
    return closing;
  }

  park(waits: Wait[], asks: Ask[]): Promise<void> {
    return this.#transaction('step.park', (write) => parkStep(write, this.#work, waits, asks));
  }

  fail(failure: Failure, reply: string | undefined, screening: Screening | undefined): Promise<void> {
    const alongside = screening && this.#recording(screening);
    return this.#transaction('step.fail', (write) => failStep(write, this.#work, failure, reply, alongside));
  }

  closeSettled(): Promise<void> {
    return this.#transaction('step.close', (write) => closeSettledStep(write, this.#work));
  }

  closeUndo(report: UndoReport, handoff: HandoffRequest | undefined): Promise<void> {
    return this.#transaction('step.close', (write) => closeUndoStep(write, this.#work, report, handoff));
  }

  async #sinceBackup(backupAt: Date): Promise<SinceBackup> {
    const { runId, roundSize } = this.step;
    return {
      calls: await this.claim.write(() => callsSince(this.worker.db, runId, backupAt)),
      isBranch: roundSize > 1,
    };
  }

  get #work(): StepWork {
    const { step, claim, workedMs, worker } = this;
    return { step, token: claim.token, elapsedMs: claim.elapsedMs, workedMs, revision: worker.revision };
  }

  #closing({ outcome: own, closeRound }: Finish, outcomes: Outcome[], workedMs: number): Closing {
    const { agent, state } = this;
    const { changes, tasks, joins, reply } = closeRound(outcomes);
    const checkpoint = nextCheckpoint(this.checkpoint, state, changes, agent.version);
    const isReduced = (field: string): boolean => agent.graph.schema.fields.get(field)?.rules.kind === 'reduced';
    const saysMoreThanChanges = outcomes.length > 1 || own.caught || Object.keys(changes).some(isReduced);
    const snapshot = checkpoint.isSnapshot ? checkpoint.state : undefined;
    const outcome = saysMoreThanChanges ? own : undefined;
    const hasMessages = agent.graph.schema.messageFields.some((field) => field in changes);
    const { step, token, elapsedMs, revision } = this.#work;
    return {
      step,
      token,
      elapsedMs,
      workedMs,
      revision,
      outcome,
      changes,
      checkpoint,
      snapshot,
      tasks,
      joins,
      reply,
      hasMessages,
    };
  }

  #recording(screening: Screening): Work<void> {
    const { id: stepId, runId, tenant, node } = this.step;
    const actor: Actor = screening.side === 'input' ? 'system' : `node:${node}`;
    return async (write) => {
      await recordHits(write, this.agent, screening, { tenant, runId, stepId, actor });
      if (screening.handoff) await openHandoff(write, stepId, runId, screening.handoff, actor);
    };
  }

  #transaction<Value>(name: WriteName, work: Work<Value>): Promise<Value> {
    return this.claim.write(() => this.worker.writer.transaction(name, work));
  }
}
