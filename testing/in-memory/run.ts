import { v7 as uuid } from 'uuid';
import { effectsToUndo } from '../../engine/calls/undo-plan.ts';
import { sentArguments, type Call, type Wait } from '../../engine/journal.ts';
import { keepsApproved, mayHaveActed, owesEffect, planCancel } from '../../engine/step/end-run.ts';
import type { RoundResult, Finish, StepFacts } from '../../engine/step/held-step.ts';
import { applyChanges, type State } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import { START, UNDO } from '../../graph/routing.ts';
import type { Update } from '../../graph/state-schema.ts';
import { outputOf } from '../../sdk/agent.ts';
import type { Context } from '../../sdk/context.ts';
import { Screen } from '../../sdk/guardrails/screen.ts';
import type { RunStatus, RunSummary, UndoReport } from '../../sdk/runs.ts';
import { InMemoryStep, type InMemoryThread, type StepOwner, type RunnerServices } from './step.ts';

export type ThreadOfRuns = InMemoryThread & { runs: InMemoryRun[] };

export interface Origin {
  parent: Context['parent'];
  depth: number;
  isPost: boolean;
  requestedBy: string | undefined;
  metadata?: Record<string, unknown> | undefined;
}

/** A run's steps and status, in memory. */
export class InMemoryRun implements StepOwner {
  readonly id = uuid();
  readonly input: Update;
  /** Those that run a node, in order. */
  readonly steps: InMemoryStep[] = [];
  reply: string | null = null;
  error: Failure | null = null;
  ending: StepFacts['ending'] = null;
  undo: UndoReport | null = null;
  /** When a step of it last closed. */
  lastClosedAt = 0;
  /** Told when it is cancelled, while its waits still stand. */
  onCancel: (() => void) | undefined;
  /** How far its clock is ahead of the others', by the backoffs that it has skipped. */
  skippedMs = 0;
  /** The steps of its latest round. */
  #round: InMemoryStep[];
  #state: State | undefined;

  constructor(
    readonly services: RunnerServices,
    readonly thread: ThreadOfRuns,
    given: Update,
    readonly origin: Origin,
  ) {
    const screen = new Screen(thread.agent, origin.isPost ? 'output' : 'input');
    this.input = screen.update(given);
    const opening = { input: this.input, isHandedOff: false };
    const first = { node: START, round: 0, roundSize: 1, task: { hits: screen.hits }, joins: null, opening };
    this.#round = [new InMemoryStep(this, { ...first, isPost: origin.isPost }, 0)];
  }

  get openSteps(): InMemoryStep[] {
    return this.#round.filter(({ isOpen }) => isOpen);
  }

  get hasEnded(): boolean {
    return this.openSteps.length === 0;
  }

  get calls(): Call[] {
    return this.steps.flatMap((step) => [...step.journal.calls.values()]);
  }

  get waits(): Wait[] {
    const isBehind = !this.hasEnded && this.thread.runs.find((run) => !run.hasEnded) !== this;
    return isBehind ? [{ kind: 'thread', id: this.thread.id }] : this.openSteps.flatMap((step) => step.waits);
  }

  get status(): RunStatus {
    if (this.hasEnded) return this.ending ?? 'succeeded';
    const needsHelp = ({ kind }: Wait): boolean => kind !== 'slot' && kind !== 'retry';
    if (this.openSteps.every(({ waits }) => waits.length > 0 && waits.every(needsHelp))) return 'waiting';
    return this.#state ? 'running' : 'queued';
  }

  summary(): RunSummary {
    const { id, thread, input, reply, error, status, undo } = this;
    const effects = this.calls.filter(mayHaveActed).map((call) => ({
      tool: call.name,
      args: sentArguments(call),
      status: call.status,
      result: call.result,
      ...(this.isUndone(call) && { isUndone: true as const }),
      ...(call.paid !== undefined && { paid: call.paid }),
    }));
    const output = outputOf(thread.agent, this.#state ?? {});
    const waitingFor = this.waits.map((wait) => wait.kind);
    return {
      id,
      agent: thread.agent.name,
      threadId: thread.id,
      status,
      waitingFor,
      input,
      output,
      reply,
      error,
      effects,
      undo,
    };
  }

  isUndone({ id, undo }: Call): boolean {
    return undo !== null && this.calls.some(({ undoes, status }) => undoes === id && status === 'succeeded');
  }

  effectsToUndo(): Call[] {
    return this.ending ? effectsToUndo(this.calls, this.ending) : [];
  }

  now(): number {
    return this.services.now() + this.skippedMs;
  }

  /** What guardrails found in one text counts as one failure toward the agent's breaker. */
  reportHit(): void {
    const { name, definition } = this.thread.agent;
    if (definition.breaker) this.services.guards.report(`agent:${name}`, definition.breaker, this.id, false);
  }

  threadCalls(): Call[] {
    return this.thread.runs.flatMap((run) => run.calls);
  }

  /** Lets the steps go on of whose waits one is over. */
  wake(isOver: (wait: Wait) => boolean): void {
    for (const step of this.openSteps) if (step.waits.some(isOver)) step.waits = [];
  }

  /** Returns whether the run is cancelled with no effect sent. */
  cancel({ unlessSent }: { unlessSent: boolean }): boolean {
    const { hasEnded, ending, calls, undo } = this;
    const target = { isOpen: !hasEnded, ending, mayHaveSent: calls.some(mayHaveActed), isUndoing: undo !== null };
    const { action, isStopped } = planCancel(target, unlessSent);
    if (action === 'cancel') {
      this.ending = 'cancelled';
      this.onCancel?.();
    }
    if (action !== 'nothing') this.#stopSteps(false);
    return isStopped;
  }

  finishStep(step: InMemoryStep, { outcome, closeRound }: Finish): RoundResult | undefined {
    // A node can cancel its own run.
    if (!step.isOpen) return undefined;
    const outcomes = this.#round.map((each) => (each === step ? outcome : each.outcome));
    const closed = outcomes.every((each) => each !== undefined) ? closeRound(outcomes) : undefined;
    step.outcome = outcome;
    this.lastClosedAt = this.services.now();
    step.close();
    if (closed) this.#beginNextRound(step, closed);
    return closed;
  }

  failStep(step: InMemoryStep, failure: Failure, reply: string | undefined): void {
    if (this.ending) return;
    step.hasFailed = true;
    Object.assign(this, { ending: 'failed', error: failure, reply: reply ?? this.reply });
    this.#stopSteps(keepsApproved(failure));
  }

  /** Closes a step of the run as it ends. After the last, one more undoes its effects. */
  closeStep(step: InMemoryStep, undo?: UndoReport): void {
    step.close();
    this.lastClosedAt = this.services.now();
    this.undo = undo ?? this.undo;
    if (!this.hasEnded || this.undo || this.effectsToUndo().length === 0) return;
    this.undo = { status: 'running', failures: [] };
    const place = { round: step.placement.round + 1, roundSize: 1, task: null, joins: null, opening: null };
    this.#round = [new InMemoryStep(this, { ...place, node: UNDO, isPost: false }, 0)];
    this.steps.push(...this.#round);
  }

  #stopSteps(keeps: boolean): void {
    for (const step of this.openSteps) {
      const { journal, waits, hasFailed } = step;
      journal.withdrawApprovals(keeps);
      journal.isSettling = true;
      step.waits = [];
      step.stop();
      const how = { isReady: waits.length === 0 && !hasFailed, isRestored: false };
      if (!owesEffect([...journal.calls.values()], how)) this.closeStep(step);
    }
  }

  #beginNextRound({ state, placement }: InMemoryStep, { changes, tasks, joins, reply }: RoundResult): void {
    this.thread.state = this.#state = applyChanges(state, [changes]);
    this.reply = reply ?? this.reply;
    if (this.ending) return;
    // Branches work side by side, so a round costs as much as its slowest.
    const workedMs = Math.max(...this.#round.map((step) => step.workedMs));
    const place = { round: placement.round + 1, roundSize: tasks.length, joins, opening: null, isPost: false };
    this.#round = tasks.map(({ node, ...task }) => new InMemoryStep(this, { ...place, node, task }, workedMs));
    this.steps.push(...this.#round);
  }
}
