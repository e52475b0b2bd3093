/** What a node can know and ask of runs. */
import type { Failure } from '../graph/errors.ts';
import type { Json, JsonObject } from '../graph/json.ts';

export type RunStatus = 'queued' | 'running' | 'waiting' | 'succeeded' | 'failed' | 'cancelled';
export type RunEnding = 'failed' | 'cancelled';

export const WAIT_KINDS = [
  'approval',
  'input',
  'effect',
  'timer',
  'event',
  'run',
  'version',
  'thread',
  'slot',
  'retry',
  'paused',
] as const;
export type WaitKind = (typeof WAIT_KINDS)[number];

/**
 * `pending` has never been sent. `started` may have been, and is in flight or due for another attempt.
 * `unknown` is an effect that waits for a person to say what happened.
 */
export type CallStatus = 'pending' | 'started' | 'unknown' | 'succeeded' | 'failed';

export interface RunIdentity {
  agent: string;
  tenant: string;
  userId: string | null;
  threadId: string;
  runId: string;
}

export interface StartRunRequest {
  agent: string;
  input?: object;
  threadKey?: string;
  threadId?: string;
  metadata?: Record<string, unknown>;
}

export interface RunFilter {
  agent?: string;
  threadKey?: string;
  /** Only the runs that this run started. */
  parentId?: string;
  /** Only runs whose metadata has each of these values. */
  metadata?: Record<string, string | number | boolean>;
  /** Only runs that have not ended. */
  live?: boolean;
  /** The default is 20, and the most 200. */
  limit?: number;
}

/** How far the undoing of a run's effects has come. With `incomplete`, staff have been handed the `failures`. */
export type UndoReport = {
  status: 'running' | 'done' | 'incomplete';
  /** The effects that still stand, each with the reason. */
  failures: { callId: string; tool: string; error: Failure }[];
};

export type RunSummary = {
  id: string;
  agent: string;
  threadId: string;
  status: RunStatus;
  waitingFor: WaitKind[];
  input: JsonObject;
  output: JsonObject;
  /** The last thing that it said to the user. */
  reply: string | null;
  error: Failure | null;
  /** Its calls that changed the world, or may have. `paid` is set where `ctx.reportPayment` has lowered or confirmed a sum. */
  effects: { tool: string; args: Json; status: CallStatus; result: Json; isUndone?: true; paid?: number }[];
  /** Null unless its effects are being undone, or were. */
  undo: UndoReport | null;
};

export interface PaymentReport {
  /** The name of the tool that paid. */
  tool: string;
  /** What was really paid, in the smallest unit. */
  paid: number;
  /** The run that paid. The default is this one. */
  runId?: string;
  /** The call's `key`, where that run called the tool more than once. */
  key?: string;
}

export interface HandoffRequest {
  /** A short code or phrase, for sorting. */
  reason: string;
  /** What staff need to know: what was asked, tried and failed. */
  summary: string;
}
