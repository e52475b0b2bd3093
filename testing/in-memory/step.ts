import { v7 as uuid } from 'uuid';
import type { Host } from '../../engine/execution.ts';
import { admit } from '../../engine/guards/admit.ts';
import type { Ask, Call, Wait } from '../../engine/journal.ts';
import { advanceStep } from '../../engine/step/advance-step.ts';
import type { RoundResult, Finish, HeldStep, Screening, StepFacts } from '../../engine/step/held-step.ts';
import { joinedHandoff } from '../../engine/step/undo-run.ts';
import { UNSUPERVISED } from '../../engine/supervision.ts';
import type { State } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Outcome } from '../../graph/planner.ts';
import type { Agent } from '../../sdk/agent.ts';
import { totalUsage } from '../../sdk/models/usage.ts';
import type { BreakerPolicy, Guards } from '../../sdk/policies.ts';
import type { HandoffRequest, UndoReport } from '../../sdk/runs.ts';
import type { InMemoryAllowances } from './allowances.ts';
import type { InMemoryGuards } from './guards.ts';
import { InMemoryJournal, TENANT } from './journal.ts';

/** What the steps of all runs share. */
export interface RunnerServices extends Pick<Host, 'models' | 'cache' | 'memoryOf' | 'embedder'> {
  guards: InMemoryGuards;
  allowances: InMemoryAllowances;
  now: () => number;
}

export interface InMemoryThread {
  id: string;
  agent: Agent;
  userId: string | null;
  key: string | undefined;
  state: State;
  handoff: (HandoffRequest & { id: string }) | undefined;
}

/** What a step needs of its run. */
export interface StepOwner {
  readonly id: string;
  readonly thread: InMemoryThread;
  readonly services: RunnerServices;
  readonly origin: Pick<Host, 'parent' | 'depth'>;
  readonly calls: Call[];
  readonly ending: StepFacts['ending'];
  readonly error: Failure | null;
  now(): number;
  threadCalls(): Call[];
  reportHit(): void;
  effectsToUndo(): Call[];
  closeStep(step: InMemoryStep, undo?: UndoReport): void;
  finishStep(step: InMemoryStep, finish: Finish): RoundResult | undefined;
  failStep(step: InMemoryStep, failure: Failure, reply: string | undefined): void;
}

type Placement = Pick<StepFacts, 'node' | 'round' | 'roundSize' | 'task' | 'joins' | 'opening' | 'isPost'>;

/** A step of the test kit. It keeps in memory whatever the engine decides. */
export class InMemoryStep implements HeldStep {
  readonly id = uuid();
  readonly journal: InMemoryJournal;
  state: State = {};
  waits: Wait[] = [];
  outcome: Outcome | undefined;
  isOpen = true;
  hasFailed = false;
  #platform!: Host['platform'];
  #stopping = new AbortController();

  constructor(
    private readonly run: StepOwner,
    readonly placement: Placement,
    public workedMs: number,
  ) {
    const usage = (): ReturnType<typeof totalUsage> => totalUsage(run.calls.flatMap((call) => call.usage ?? []));
    this.journal = new InMemoryJournal({ ...run.services, now: () => run.now(), stepId: this.id, usage });
  }

  get agent(): Agent {
    return this.run.thread.agent;
  }

  get step(): StepFacts {
    const { id, run, placement, hasFailed, journal } = this;
    const opening = placement.opening && { ...placement.opening, isHandedOff: run.thread.handoff !== undefined };
    const wasClaimed = journal.calls.size > 0;
    return { ...placement, id, opening, ending: run.ending, runError: run.error, hasFailed, wasClaimed, crashes: 0 };
  }

  get checkpoint(): HeldStep['checkpoint'] {
    return { seq: 1, version: this.agent.version, state: this.run.thread.state };
  }

  get host(): Host {
    const { run, agent, state, workedMs, journal } = this;
    const { models, cache, memoryOf, embedder } = run.services;
    const { id: threadId, userId } = run.thread;
    return {
      agent,
      identity: { agent: agent.name, tenant: TENANT, userId, threadId, runId: run.id },
      parent: run.origin.parent,
      parentThreadId: run.origin.parent?.threadId ?? null,
      depth: run.origin.depth,
      supervision: UNSUPERVISED,
      isFork: false,
      isEnding: run.ending !== null,
      keySeed: this.id,
      restoredFrom: null,
      state,
      workedMs,
      isRepeat: journal.calls.size > 0,
      journal,
      platform: this.#platform,
      cache,
      memoryOf,
      models,
      embedder,
      searchesVectors: true,
      signal: this.#stopping.signal,
    };
  }

  async execute(platform: Host['platform']): Promise<void> {
    this.#platform = platform;
    this.state = this.agent.graph.schema.withDefaults(this.run.thread.state);
    const { signal } = (this.#stopping = new AbortController());
    try {
      await advanceStep(this);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    // The run began to end while the step was at work. The step has effects to settle, or slots that it took too late.
    if (signal.aborted) this.waits = [];
    if (!this.isOpen) this.journal.releaseSlots();
  }

  /** Stops its node, if that is at work. An effect in flight goes on. */
  stop(): void {
    this.#stopping.abort(new Error('The run is ending.'));
  }

  close(): void {
    this.isOpen = false;
    this.journal.releaseSlots();
  }

  async findCalls(keys: string[]): Promise<Call[]> {
    return this.run.threadCalls().filter(({ kind, key }) => kind === 'tool' && keys.includes(key ?? ''));
  }

  async effectsToUndo(): Promise<Call[]> {
    return this.run.effectsToUndo();
  }

  takeSlot(guards: Guards): Promise<boolean> {
    return this.#admit(guards, this.id);
  }

  async divert(guards: Guards, handoff: HandoffRequest): Promise<boolean> {
    const isAdmitted = await this.#admit(guards, this.run.id);
    if (!isAdmitted) this.run.thread.handoff ??= { ...handoff, id: uuid() };
    return !isAdmitted;
  }

  async report(name: string, policy: BreakerPolicy, healthy: boolean): Promise<void> {
    this.run.services.guards.report(name, policy, this.run.id, healthy);
  }

  async finish(finish: Finish): Promise<RoundResult | undefined> {
    const round = this.run.finishStep(this, finish);
    this.#record(finish.screening);
    return round;
  }

  async park(waits: Wait[], asks: Ask[]): Promise<void> {
    this.waits = this.journal.park(waits, asks);
    this.journal.releaseSlots({ waits });
  }

  async fail(failure: Failure, reply: string | undefined, screening: Screening | undefined): Promise<void> {
    this.#record(screening);
    this.run.failStep(this, failure, reply);
  }

  async closeSettled(): Promise<void> {
    this.run.closeStep(this);
  }

  async closeUndo(report: UndoReport, handoff: HandoffRequest | undefined): Promise<void> {
    const { thread } = this.run;
    const { handoff: earlier } = thread;
    if (handoff)
      thread.handoff = earlier ? { ...earlier, ...joinedHandoff(handoff, earlier) } : { ...handoff, id: uuid() };
    this.run.closeStep(this, report);
  }

  async #admit(guards: Guards, id: string): Promise<boolean> {
    return (
      (await admit(this.run.services.guards, guards, { id, stepId: this.id, tenant: TENANT })).verdict === 'admitted'
    );
  }

  #record(screening: Screening | undefined): void {
    if (screening) this.run.reportHit();
    if (screening?.handoff) this.run.thread.handoff ??= { ...screening.handoff, id: uuid() };
  }
}
