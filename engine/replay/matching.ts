/** When a request may have the record of an earlier one that asked for something else, and what it means if it cannot. */
import type { Failure } from '../../graph/errors.ts';
import { digestOf } from '../digest.ts';
import { isFinished, type Call } from '../journal.ts';

/** A node that changes one request more often than this does so each time it starts, and would ask people for ever. */
export const MAX_REVISIONS = 3;

/** The digest of a `ctx.once` in storage format 1, which knew it only by its order. */
const UNNAMED = digestOf(null);

/** An effect, or one of the platform's own. */
export function mustNotRepeat({ effect, kind, name }: Call): boolean {
  return effect !== null || (kind === 'run' && (name === 'startRun' || name === 'postMessage'));
}

/** `isOrdered` says that the node has made one call at a time. Concurrent calls can arrive in another order on replay. */
export function mayStandIn(call: Call, args: unknown, isOrdered: boolean): boolean {
  // Its caller withdraws it, or fails the run. Either way no second one is sent beside it.
  if (call.effect || call.approval) return true;
  if (call.kind === 'once') return call.digest === UNNAMED;
  // An unfinished read has no result to mix up, and taking it keeps its attempts counted.
  if (call.status === 'started') return true;
  if (call.kind === 'tool') return isOrdered && (!isFinished(call) || call.error?.transient === true);
  if (call.kind === 'run' && addresseeOf(call.args) !== addresseeOf(args)) return false;
  return isOrdered && (call.kind === 'model' || isGuess(call));
}

/** A run or a message for another agent or thread is another request, however it is worded. */
function addresseeOf(args: unknown): string {
  const { agent, threadId } = Object(args) as { agent?: unknown; threadId?: unknown };
  return JSON.stringify([agent, threadId]);
}

/** Whether a request with other content can be given this record only by its order, which may prove wrong. */
export function isGuess(call: Call): boolean {
  if (call.kind === 'model') return isFinished(call);
  return call.kind === 'sleep' || (call.kind === 'run' && (mustNotRepeat(call) || call.name === 'handOff'));
}

export function mismatch({ name }: Call, how: string): Failure {
  const cause = `The node had asked for "${name}" before it paused or crashed, and now ${how}.`;
  return { code: 'REPLAY_MISMATCH', message: `${cause} Wrap values such as the time or a random id in ctx.once.` };
}
