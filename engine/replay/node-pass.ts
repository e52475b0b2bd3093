/**
 * One execution of one node. A call that must wait does not settle its promise, so no `catch` can get past a pause.
 * Once nothing else is in flight the pass ends, and only then are those promises rejected, so that `finally` runs.
 */
import { setMaxListeners } from 'node:events';
import type { Failure } from '../../graph/errors.ts';
import type { Wait } from '../journal.ts';
import type { PromiseWatch } from './promise-watch.ts';

/** Unwinds a call that cannot go on now. With no waits, the step is being stopped. */
export class Pause extends Error {
  override name = 'Pause';

  constructor(readonly waits: Wait[] = []) {
    super('The step is paused. This node starts again when it can go on.');
  }
}

export type Result = { value: unknown } | { error: unknown };

export interface Ending {
  /** Absent when the node was held at a call. */
  result: Result | undefined;
  waits: Wait[];
  /** An effect was still waiting for the node to reach an earlier one, and this is the failure if it never will. */
  stall?: Failure | undefined;
}

export interface PassOptions {
  /** How long a node that has stalled is left to go on by itself. */
  patienceMs: number;
  /** With it, `hasLiveBranch` can be asked. */
  watch?: PromiseWatch | undefined;
  /** The id of the effect that the calls of this pass take back. */
  undoes?: string;
}

interface Blocked {
  obstacle: () => Failure | undefined;
  resolve: () => void;
  reject: (pause: Pause) => void;
}

interface Idler {
  rank: number[];
  resolve: () => void;
  reject: (pause: Pause) => void;
}

function byRank({ rank: one }: Idler, { rank: other }: Idler): number {
  return one.map((value, index) => value - (other[index] ?? 0)).find(Boolean) ?? 0;
}

/** A `catch` that calls again in a loop would otherwise never let a watched node unwind. */
const MAX_UNWOUND_CALLS = 1000;

/** The node may await a call later or never, and neither may crash the process. */
export function handled<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}

export class NodePass {
  /** The effects without a key that are under way, by tool. */
  readonly unkeyedEffects = new Set<string>();
  readonly keys = new Set<string>();
  /** How many calls have given the node a value. */
  answeredCalls = 0;
  readonly #controller = new AbortController();
  /** Calls that queue behind a sibling share its wait. */
  readonly #waits = new Set<Wait>();
  readonly #held: ((pause: Pause) => void)[] = [];
  readonly #blocked = new Set<Blocked>();
  readonly #idlers: Idler[] = [];
  #inFlight = 0;
  #callsMade = 0;
  #isOrdered = true;
  #result: Result | undefined;
  #end: (() => void) | undefined;
  #patience: NodeJS.Timeout | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #unwoundCalls = 0;
  #onLateCall: (() => void) | undefined;

  constructor(
    readonly path: string,
    private readonly options: PassOptions,
  ) {
    // Every read in flight listens, and Node warns of a leak at eleven.
    setMaxListeners(Infinity, this.signal);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get undoes(): string | undefined {
    return this.options.undoes;
  }

  /** Whether the node has made only one call at a time so far. */
  get isOrdered(): boolean {
    return this.#isOrdered;
  }

  get isRunning(): boolean {
    return this.#end !== undefined && !this.signal.aborted;
  }

  /** Calls `onIdle` if the node goes this long with no call in flight. */
  limitIdleness(ms: number, onIdle: () => void): void {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#inFlight === 0 && onIdle(), ms);
  }

  /** Runs the node until it has returned, is held, is stopped or has stalled, and none of its calls is in flight. */
  async run(body: () => unknown): Promise<Ending> {
    const { watch } = this.options;
    const ended = new Promise<void>((resolve) => (this.#end = resolve));
    new Promise((resolve) => resolve(watch ? watch.including(body) : body())).then(
      (value) => this.#finish({ value }),
      (error: unknown) => this.#finish({ error }),
    );
    await ended;
    clearTimeout(this.#idleTimer);
    const [first] = this.#blocked;
    for (const { reject } of [...this.#blocked, ...this.#idlers]) reject(new Pause());
    for (const reject of this.#held) reject(new Pause());
    return { result: this.#result, waits: [...this.#waits], stall: this.#hasFailed ? undefined : first?.obstacle() };
  }

  /** Aborts reads and refuses new calls. Effects in flight go on, and the pass ends when they have. */
  stop(error: unknown): void {
    // First, since an author's listener may never return.
    this.#finish({ error });
    this.#controller.abort(error);
  }

  track<Value>(work: () => Promise<Value>): Promise<Value> {
    const { watch } = this.options;
    const promise = new Promise<Value>((resolve, reject) => {
      if (!this.#end || this.signal.aborted) return this.#refuse(reject);
      if (this.#inFlight + this.#held.length + this.#blocked.size + this.#idlers.length > 0) this.#isOrdered = false;
      this.#inFlight++;
      this.#callsMade++;
      const settle = (action: () => void): void => {
        this.#inFlight--;
        this.#idleTimer?.refresh();
        action();
        this.#endIfIdle();
      };
      (watch ? watch.excluding(work) : work()).then(
        (value) => {
          this.answeredCalls++;
          settle(() => resolve(value));
        },
        (error: unknown) => settle(() => (error instanceof Pause ? this.#hold(error, reject) : reject(error))),
      );
    });
    return handled(promise);
  }

  /** Blocks a call in flight for as long as `obstacle` gives a failure. It is asked again at each `unblock`. */
  async waitWhile(obstacle: Blocked['obstacle']): Promise<void> {
    if (!obstacle()) return;
    const cleared = new Promise<void>((resolve, reject) => this.#blocked.add({ obstacle, resolve, reject }));
    this.#inFlight--;
    this.#endIfIdle();
    await cleared.finally(() => this.#inFlight++);
  }

  /** Holds a call in flight until no other is, and none of a lower `rank` is held so. If the node returns first, it pauses. */
  async whenIdle(rank: number[]): Promise<void> {
    const turn = new Promise<void>((resolve, reject) => this.#idlers.push({ rank, resolve, reject }));
    this.#inFlight--;
    this.#endIfIdle();
    await turn;
  }

  /** All blocked calls wait for the same earlier effects, so they go on together. */
  unblock(): void {
    const [first] = this.#blocked;
    if (!first || first.obstacle()) return;
    for (const { resolve } of this.#blocked) resolve();
    this.#blocked.clear();
  }

  /**
   * For a watched node that has ended, and so been unwound: whether a branch that was doing work of its own goes on to
   * make a call. It is false once all the node's promises have settled, or the node is stopped, or `timeoutMs` have passed.
   */
  async hasLiveBranch(timeoutMs: number): Promise<boolean> {
    // Calls that come before this are those of `catch` and `finally` blocks. No timer or I/O can come in between.
    await new Promise((resolve) => process.nextTick(resolve));
    if (this.signal.aborted) return false;
    let timer: NodeJS.Timeout | undefined;
    return new Promise<boolean>((resolve) => {
      const giveUp = (): void => resolve(false);
      this.#onLateCall = (): void => resolve(true);
      timer = setTimeout(giveUp, timeoutMs);
      this.signal.addEventListener('abort', giveUp);
      void this.options.watch?.whenSettled().then(giveUp);
    }).finally(() => clearTimeout(timer));
  }

  get #hasFailed(): boolean {
    return this.signal.aborted || (this.#result !== undefined && 'error' in this.#result);
  }

  #refuse(reject: (pause: Pause) => void): void {
    this.#onLateCall?.();
    if (!this.#end && this.options.watch && this.#unwoundCalls++ < MAX_UNWOUND_CALLS) reject(new Pause());
    else this.#held.push(reject);
  }

  #hold({ waits }: Pause, reject: (pause: Pause) => void): void {
    for (const wait of waits) this.#waits.add(wait);
    if (this.#end) this.#held.push(reject);
    else reject(new Pause());
  }

  #finish(result: Result): void {
    if (!this.#end) return;
    this.#result ??= result;
    this.#endIfIdle();
  }

  #takeIdler(): Idler | undefined {
    this.#idlers.sort(byRank);
    return this.#idlers.shift();
  }

  #endIfIdle(): void {
    const close = (): void => {
      if (this.#inFlight > 0) return;
      this.#end?.();
      this.#end = undefined;
    };
    const end = (): void => {
      clearTimeout(this.#patience);
      if (this.#inFlight > 0 || !this.#end) return;
      const idler = this.#result ? undefined : this.#takeIdler();
      if (idler) {
        this.#inFlight++;
        idler.resolve();
      } else if (this.#blocked.size > 0 && !this.#hasFailed)
        this.#patience = setTimeout(close, this.options.patienceMs);
      else if (this.#result || this.#held.length > 0) close();
    };
    clearTimeout(this.#patience);
    // Code that awaited a call gets one turn to make its next.
    if (this.#callsMade > 0) setImmediate(end);
    else end();
  }
}
