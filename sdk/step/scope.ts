/**
 * One execution of one node. A call that must wait does not settle its promise, so no `catch` can get past a pause.
 * Once nothing else is in flight the scope ends, and only then are those promises rejected, so that `finally` runs.
 */
import { setMaxListeners } from 'node:events';
import type { Wait } from '../journal.ts';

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
}

/** The node may await a call later or never, and neither may crash the process. */
export function handled<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}

export class Scope {
  /** The effects without a key that are under way, by tool. */
  readonly unkeyedEffects = new Set<string>();
  readonly keys = new Set<string>();
  readonly #controller = new AbortController();
  readonly #waits: Wait[] = [];
  readonly #held: ((pause: Pause) => void)[] = [];
  #inFlight = 0;
  #callsMade = 0;
  #isOrdered = true;
  #result: Result | undefined;
  #end: (() => void) | undefined;

  constructor(readonly path: string) {
    // Every read in flight listens, and Node warns of a leak at eleven.
    setMaxListeners(Infinity, this.signal);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Whether the node has made only one call at a time so far. */
  get isOrdered(): boolean {
    return this.#isOrdered;
  }

  /** Runs the node until it has returned, is held or is stopped, and none of its calls is in flight. */
  async run(body: () => unknown): Promise<Ending> {
    const ended = new Promise<void>((resolve) => (this.#end = resolve));
    new Promise((resolve) => resolve(body())).then(
      (value) => this.#finish({ value }),
      (error: unknown) => this.#finish({ error }),
    );
    await ended;
    for (const reject of this.#held) reject(new Pause());
    return { result: this.#result, waits: this.#waits };
  }

  /** Aborts reads and refuses new calls. Effects in flight go on, and the scope ends when they have. */
  stop(error: unknown): void {
    this.#finish({ error });
    this.#controller.abort(error);
  }

  track<Value>(work: () => Promise<Value>): Promise<Value> {
    const promise = new Promise<Value>((resolve, reject) => {
      if (!this.#end || this.signal.aborted) return void this.#held.push(reject);
      if (this.#inFlight + this.#held.length > 0) this.#isOrdered = false;
      this.#inFlight++;
      this.#callsMade++;
      const settle = (action: () => void): void => {
        this.#inFlight--;
        action();
        this.#endIfIdle();
      };
      work().then(
        (value) => settle(() => resolve(value)),
        (error: unknown) => settle(() => (error instanceof Pause ? this.#hold(error, reject) : reject(error))),
      );
    });
    return handled(promise);
  }

  #hold({ waits }: Pause, reject: (pause: Pause) => void): void {
    this.#waits.push(...waits);
    this.#held.push(reject);
  }

  #finish(result: Result): void {
    if (!this.#end) return;
    this.#result ??= result;
    this.#endIfIdle();
  }

  #endIfIdle(): void {
    const end = (): void => {
      if (this.#inFlight > 0 || (!this.#result && this.#held.length === 0)) return;
      this.#end?.();
      this.#end = undefined;
    };
    // Code that awaited a call gets one turn to make its next.
    if (this.#callsMade > 0) setImmediate(end);
    else end();
  }
}
