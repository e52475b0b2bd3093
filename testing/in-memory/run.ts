import { beginRun, replyIn } from '../../engine/begin-run.ts';
import { executeStep } from '../../engine/execute-step.ts';
import type { Host } from '../../engine/execution.ts';
import { isUnsettled, sentArguments, type Call, type LiveEvent, type Wait } from '../../engine/journal.ts';
import { applyChanges, type State } from '../../graph/changes.ts';
import { failureOf, HoldpointError, type Failure } from '../../graph/errors.ts';
import { deepFreeze } from '../../graph/json.ts';
import { closeRound, type JoinProgress, type Outcome } from '../../graph/planner.ts';
import { START } from '../../graph/routing.ts';
import type { Task } from '../../graph/shape.ts';
import type { Update } from '../../graph/state-schema.ts';
import { failedReply, outputOf, type Agent } from '../../sdk/agent.ts';
import type { Context } from '../../sdk/context.ts';
import { gravest } from '../../sdk/guardrails/guardrail.ts';
import { failureOfHit, handedOff, Screen } from '../../sdk/guardrails/screen.ts';
import { totalUsage } from '../../sdk/models/usage.ts';
import type { RunStatus, RunSummary } from '../../sdk/runs.ts';
import { InMemoryJournal } from './journal.ts';

export interface InMemoryThread {
  id: string;
  agent: Agent;
  userId: string | null;
  key: string | undefined;
  state: State;
  runs: InMemoryRun[];
  handoff: { reason: string; summary: string } | undefined;
}

interface MemoryStep {
  task: Task;
  round: number;
  journal: InMemoryJournal;
  waits: Wait[];
  outcome?: Outcome;
}

export interface Surroundings extends Pick<Host, 'models' | 'platform' | 'cache' | 'memoryOf' | 'embedder'> {
  now: () => number;
}

/** A run that goes through the same planner and the same `ctx` as a durable one, one step at a time. */
export class InMemoryRun {
  readonly steps: MemoryStep[] = [];
  readonly events: LiveEvent[] = [];
  state: State = {};
  reply: string | null = null;
  error: Failure | null = null;
  ended: RunStatus | undefined;
  #round = 0;
  #joins: JoinProgress = {};
  #workedMs = 0;

  constructor(
    readonly id: string,
    readonly thread: InMemoryThread,
    readonly input: Update,
    readonly origin: { parent: Context['parent']; isPost: boolean },
  ) {}

  get calls(): Call[] {
    return this.steps.flatMap((step) => [...step.journal.calls.values()]);
  }

  get waits(): Wait[] {
    return this.ended ? [] : this.steps.flatMap((step) => step.waits);
  }

  summary(): RunSummary {
    const { id, thread, input, error } = this;
    const unfinished = this.#round === 0 ? 'queued' : this.waits.length > 0 ? 'waiting' : 'running';
    const effects = this.calls.filter((call) => isUnsettled(call) || (call.effect && call.status === 'succeeded'));
    return {
      id,
      agent: thread.agent.name,
      threadId: thread.id,
      status: this.ended ?? unfinished,
      waitingFor: this.waits.map((wait) => wait.kind),
      input,
      output: outputOf(thread.agent, this.state),
      error,
      effects: effects.map((call) => ({
        tool: call.name,
        args: sentArguments(call),
        status: call.status,
        result: call.result,
      })),
    };
  }

  /** Lets the steps go on that wait for this id, or whose time has come. */
  wake(isOver: (wait: Wait) => boolean): void {
    for (const step of this.steps) if (step.waits.some(isOver)) step.waits = [];
  }

  /** Takes one step, and returns false if there is none to take. */
  async advance(surroundings: Surroundings): Promise<boolean> {
    const step = this.steps.find((each) => !each.outcome && each.waits.length === 0);
    if (!step && this.#round > 0) return false;
    try {
      await (step ? this.#execute(step, surroundings) : this.#begin(surroundings));
    } catch (error) {
      this.#fail(failureOf(error, step?.task.node ?? START));
    }
    return true;
  }

  async #begin(surroundings: Surroundings): Promise<void> {
    const { agent, state, handoff, runs } = this.thread;
    this.state = agent.graph.schema.withDefaults(state);
    const mode = this.origin.isPost ? 'post' : handoff ? 'handedOff' : 'run';
    const screen = new Screen(agent, this.origin.isPost ? 'output' : 'input');
    const outcome = await beginRun({
      agent,
      models: surroundings.models,
      state: this.state,
      input: screen.update(this.input),
      mode,
      findCalls: async (keys) => runs.flatMap((run) => run.calls).filter((call) => keys.includes(call.key ?? '')),
    });
    this.#close([mode === 'run' ? this.#judged(outcome, screen) : outcome], surroundings);
  }

  async #execute(step: MemoryStep, surroundings: Surroundings): Promise<void> {
    const { agent, id: threadId, userId } = this.thread;
    const host: Host = {
      ...surroundings,
      agent,
      identity: { agent: agent.name, tenant: 'default', userId, threadId, runId: this.id },
      parent: this.origin.parent,
      isFork: false,
      isEnding: false,
      keySeed: `${this.id}/${this.steps.indexOf(step)}`,
      restoredFrom: null,
      state: this.state,
      workedMs: this.#workedMs,
      isRepeat: step.journal.calls.size > 0,
      journal: step.journal,
      signal: new AbortController().signal,
    };
    const result = await executeStep(host, step.task, step.round);
    this.#workedMs = result.workedMs;
    if (result.kind === 'failed') return this.#fail(result.failure);
    if (result.kind === 'paused') {
      for (const ask of result.asks) step.journal.ask(ask);
      step.journal.dropQuestionsBut(result.waits);
      step.waits = result.waits;
      return;
    }
    const screen = new Screen(agent, 'output');
    step.outcome = this.#judged(screen.outcome(result.outcome), screen);
    const outcomes = this.steps.filter(({ round }) => round === step.round).map(({ outcome }) => outcome);
    if (outcomes.every((outcome) => outcome !== undefined)) this.#close(outcomes, surroundings);
  }

  /** Throws if a guardrail blocks the step. */
  #judged(outcome: Outcome, { hits, side }: Screen): Outcome {
    const hit = gravest(hits);
    if (!hit) return outcome;
    const failure = failureOfHit(hit, side);
    if (hit.action === 'block') throw new HoldpointError(failure.code, failure.message);
    this.thread.handoff ??= { reason: 'GUARDRAIL', summary: failure.message };
    const ending = handedOff(this.thread.agent, this.state, outcome, side, failure);
    this.reply = ending.reply;
    return ending.outcome;
  }

  #close(outcomes: Outcome[], { now }: Surroundings): void {
    const { graph } = this.thread.agent;
    const { changes, tasks, joins } = closeRound(graph, this.state, outcomes, this.#joins);
    this.thread.state = this.state = applyChanges(this.state, [changes]);
    if (this.#round++ > 0) this.reply = replyIn(changes, graph.schema.messageFields) ?? this.reply;
    this.#joins = joins;
    for (const task of deepFreeze(tasks)) {
      const journal = new InMemoryJournal(
        now,
        async () => totalUsage(this.calls.flatMap(({ usage }) => usage ?? [])),
        (event) => this.events.push(event),
      );
      this.steps.push({ task, round: this.#round, journal, waits: [] });
    }
    if (tasks.length === 0) this.ended = 'succeeded';
  }

  #fail(failure: Failure): void {
    this.ended = 'failed';
    this.error = failure;
    this.reply = failedReply(this.thread.agent, this.state, failure) ?? this.reply;
  }
}
