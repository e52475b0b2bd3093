/**
 * Matches the calls that a node makes now with those that its earlier executions recorded. A call is known by its `key`,
 * else by what it asks, and by its order only among equals. A request that equals no record is new, unless `mayStandIn`
 * lets it have an earlier one.
 */
import { parse, v5 as uuidFrom } from 'uuid';
import type { Json } from '../../graph/json.ts';
import type { Effect } from '../../sdk/tool.ts';
import type { Call, CallKind } from '../journal.ts';
import { Guesses } from './guesses.ts';
import { isGuess, mayStandIn, mustNotRepeat } from './matching.ts';

/** Never change it, or what goes into an id: a run that is restored from a backup would pay under new keys. */
const ID_NAMESPACE = parse('3d1f0c52-6a47-4b0e-9d35-7c8e51b2a964');

export interface Request {
  scope: string;
  kind: CallKind;
  name: string;
  key: string | undefined;
  digest: string;
  args: Json;
  effect?: Effect | undefined;
  undoes?: string | undefined;
}

type Place = Pick<Call, 'scope' | 'kind' | 'name' | 'key'>;

function isAt(call: Call, { scope, kind, name, key }: Request): boolean {
  return call.scope === scope && call.kind === kind && call.name === name && call.key === (key ?? null);
}

function mayHaveHappened(call: Call): boolean {
  return mustNotRepeat(call) && call.status !== 'pending' && call.status !== 'failed';
}

/** A scope is a path of `round.position/` through nested graphs. Two nodes run side by side if their paths part within a round. */
function areParallel(one: string, other: string): boolean {
  if (one.startsWith(other) || other.startsWith(one)) return false;
  const others = other.split('/');
  const steps = one.split('/');
  const parting = steps.findIndex((step, depth) => step !== others[depth]);
  return steps[parting]?.split('.')[0] === others[parting]?.split('.')[0];
}

export class CallLog {
  readonly calls: Call[];
  /** Recorded calls that the node has not made again yet. */
  #unreached: Set<Call>;
  readonly guesses = new Guesses();
  readonly #ids: Set<string>;
  /** By place, the lowest number that may not yet have made an id. */
  readonly #ordinals = new Map<string, number>();
  readonly #clockOffset: number;
  readonly #firstNewPosition: number;
  #nextPosition: number;
  #lastEnd: number;

  /** `seed` names the step, in a way that does not depend on any id that the database gave it. */
  constructor(
    recorded: Call[],
    readonly openedAt: number,
    private readonly seed: string,
  ) {
    this.calls = recorded.toSorted((a, b) => a.position - b.position);
    this.#unreached = new Set(this.calls);
    this.#ids = new Set(this.calls.map(({ id }) => id));
    this.#firstNewPosition = this.#nextPosition = (this.calls.at(-1)?.position ?? -1) + 1;
    this.#clockOffset = openedAt - performance.now();
    this.#lastEnd = recorded.reduce((last, { finishedAt }) => Math.max(last, finishedAt ?? 0), 0);
  }

  /** By the journal's clock, so that a worker's own may be wrong. */
  now(): number {
    return Math.floor(performance.now() + this.#clockOffset);
  }

  /** Now, but later than every wait that has ended, so that a replay can tell their order within one millisecond. */
  nextEndOfWait(): number {
    return (this.#lastEnd = Math.max(this.now(), this.#lastEnd + 1));
  }

  /** The record of this very request, if the node has not reached it yet. */
  recordOf(request: Request): Call | undefined {
    for (const call of this.#unreached) {
      if (isAt(call, request) && (request.key !== undefined || call.digest === request.digest)) return call;
    }
    return undefined;
  }

  /**
   * The record that this request repeats, or a new one. Its `digest` may differ from the request's. There is none if the
   * record has been given to another request, and the node must then run again.
   */
  take(request: Request, isOrdered: boolean): Call | undefined {
    const equal = this.recordOf(request);
    if (!equal && this.guesses.refute((call) => isAt(call, request) && call.digest === request.digest))
      return undefined;
    const call = equal ?? this.#standInFor(request, isOrdered);
    if (!call) return this.add(request);
    this.#unreached.delete(call);
    if (!equal && isGuess(call)) this.guesses.add(call, request.args, this.now());
    else this.guesses.confirmBefore(call, call.digest === request.digest);
    return call;
  }

  add({ key, effect, undoes, ...request }: Request): Call {
    const place = { ...request, key: key ?? null };
    const call: Call = {
      ...place,
      id: this.#newId(place),
      position: this.#nextPosition++,
      effect: effect ?? null,
      status: 'pending',
      sentArgs: null,
      revisions: this.#revisionsBefore(place),
      isResolved: false,
      attempts: 0,
      createdAt: this.now(),
      firstAttemptAt: null,
      notBefore: null,
      finishedAt: null,
      result: null,
      error: null,
      usage: null,
      approval: null,
      money: null,
      byAllowance: false,
      undo: null,
      undoes: undoes ?? null,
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

  /** An effect of this node, or of one nested in it, that may have happened and has not been asked for this time. */
  omittedEffect(scope: string): Call | undefined {
    for (const call of this.#unreached) if (mayHaveHappened(call) && call.scope.startsWith(scope)) return call;
    return undefined;
  }

  /** One that a new effect must not overtake. A reserved one has been seen to come later. */
  effectToCatchUpWith(scope: string): Call | undefined {
    for (const call of this.#unreached) {
      if (mayHaveHappened(call) && !areParallel(call.scope, scope) && !this.guesses.reserved.has(call)) return call;
    }
    return undefined;
  }

  /** Readies the records of a node for it to run again from the top. */
  rewind(scope: string): void {
    this.guesses.rewind(scope);
    this.#unreached = new Set(this.calls.filter((call) => call.scope === scope || this.#unreached.has(call)));
  }

  #standInFor(request: Request, isOrdered: boolean): Call | undefined {
    for (const call of this.#unreached) {
      if (!isAt(call, request) || this.guesses.reserved.has(call) || !mayStandIn(call, request.args, isOrdered))
        continue;
      // With nothing recorded after an answer, nothing rests on it, and nothing could show that it is this prompt's.
      if (call.kind !== 'model' || !isGuess(call) || this.#lastOf(call.scope) !== call) return call;
    }
    return undefined;
  }

  #lastOf(scope: string): Call | undefined {
    return this.calls.findLast((call) => call.scope === scope && call.kind !== 'attempt' && !this.isNew(call));
  }

  /** A new question that is asked with the last answer passed over continues that question's count. */
  #revisionsBefore({ scope, kind }: Place): number {
    if (kind !== 'interrupt') return 0;
    const last = this.calls.findLast((call) => call.scope === scope && call.kind === kind && !this.isNew(call));
    return last?.status === 'succeeded' && this.#unreached.has(last) ? last.revisions + 1 : 0;
  }

  #newId({ scope, kind, name, key }: Place): string {
    const place = JSON.stringify([this.seed, scope, kind, name, key]);
    for (let ordinal = this.#ordinals.get(place) ?? 0; ; ordinal++) {
      const id = uuidFrom(Buffer.from(place + ordinal), ID_NAMESPACE);
      if (this.#ids.has(id)) continue;
      this.#ordinals.set(place, ordinal + 1);
      return id;
    }
  }
}
