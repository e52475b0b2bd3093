/**
 * Knows whose code is running, so that one author's mistake harms only its own run. The owner travels with every timer,
 * callback and promise that the code makes.
 *
 * Cutting off an endless loop also drops the promise jobs that are queued behind it. So an author's code starts, and gets
 * each call's result, in a turn of the event loop of its own, when no other step has such a job queued.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Pause } from '../../engine/replay/node-pass.ts';
import type { Author, Supervision } from '../../engine/supervision.ts';
import { HoldpointError, messageOf, type Failure } from '../../graph/errors.ts';
import { framesOf, isFromAuthor, isFromOneShotCallback } from './frames.ts';

export interface Owner {
  step: { agent: string; runId: string; stepId: string };
  author: Author;
  /** Rejects the promise of the code, which will never settle once it has been cut off. */
  reject?: (error: Error) => void;
}

/** A client gives up an idle connection about this long before its server would. */
const MAX_UNREAD_MS = 1000;
/** A thread that is always slow must still get to send. */
const MAX_SLOW_TURNS = 5;

export class Supervisor {
  readonly #owners = new AsyncLocalStorage<Owner | undefined>();

  constructor(private readonly log: Logger) {}

  /** Undefined in Holdpoint's own code. */
  get owner(): Owner | undefined {
    return this.#owners.getStore();
  }

  forStep(step: Owner['step']): Supervision {
    const owners = this.#owners;
    return {
      enter: (author, work) =>
        new Promise((resolve, reject) => {
          (author.sendsOnce ? turnAfterReading() : nextTurn())
            .then(() => owners.run({ step, author, reject }, async () => work()))
            .then(resolve, reject);
        }),
      notify: (author, work) => owners.run({ step, author }, work),
      leave: (work) => owners.run(undefined, work),
      call: (work) => owners.run(undefined, () => work().finally(nextTurn)),
    };
  }

  /** Takes an error that nothing caught. Returns false if it is no author's. */
  containError(error: unknown): boolean {
    const { owner } = this;
    if (!owner) {
      if (!isFromAuthor(error)) return false;
      this.log.error({ frames: framesOf(error) }, 'Code that no node started threw an error that nothing caught.');
    } else if (isFromOneShotCallback(error)) this.#blame(owner, error);
    else this.#suspect(owner, error);
    return true;
  }

  containRejection(error: unknown): void {
    const { owner } = this;
    // A node that pauses rejects its open promises by design.
    if (error instanceof Pause) return;
    // A node may start a call now, and await it later.
    if (owner && error instanceof HoldpointError)
      this.#report(owner, error, 'A call failed, and nothing awaited it yet.');
    else if (owner) this.#blame(owner, error);
    else this.log.error({ err: error }, 'A promise was rejected, and nothing awaited it.');
  }

  /** Names code that is about to be cut off. Call what it returns once the thread is free. */
  condemn(owner: Owner, limitMs: number, where: Error): () => void {
    this.#report(owner, where, 'A node has blocked the thread, and is being stopped.');
    const message = `${nameOf(owner.author)} blocked its worker's thread for ${limitMs} ms, and was stopped.`;
    const failure = { code: 'NODE_BLOCKED', message };
    return () => {
      owner.reject?.(new HoldpointError(failure.code, failure.message));
      // Last, since it calls the author's listeners, which may never return.
      this.#fail(owner, failure);
    };
  }

  #blame(owner: Owner, error: unknown): void {
    // The message may quote a user, so it stays with the run, where it can be erased.
    this.#report(owner, error, 'A timer, callback or promise of a node threw an error that nothing caught.');
    this.#fail(owner, { code: 'NODE_FAILED', message: strayMessage(owner.author, error) });
  }

  /** A connection keeps the owner that opened it. The error, and what its message quotes, may be another run's. */
  #suspect(owner: Owner, error: unknown): void {
    this.#report(owner, error, 'A callback threw, perhaps on a connection that this node opened and others share.');
    const message = `${nameOf(owner.author)} did not go on after a callback threw an error. The log says where.`;
    this.#owners.run(undefined, () => owner.author.onSuspicion?.({ code: 'NODE_FAILED', message }));
  }

  #report({ step, author: { node, tool } }: Owner, error: unknown, message: string): void {
    this.log.error({ ...step, node, tool, frames: framesOf(error) }, message);
  }

  #fail({ author }: Owner, failure: Failure): void {
    this.#owners.run(undefined, () => author.onFault?.(failure));
  }
}

/**
 * A turn that comes soon after the event loop has read its sockets. A connection that was closed while the thread was blocked
 * looks open until then, and nobody could say whether a request on it had arrived.
 */
async function turnAfterReading(): Promise<void> {
  await nextTurn();
  for (let turns = 0; turns < MAX_SLOW_TURNS; turns++) {
    const askedAt = performance.now();
    await nextTurn();
    if (performance.now() - askedAt < MAX_UNREAD_MS) return;
  }
}

function nameOf({ node, tool }: Author): string {
  return tool === undefined ? `Node "${node}"` : `Tool "${tool}" of node "${node}"`;
}

function strayMessage(author: Author, error: unknown): string {
  const message = `${nameOf(author)} threw from a timer, callback or promise that nothing awaited`;
  try {
    return `${message}: ${messageOf(error)}`;
  } catch {
    // Anything can be thrown, also what cannot be made into text.
    return `${message}.`;
  }
}
