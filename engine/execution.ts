import type { State } from '../graph/changes.ts';
import { HoldpointError, type Failure } from '../graph/errors.ts';
import type { Agent } from '../sdk/agent.ts';
import type { Cache } from '../sdk/cache.ts';
import type { Context } from '../sdk/context.ts';
import type { MemoryStore } from '../sdk/memory/store.ts';
import type { Embedder } from '../sdk/models/embedder.ts';
import type { Models } from '../sdk/models/model.ts';
import type { RunIdentity } from '../sdk/runs.ts';
import { Budget } from './budget.ts';
import { SiblingQueues } from './guards/sibling-queues.ts';
import {
  isFinished,
  type Ask,
  type AttemptReport,
  type Call,
  type Journal,
  type Platform,
  type SinceBackup,
} from './journal.ts';
import { CallLog, type Request } from './replay/call-log.ts';
import { EndingOrder } from './replay/ending-order.ts';
import { mismatch } from './replay/matching.ts';
import { Pause, NodePass, type PassOptions } from './replay/node-pass.ts';
import type { Tracing } from './spans.ts';
import type { Author, Supervision } from './supervision.ts';

/** Keeps a node that loops over calls from filling the database. */
const MAX_CALLS_PER_STEP = 10_000;
const MAX_KEY_LENGTH = 500;
/** Longer than most requests that an innocent node may be making by itself. */
const SUSPECT_IDLE_MS = 10_000;

/** Everything that a step is given by the worker, or by the test kit. */
export interface Host {
  agent: Agent;
  identity: RunIdentity;
  parent: Context['parent'];
  parentThreadId: Context['parentThreadId'];
  /** How many runs lie above this one in the chain of runs that started it. */
  depth: number;
  /** In a fork, every effect needs an approval of its own. */
  isFork: boolean;
  /** The run has failed or been cancelled, and the node only writes down what its effects did. */
  isEnding: boolean;
  /** What the ids of the step's calls are made from. A database that is restored from a backup gives the same again. */
  keySeed: string;
  /** The time of the backup, if the run may have gone further in a database that has since been replaced by it. */
  restoredFrom: number | null;
  /** Present with `restoredFrom`. */
  sinceBackup?: (() => Promise<SinceBackup>) | undefined;
  state: State;
  /** Of the run's `workMs`, before this execution. */
  workedMs: number;
  /** Whether an earlier execution of this step may have recorded calls. */
  isRepeat: boolean;
  journal: Journal;
  platform: Platform;
  cache: Cache;
  memoryOf: (userId: string) => MemoryStore;
  models: Models;
  embedder?: Embedder | undefined;
  /** Whether memory and the cache can be searched by vector. */
  searchesVectors: boolean;
  supervision: Supervision;
  /** The test kit has none. */
  tracing?: Tracing;
  /** Fires when the step is no longer this execution's to finish. */
  signal: AbortSignal;
}

/** Why a step stopped where no `catch`, retry or error route may follow. */
export type Halt = { failure: Failure } | { abandoned: unknown };

/** One execution of a step: what its node, and any nodes nested in it, share. */
export class Execution {
  /** By call. */
  readonly asks = new Map<string, Ask>();
  readonly budget: Budget;
  readonly queues = new SiblingQueues();
  readonly endingOrder = new EndingOrder();
  halted: Halt | undefined;
  /** Present once the step has been claimed. */
  callLog: CallLog | undefined;
  readonly #passes: NodePass[] = [];
  /** The name of the node at each path. */
  readonly #nodes = new Map<string, string>();
  #opening: Promise<CallLog> | undefined;
  #slotHolders: Promise<Set<string>> | undefined;

  constructor(
    readonly host: Host,
    node: string,
  ) {
    this.#nodes.set('', node);
    this.budget = new Budget(host.agent.limits, host.workedMs);
  }

  newPass(path: string, options: PassOptions): NodePass {
    const pass = new NodePass(path, options);
    this.#passes.push(pass);
    return pass;
  }

  nameNode(path: string, node: string): void {
    this.#nodes.set(path, node);
  }

  /** Whose code runs at this path. A fault of that code fails the step, unless the node has ended by then. */
  authorAt(path: string, tool?: string): Author {
    const running = (): NodePass | undefined => this.#passes.find((pass) => pass.path === path && pass.isRunning);
    return {
      node: this.#nodes.get(path) ?? this.#nodes.get('') ?? '',
      tool,
      onFault: (failure) => running() && this.halt({ failure }),
      onSuspicion: (failure) => running()?.limitIdleness(SUSPECT_IDLE_MS, () => this.halt({ failure })),
    };
  }

  /** Stops every node of the step. Throw what it returns, to unwind the call that found the cause. */
  halt(halt: Halt): Pause {
    this.halted ??= halt;
    const cause = 'failure' in halt ? new HoldpointError(halt.failure.code, halt.failure.message) : halt.abandoned;
    this.stop('', cause);
    return new Pause();
  }

  /** Stops the node at this path, and those nested in it. */
  stop(path: string, cause: unknown): void {
    for (const pass of this.#passes)
      if (pass.path.startsWith(path)) this.host.supervision.notify(this.authorAt(pass.path), () => pass.stop(cause));
  }

  /** Makes a call for the node of this pass. */
  track<Value>(pass: NodePass, work: () => Promise<Value>): Promise<Value> {
    return pass.track(() => this.host.supervision.call(work));
  }

  fail(code: string, message: string): Pause {
    return this.halt({ failure: { code, message } });
  }

  /** Uses the journal. Its faults are not the node's to handle, nor its slowness the run's to pay for. */
  async record<Value>(use: (journal: Journal) => Promise<Value>): Promise<Value> {
    try {
      return await this.budget.excluding(() => use(this.host.journal));
    } catch (error) {
      throw this.halt({ abandoned: error });
    }
  }

  open(): Promise<CallLog> {
    return (this.#opening ??= this.record(async (journal) => {
      const { calls, now } = await journal.open();
      return (this.callLog = new CallLog(calls, now, this.host.keySeed));
    }));
  }

  async take(pass: NodePass, request: Omit<Request, 'scope'>): Promise<{ call: Call; callLog: CallLog }> {
    if (request.key !== undefined) this.#reserveKey(pass, request.name, request.key);
    const callLog = await this.open();
    if (callLog.calls.length >= MAX_CALLS_PER_STEP) {
      throw this.fail('CALL_LIMIT', `A step may make ${MAX_CALLS_PER_STEP} calls. Spread the work over several steps.`);
    }
    const call = callLog.take({ ...request, scope: pass.path }, pass.isOrdered);
    if (!call) throw new Pause();
    pass.unblock();
    return { callLog, call };
  }

  /** A node that leaves out an effect that it had started must not send another in its place. */
  async catchUp(pass: NodePass, { name, key }: Pick<Call, 'name' | 'key'>): Promise<void> {
    const callLog = await this.open();
    await pass.waitWhile(() => {
      const skipped = callLog.effectToCatchUpWith(pass.path);
      const isSame = skipped?.name === name && skipped.key === key;
      return (
        skipped && mismatch(skipped, isSame ? 'asks for it with other arguments' : 'asks for another effect instead')
      );
    });
  }

  /** Nothing is done in the world on the strength of a record that may be another request's. The node runs again first. */
  holdIfGuessing({ path }: NodePass): void {
    if (this.callLog?.guesses.refuteUnlessFirm(path)) throw new Pause();
  }

  /** Changes a call, and stores it. */
  async save(call: Call, change: Partial<Call>, report?: AttemptReport): Promise<void> {
    Object.assign(call, change);
    call.finishedAt = isFinished(call) ? (change.finishedAt ?? (await this.open()).now()) : null;
    await this.record((journal) => journal.save(call, report));
  }

  /** Whether an earlier execution left the call with a slot, or a place in the line for one. */
  async hasPlace({ id }: Call): Promise<boolean> {
    this.#slotHolders ??= this.record(async (journal) => new Set(await journal.slotHolders()));
    return (await this.#slotHolders).has(id);
  }

  async checkBudget(): Promise<void> {
    const spent = await this.budget.check(() => this.record((journal) => journal.usage()));
    if (spent) throw this.halt({ failure: spent });
  }

  #reserveKey(pass: NodePass, name: string, key: string): void {
    if (typeof key !== 'string' || key.length > MAX_KEY_LENGTH) {
      throw this.fail(
        'INVALID_CALL',
        `The key of a call to "${name}" must be text of up to ${MAX_KEY_LENGTH} characters.`,
      );
    }
    if (pass.keys.has(`${name} ${key}`)) {
      throw this.fail('INVALID_CALL', `Two calls to "${name}" in one step have the key "${key}". Give each its own.`);
    }
    pass.keys.add(`${name} ${key}`);
  }
}
