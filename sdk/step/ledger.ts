/**
 * Matches the calls that a node makes now with those that its earlier executions recorded. A call is known by its
 * `key`, else by its arguments, else by its order. Order is trusted only while the node makes one call at a time,
 * since concurrent calls can arrive in another order on replay.
 */
import { createHash } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import { isPlainObject, type Json } from '../../graph/json.ts';
import type { Call, CallKind, Effect } from '../journal.ts';

export interface Request {
  scope: string;
  kind: CallKind;
  name: string;
  key: string | undefined;
  digest: string;
  args: Json;
  effect?: Effect | undefined;
}

/** The same for equal values, whatever the order of their keys. */
export function digestOf(value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isPlainObject(item) ? Object.fromEntries(Object.entries(item).toSorted(([a], [b]) => (a < b ? -1 : 1))) : item;
  return createHash('sha256')
    .update(JSON.stringify(value, sorted) ?? '')
    .digest('base64url');
}

/** An effect, or one of the platform's own. */
export function mustNotRepeat({ effect, kind, name }: Call): boolean {
  return effect !== null || (kind === 'run' && (name === 'startRun' || name === 'postMessage'));
}

export class Ledger {
  readonly calls: Call[];
  /** Recorded calls that this execution has not made again yet. */
  readonly #unreached: Set<Call>;
  readonly #clockOffset: number;
  readonly #firstNewPosition: number;
  #nextPosition: number;

  constructor(
    recorded: Call[],
    readonly openedAt: number,
  ) {
    this.calls = recorded.toSorted((a, b) => a.position - b.position);
    this.#unreached = new Set(this.calls);
    this.#firstNewPosition = this.#nextPosition = (this.calls.at(-1)?.position ?? -1) + 1;
    this.#clockOffset = openedAt - performance.now();
  }

  /** By the journal's clock, so that a worker's own may be wrong. */
  now(): number {
    return Math.floor(performance.now() + this.#clockOffset);
  }

  /** The recorded call that this request repeats, or a new one. A repeat's `digest` may differ from the request's. */
  take(request: Request, isOrdered: boolean): Call {
    const call = this.#find(request, isOrdered) ?? this.add(request);
    this.#unreached.delete(call);
    return call;
  }

  add({ key, effect, ...request }: Request): Call {
    const call: Call = {
      ...request,
      id: uuid(),
      position: this.#nextPosition++,
      key: key ?? null,
      effect: effect ?? null,
      status: 'pending',
      attempts: 0,
      createdAt: this.now(),
      firstAttemptAt: null,
      notBefore: null,
      finishedAt: null,
      result: null,
      error: null,
      usage: null,
      approval: null,
    };
    this.calls.push(call);
    return call;
  }

  /** Whether no earlier execution recorded it. */
  isNew(call: Call): boolean {
    return call.position >= this.#firstNewPosition;
  }

  /** A finished nested node does not run again, so its calls will not be repeated. */
  passOver(scope: string): void {
    for (const call of this.#unreached) if (call.scope.startsWith(scope)) this.#unreached.delete(call);
  }

  /** An effect that happened, or may have, and that the node has not asked for this time. */
  unreachedEffect(scope: string, { nested }: { nested: boolean }): Call | undefined {
    return [...this.#unreached].find(
      (call) =>
        mustNotRepeat(call) &&
        call.status !== 'pending' &&
        call.status !== 'failed' &&
        (nested ? call.scope.startsWith(scope) : call.scope === scope),
    );
  }

  #find({ scope, kind, name, key, digest }: Request, isOrdered: boolean): Call | undefined {
    let byOrder: Call | undefined;
    for (const call of this.#unreached) {
      if (call.scope !== scope || call.kind !== kind || call.name !== name || call.key !== (key ?? null)) continue;
      if (key !== undefined || call.digest === digest) return call;
      // An unfinished read has no result to mix up, and taking it keeps its attempts counted.
      const isRetrying = call.status === 'started';
      if (isOrdered || call.effect || call.approval || isRetrying) byOrder ??= call;
    }
    return byOrder;
  }
}
