/**
 * A prompt, a sleep's length and a child's input often hold the time, and a deploy may reword them. Asked afresh, they
 * would change or repeat what followed. So such a request is given the record that stands in its place, as a guess. This
 * file keeps track of how far each guess can be trusted.
 */
import type { Call } from '../journal.ts';
import { mustNotRepeat } from './matching.ts';

/** A node may end on a `plausible` guess. Only a `firm` one may lead to something new in the world. */
type Trust = 'refuted' | 'unconfirmed' | 'plausible' | 'firm';

interface Guess {
  trust: Trust;
  /** The request differs from its record only as one does that holds the time. */
  isClose: boolean;
}

const DATE = /\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}/;
const TIME = /\d\d?:\d\d(:\d\d(\.\d+)?)?/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/;
/** Longer than a sum or an order number: a timestamp, a random fraction or a random id. */
const LONG_NUMBER = /\d{1,9}\.\d{5,}|\d{10,}|\b[\da-f]{16,}\b/;
const VARYING = new RegExp([UUID, DATE, TIME, LONG_NUMBER].map(({ source }) => source).join('|'), 'g');

/** Leaves out what differs each time that a node starts. */
function wordsOf(args: unknown): string {
  return JSON.stringify(args).replaceAll(VARYING, '0');
}

function isClose(call: Call, args: unknown, now: number): boolean {
  if (call.kind === 'model') return wordsOf(call.args) === wordsOf(args);
  // A sleep that ended earlier cannot stand for a longer one that would not be over yet.
  return call.kind !== 'sleep' || call.status !== 'succeeded' || call.createdAt + Number(args) <= now;
}

export class Guesses {
  readonly #guesses = new Map<Call, Guess>();
  /** Records that were guessed wrongly once, and now go only to an equal request. */
  readonly reserved = new Set<Call>();

  add(call: Call, args: unknown, now: number): void {
    const close = isClose(call, args, now);
    const trust = call.kind === 'model' ? 'unconfirmed' : close ? 'firm' : 'plausible';
    this.#guesses.set(call, { trust, isClose: close });
  }

  /** The node has come to a later record. If that is an effect with the same arguments, it rests on the guesses. */
  confirmBefore(later: Call, isEqual: boolean): void {
    const restsOnThem = isEqual && (mustNotRepeat(later) || later.approval !== null);
    for (const [call, guess] of this.#guesses) {
      if (call.scope !== later.scope || call.position >= later.position || guess.trust === 'refuted') continue;
      if (guess.trust !== 'firm') guess.trust = guess.isClose || restsOnThem ? 'firm' : 'plausible';
    }
  }

  /** Returns whether a request has come for the very record that another was given. */
  refute(isItsRecord: (call: Call) => boolean): boolean {
    const [, guess] = [...this.#guesses].find(([call]) => isItsRecord(call)) ?? [];
    if (guess) guess.trust = 'refuted';
    return guess !== undefined;
  }

  /** Gives up those of a node's guesses that are not firm, and returns whether there were any. */
  refuteUnlessFirm(scope: string): boolean {
    const weak = [...this.#guesses].filter(([call, { trust }]) => call.scope === scope && trust !== 'firm');
    for (const [, guess] of weak) guess.trust = 'refuted';
    return weak.length > 0;
  }

  /** The records that this node may have been given wrongly. */
  doubtful(scope: string): Call[] {
    return [...this.#guesses].flatMap(([call, { trust }]) =>
      call.scope === scope && (trust === 'refuted' || trust === 'unconfirmed') ? call : [],
    );
  }

  /** For a node that runs again from the top: its doubtful guesses are not made a second time. */
  rewind(scope: string): void {
    for (const call of this.doubtful(scope)) this.reserved.add(call);
    for (const call of this.#guesses.keys()) if (call.scope === scope) this.#guesses.delete(call);
  }
}
