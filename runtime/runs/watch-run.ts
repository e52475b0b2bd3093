/**
 * Follows a run as a sequence of events. Steps and statuses are read from the database, so none is missed however late
 * the reader is. Tokens and custom events are only passed on, and keep their place among the steps.
 */
import type { LiveEvent } from '../../engine/journal.ts';
import type { RunRow } from '../access/ownership.ts';
import { InProcessSignal } from '../queue/in-process-signal.ts';
import type { Runtime } from '../runtime.ts';
import { stepsSucceededAfter, type StepView } from '../steps/view.ts';
import { hasEnded } from './lock-run.ts';
import { readRun, type RunView } from './view.ts';

/** A reader is cut off when this many characters of live events arrive while it stalls. Coming back, it misses no step. */
const MAX_UNREAD_SIZE = 2 ** 20;
const STEPS_PER_READ = 20;

export type RunEvent =
  | LiveEvent
  | { type: 'step'; ordinal: number; step: StepView }
  | { type: 'status' | 'end'; run: RunView }
  /** Nothing has happened for a while. */
  | { type: 'quiet' };

export interface Watch {
  /** The ordinal of the last step that the reader has. */
  after: number;
  signal: AbortSignal;
  /** Whether the reader has yet to take what it was sent. A burst is no fault of one that keeps up. */
  isStalled: () => boolean;
  onOverflow: () => void;
}

/** Well within the silence after which clients and proxies give a connection up. */
export function quietMs({ leaseMs }: Runtime): number {
  return Math.min(10_000, leaseMs / 3);
}

export async function* watchRun(
  runtime: Runtime,
  row: RunRow,
  { after, signal, isStalled, onOverflow }: Watch,
): AsyncGenerator<RunEvent> {
  const news = new InProcessSignal(signal);
  /** Null stands for news in the database. */
  const inbox: (LiveEvent | null)[] = [null];
  let unreadSize = 0;
  const stopListening = runtime.news.listen(row.id, (message) => {
    if (message.type === 'step' || message.type === 'status') {
      if (inbox.at(-1) !== null) inbox.push(null);
    } else if (isStalled() && (unreadSize += JSON.stringify(message).length) > MAX_UNREAD_SIZE) return onOverflow();
    else inbox.push(message);
    news.notify();
  });
  const cursor = { ordinal: after, round: 0 };
  let lastStatus = '';

  /** The database can be ahead of the inbox, and a step must still come after its own tokens. */
  function takeTokensOf({ calls }: StepView): LiveEvent[] {
    const isOwn = (event: LiveEvent | null): boolean =>
      event !== null && 'callId' in event && calls.some(({ id }) => id === event.callId);
    return inbox.splice(0, inbox.findLastIndex(isOwn) + 1).filter((event) => event !== null);
  }

  async function* catchUp(): AsyncGenerator<RunEvent, boolean> {
    // Read before the steps, so that a run seen to have ended has no step still to come.
    const run = await readRun(runtime, { tenant: row.tenant }, row.id);
    const isOver = hasEnded(run.status);
    for (let count = STEPS_PER_READ; count === STEPS_PER_READ;) {
      const steps = await stepsSucceededAfter(runtime, row, cursor, STEPS_PER_READ);
      count = steps.length;
      for (const { ordinal, step } of steps) {
        yield* takeTokensOf(step);
        Object.assign(cursor, { ordinal, round: step.round });
        yield { type: 'step', ordinal, step };
      }
    }
    const now = JSON.stringify([run.status, run.waitingFor]);
    if (now !== lastStatus) yield { type: 'status', run };
    lastStatus = now;
    if (isOver) yield* [...inbox.filter((event) => event !== null), { type: 'end', run } as const];
    return isOver;
  }

  try {
    while (!signal.aborted) {
      for (let event = inbox.shift(); event !== undefined; event = inbox.shift()) {
        if (event) yield event;
        else if (yield* catchUp()) return;
      }
      unreadSize = 0;
      if (!(await news.wait(quietMs(runtime)))) yield { type: 'quiet' };
    }
  } finally {
    stopListening();
  }
}
