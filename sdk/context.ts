import type { z } from 'zod';
import type { Failure } from '../graph/errors.ts';
import type { JsonObject } from '../graph/json.ts';
import type { Message, NewMessage } from '../graph/messages.ts';
import type { Facts } from './approval-policy.ts';
import type { ModelCachePolicy } from './cache.ts';
import type { ToolSpec } from './models/model.ts';
import type { Tuning } from './models/tuning.ts';
import type { Usage } from './models/usage.ts';
import type { HandoffRequest, PaymentReport, RunFilter, RunSummary, StartRunRequest, RunIdentity } from './runs.ts';
import type { Tool } from './tool.ts';

export interface Keyed {
  /** Names the call within its step, in place of what it asks. Concurrent effects of one tool must each have one. */
  key?: string;
}

export interface CallOptions<Args> extends Keyed {
  /** What the node knows and the approver should, shown beside the tool's own facts. */
  facts?: Facts;
  /** The fewest people who must approve, for what only the node knows. It can add to the tool's policy, never ease it. */
  minApprovers?: number;
  /** With `false`, a call that needs a person asks nobody, and throws `APPROVAL_NEEDED`. */
  waitForApproval?: boolean;
  /** Told the arguments that were really used, when an approver has changed them. */
  onEdit?: (args: Args) => void;
}

export interface ModelOptions extends Keyed, Tuning {
  messages: readonly NewMessage[];
  /** Offered to the model. Calling them is up to the node, or to `toolLoop`. */
  tools?: readonly (Tool | ToolSpec)[];
  /** A JSON Schema that the message's text should fit. Unlike with `schema`, nothing is checked or parsed. */
  format?: JsonObject;
  /** A name from the config's `models`. The default is `default`. */
  model?: string;
  /** Whether readers of the run, end users included, get its tokens. The default is yes. */
  stream?: boolean;
  /** For one attempt, in place of the model's own. */
  timeoutMs?: number;
  /** Answers a repeated request from the last answer. One that calls tools is never kept. */
  cache?: ModelCachePolicy;
  /** Told what each answer used, from its record if the node has started again. */
  onUsage?: (usage: Usage) => void;
}

export interface InterruptOptions extends Keyed {
  /** With `'user'`, the text of the next message on the thread is the answer. The default is `'staff'`. */
  to?: 'staff' | 'user';
  /** After this long, the interrupt returns `undefined`. */
  timeoutMs?: number;
}

export interface WaitOptions {
  /** After this long, the wait returns `undefined`. */
  timeoutMs?: number;
}

export interface EventOptions extends WaitOptions {
  /** What the event is about, such as an order's id. */
  key: string | number;
  /** Passes over the events that came before this run was submitted. */
  onlyNew?: boolean;
}

/**
 * A node's way to the world. When a node starts again, after a pause or a crash, each of these calls that had
 * finished returns what it returned before.
 */
export interface Context extends RunIdentity {
  /** The run that started this one with `startRun`. */
  parent: { runId: string; threadId: string } | null;
  /** The thread of `parent`. A fork has no `parent`, and keeps this from the run that it was forked from. */
  parentThreadId: string | null;
  /** In a node that an `onError` route led to: what failed. */
  error: (Failure & { node: string }) | undefined;
  /** Fires when the run is cancelled or the node's time is up. */
  signal: AbortSignal;

  /** Calls one of the agent's tools. Returns its result, or throws a `ToolError`. */
  call<Input extends z.ZodType, Result>(
    tool: Tool<Input, Result>,
    args: z.input<Input>,
    options?: CallOptions<z.output<Input>>,
  ): Promise<Result>;

  /** Asks a model for a value of this shape, or throws a `ModelError`. */
  model<Schema extends z.ZodType>(options: ModelOptions & { schema: Schema }): Promise<z.output<Schema>>;
  /** Asks a model for its next message, or throws a `ModelError`. */
  model(options: ModelOptions): Promise<Message>;
  hasModel(name?: string): boolean;
  /** Whether a tool's `ctx.embed` has a model to ask. */
  hasEmbeddingModel(): boolean;

  /** Pauses the run until someone answers. The answer comes from outside, so check it. */
  interrupt(value: unknown, options?: InterruptOptions): Promise<unknown>;
  /** Pauses the run, holding no worker. */
  sleep(ms: number, options?: Keyed): Promise<void>;
  /** Pauses the run until it has an event of this name and key. Returns its data, which comes from outside, so check it. */
  waitForEvent(name: string, options: EventOptions): Promise<unknown>;
  /** Records a value that would differ when the node starts again, such as the time. It is not for effects. */
  once<Value>(produce: () => Value | Promise<Value>, options?: Keyed): Promise<Value>;
  /** Sends a `custom` event to whoever is reading the run's events now. */
  emit(data: unknown): void;

  /** Starts another run for the same user, exactly once, and does not wait for it. */
  startRun(request: StartRunRequest & Keyed): Promise<{ id: string }>;
  /** Pauses the run until one of this user's runs has ended, in whatever way. */
  waitForRun(id: string, options?: { timeoutMs?: undefined }): Promise<RunSummary>;
  waitForRun(id: string, options: WaitOptions): Promise<RunSummary | undefined>;
  /** One of this user's runs, or null. */
  getRun(id: string): Promise<RunSummary | null>;
  /** This user's runs, newest first. */
  listRuns(filter?: RunFilter): Promise<RunSummary[]>;
  /** Cancels one of this user's runs. `stopped` says that it is cancelled, and that no effect of it was or will be sent. */
  cancelRun(id: string): Promise<{ stopped: boolean }>;
  /** Adds an assistant message to one of this user's threads, as soon as that thread is free. */
  postMessage(message: { threadId: string; content: string } & Keyed): Promise<void>;
  /** Tells the ledger what a payment of one of this user's runs came to, after it was pending or failed in whole or in part. */
  reportPayment(report: PaymentReport): Promise<void>;
  /** Gives this thread to staff. This run goes on to its end; later ones only keep their input, until staff release it. */
  handOff(request: HandoffRequest): Promise<{ id: string }>;
}
