/**
 * The calls of one execution queue here for a lock or a semaphore, so that no more of them ask the journal than it could
 * admit. If each asked, and asked again whenever the step was woken, the work would grow with the square of their number.
 * The journal still decides: these queues admit nobody.
 */
import type { Wait } from '../journal.ts';
import type { Slot } from './admit.ts';

interface Queue {
  inside: number;
  waiting: (() => void)[];
}

export class SiblingQueues {
  /** By slot name, the wait of a call that the journal refused. Its turn wakes the step for its siblings too. */
  readonly refusals = new Map<string, Wait>();
  readonly #queues = new Map<string, Queue>();

  /** Runs `work` once it has room in the queue of each slot. All callers give their slots in one order. */
  async inTurn(slots: Slot[], work: () => Promise<void>): Promise<void> {
    const [slot, ...rest] = slots;
    if (!slot) return work();
    const queue = this.#queues.get(slot.name) ?? { inside: 0, waiting: [] };
    this.#queues.set(slot.name, queue);
    if (queue.inside < slot.capacity) queue.inside++;
    else await new Promise<void>((enter) => queue.waiting.push(enter));
    try {
      await this.inTurn(rest, work);
    } finally {
      const next = queue.waiting.shift();
      if (next) next();
      else queue.inside--;
    }
  }
}
