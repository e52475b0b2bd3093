/** What `ctx` needs from whatever hosts a step. The worker backs it with PostgreSQL, and the test kit with memory. */
import type { Failure } from '../graph/errors.ts';
import type { Json } from '../graph/json.ts';
import type { ApprovalTerms } from '../sdk/approval-policy.ts';
import { totalUsage, type Usage } from '../sdk/models/usage.ts';
import type { Money } from '../sdk/money.ts';
import type { Guards } from '../sdk/policies.ts';
import type { CallStatus, HandoffRequest, RunEnding, RunSummary, WaitKind } from '../sdk/runs.ts';
import type { Effect } from '../sdk/tool.ts';
import type { EventTopic } from './events.ts';
import type { CheckedReport, Listing, Submission } from './run-requests.ts';

export type ApprovalStatus = 'pending' | 'approved' | 'rejected' | 'expired' | 'withdrawn';

export type CacheHit = { match: 'exact' | 'semantic'; savedTokens: number };

/** `until` is in milliseconds since the epoch, by the journal's clock. */
export type Wait = { kind: WaitKind; id?: string; until?: number; event?: EventTopic };

export interface CallApproval {
  id: string;
  status: ApprovalStatus;
  /** The arguments that were signed, which an approver may have edited. */
  args: Json;
  expiresAt: number | null;
  comment: string | null;
}

/** `node` is a finished node of a nested graph, and `attempt` a failed attempt of a node that has a retry policy. */
export type CallKind = 'tool' | 'model' | 'interrupt' | 'sleep' | 'event' | 'once' | 'run' | 'node' | 'attempt';

export interface Call {
  /** Also the idempotency key. It follows from the run and the call's place, so a restored database gives the same. */
  id: string;
  /** Its order among the calls of its step. */
  position: number;
  /** The path of the nested node that made it, or empty. */
  scope: string;
  key: string | null;
  kind: CallKind;
  name: string;
  /** Of the arguments as requested. */
  digest: string;
  args: Json;
  /** Of an effect or a gated call, from its first send on. */
  sentArgs: Json;
  /** How many times the node has come back asking for something else in its place, or for another result. */
  revisions: number;
  /** A person has said what became of it. */
  isResolved: boolean;
  effect: Effect | null;
  status: CallStatus;
  attempts: number;
  createdAt: number;
  firstAttemptAt: number | null;
  /** When its backoff, sleep or time-out ends. */
  notBefore: number | null;
  finishedAt: number | null;
  result: Json;
  error: (Failure & { transient?: boolean }) | null;
  usage: Usage | null;
  /** Set where a cache gave the result, and nothing was sent. */
  cacheHit?: CacheHit | undefined;
  approval: CallApproval | null;
  /** Of what is or would be sent, where its tool moves money. */
  money: Money | null;
  /** What was really paid, where the other side accepted that sum and then failed some or all of it. */
  paid?: number | undefined;
  /** An allowance let it through, in place of an approval. */
  byAllowance: boolean;
  /** How it is taken back if its run ends in one of these ways. `args` are worked out when it has succeeded. */
  undo: { on: readonly RunEnding[]; tool: string; args?: Json } | null;
  /** The id of the effect that it takes back. */
  undoes: string | null;
}

/** What a call would take of its tool's allowance. */
export interface AllowanceClaim extends Money {
  tool: string;
  key: string | null;
  /** The most that this key may use of this currency within `perMs`. */
  total: number;
  perMs: number;
}

/** A question, sleep or request for approval. It is stored as its step parks, so that no answer can come too early. */
export interface Ask {
  call: Call;
  terms?: ApprovalTerms;
}

/** What a run that was restored from a backup has done since. */
export interface SinceBackup {
  /** The run's calls that the backup does not have, and its waits that have ended since. */
  calls: Pick<Call, 'id' | 'kind' | 'name' | 'effect'>[];
  /** The step is one of several in its round, and is known by its order among them. */
  isBranch: boolean;
}

export type Admission =
  | { verdict: 'admitted' }
  /** For the lock or semaphore that `slot` names, or `until` a rate limit's time. */
  | { verdict: 'wait'; slot?: string; until?: number }
  | { verdict: 'breaker-open'; until: number };

/** How an attempt ended, for the guards that admitted it. */
export interface AttemptReport {
  guards: Guards;
  healthy: boolean;
}

/** What readers of a run see as it happens. None of it is stored. */
export type LiveEvent =
  | { type: 'token'; callId: string; text: string }
  | { type: 'reset'; callId: string }
  | { type: 'custom'; data: Json };

/** Any rejection means that the step is no longer ours, or cannot be recorded. The step is then abandoned. */
export interface Journal {
  /** Claims the step, and reads the calls of its earlier executions. */
  open(): Promise<{ calls: Call[]; now: number }>;
  admit(call: Call, guards: Guards, timeoutMs: number): Promise<Admission>;
  /** The ids of the step's calls that have a slot, or a place in the line for one. */
  slotHolders(): Promise<string[]>;
  /** Refuses a first send, storing nothing, if the run is ending or the call lacks the approval that it needs. */
  start(call: Call, isFirstSend: boolean): Promise<boolean>;
  /** Whether the allowance would cover this now. It reserves nothing. */
  allows(claim: AllowanceClaim): Promise<boolean>;
  /** A first send that reserves its sum in the same write. A save of the call as failed gives the sum back. */
  startWithin(claim: AllowanceClaim, call: Call): Promise<'started' | 'refused' | 'not-allowed'>;
  save(call: Call, report?: AttemptReport): Promise<void>;
  /** Stores the new arguments of a call that was never sent. No approval of the old ones counts any more. */
  revise(call: Call): Promise<void>;
  /** Of the whole run so far. */
  usage(): Promise<Usage>;
  emit(event: LiveEvent): void;
}

/**
 * What a run may do to the runs and threads of its own user. `id` makes a repeat harmless. A `HoldpointError` is a
 * refusal, which the node sees; any other rejection abandons the step.
 */
export interface Platform {
  startRun(id: string, submission: Submission): Promise<{ id: string }>;
  getRun(runId: string): Promise<RunSummary | null>;
  listRuns(filter: Listing): Promise<RunSummary[]>;
  cancelRun(runId: string): Promise<{ stopped: boolean }>;
  postMessage(id: string, message: { threadId: string; content: string }): Promise<void>;
  reportPayment(report: CheckedReport): Promise<void>;
  handOff(id: string, request: HandoffRequest): Promise<{ id: string }>;
  /** When the oldest event came that a stored call's run has not had. The step is woken when another comes. */
  watchEvent(id: string, topic: EventTopic): Promise<number | undefined>;
  /** Gives the call that event. */
  takeEvent(id: string, topic: EventTopic): Promise<{ eventId: string; data: Json } | undefined>;
  /** Gives the run, and when it ended, if it has. If not, the step is woken when it has. Refuses a wait that could never end. */
  watchRun(id: string, runId: string): Promise<{ run: RunSummary; at: number } | undefined>;
}

type SentFields = 'status' | 'sentArgs' | 'approval' | 'args';

export function isFinished(call: Call): boolean {
  return call.status === 'succeeded' || call.status === 'failed';
}

/** A wait for an event or a run. */
export function isWatch({ kind, name }: Pick<Call, 'kind' | 'name'>): boolean {
  return kind === 'event' || (kind === 'run' && name === 'waitForRun');
}

/** An effect that may have been sent, and whose outcome is not yet recorded. */
export function isUnsettled(call: Call): boolean {
  return call.effect !== null && (call.status === 'started' || call.status === 'unknown');
}

/** What was sent or, before that, what would be: the arguments that were signed, where the call needed an approval. */
export function sentArguments({ status, sentArgs, approval, args }: Pick<Call, SentFields>): Json {
  if (sentArgs !== null && status !== 'pending') return sentArgs;
  return approval?.status === 'approved' ? approval.args : args;
}

/** An effect that a person is asked about only because the database came from a backup has an error of this code. */
export const RESTORED = 'RESTORED';

export function addUsage(call: Call, more: Usage | null | undefined): void {
  if (more) call.usage = totalUsage(call.usage ? [call.usage, more] : [more]);
}
