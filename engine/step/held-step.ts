/** A step that a worker or the test kit has taken, and the ways in which the engine can put it down. */
import type { Changes, State } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import type { JoinProgress, Outcome } from '../../graph/planner.ts';
import type { Task } from '../../graph/shape.ts';
import type { Update } from '../../graph/state-schema.ts';
import type { Agent } from '../../sdk/agent.ts';
import type { Hit } from '../../sdk/guardrails/guardrail.ts';
import type { Side } from '../../sdk/guardrails/screen.ts';
import type { BreakerPolicy, Guards } from '../../sdk/policies.ts';
import type { HandoffRequest, UndoReport } from '../../sdk/runs.ts';
import type { Host } from '../execution.ts';
import type { Ask, Call, Wait } from '../journal.ts';

/** What is stored of a step and its run, at the moment that the step is taken. */
export interface StepFacts {
  id: string;
  node: string;
  /** Round 0 runs no node. It takes the run's input in. */
  round: number;
  roundSize: number;
  /** In round 0, the guardrails that masked something in the input. */
  task: (Omit<Task, 'node'> & { hits?: Hit[] }) | null;
  joins: JoinProgress | null;
  /** Only in round 0. */
  opening: { input: Update; isHandedOff: boolean } | null;
  /** The run only adds a message to its thread. */
  isPost: boolean;
  /** The status that the run will take once its effects have settled. */
  ending: 'failed' | 'cancelled' | null;
  runError: Failure | null;
  /** This is the step that failed the run. */
  hasFailed: boolean;
  /** An earlier execution may have recorded calls. */
  wasClaimed: boolean;
  crashes: number;
}

/** What guardrails found in a step's text. It is stored together with the step's ending. */
export interface Screening {
  side: Side;
  hits: Hit[];
  handoff?: HandoffRequest;
}

export interface RoundResult {
  changes: Changes;
  tasks: Task[];
  joins: JoinProgress;
  reply: string | undefined;
}

export interface Finish {
  outcome: Outcome;
  /** It may have slots or approvals to give up. */
  hasLooseEnds: boolean;
  screening: Screening | undefined;
  /** For the last step of a round to finish. Throws a `HoldpointError` if the outcomes cannot be merged. */
  closeRound: (outcomes: Outcome[]) => RoundResult;
}

export interface HeldStep {
  readonly agent: Agent;
  readonly step: StepFacts;
  /** The thread's state as stored, and the version of the agent that wrote it. */
  readonly checkpoint: { seq: number; version: number; state: State };
  /** That state, as this version of the agent reads it. */
  state: State;
  workedMs: number;
  readonly host: Host;

  /** The thread's recorded tool calls that have one of these keys. */
  findCalls(keys: string[]): Promise<Call[]>;
  /** Of an ending run, last first. */
  effectsToUndo(): Promise<Call[]>;
  /** Takes a slot of the agent's semaphore, or a place in the line for one. */
  takeSlot(guards: Guards): Promise<boolean>;
  /** Returns true, with the thread handed to staff, if the agent's breaker turns the run away. */
  divert(guards: Guards & { breaker: BreakerPolicy }, handoff: HandoffRequest): Promise<boolean>;
  /** Tells the agent's breaker how the run ended. */
  report(name: string, policy: BreakerPolicy, healthy: boolean): Promise<void>;

  /** Resolves to the round, if this step closed it. */
  finish(finish: Finish): Promise<RoundResult | undefined>;
  park(waits: Wait[], asks: Ask[]): Promise<void>;
  fail(failure: Failure, reply: string | undefined, screening: Screening | undefined): Promise<void>;
  /** Closes a step of an ending run, whose effects have settled. */
  closeSettled(): Promise<void>;
  /** Closes the step that undid the run's effects, and so ends the run. */
  closeUndo(report: UndoReport, handoff: HandoffRequest | undefined): Promise<void>;
}
