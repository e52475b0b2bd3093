/**
 * Tells this process's readers when their runs or threads change. Messages from other processes can be lost, so one check of all
 * that are watched, every little while, makes up for them. A reader itself never polls.
 */
import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';
import { listOf, type RunSignal, type Sql } from '../db/database.ts';
import type { Bus } from '../queue/bus.ts';

const MAX_CHECK_MS = 2000;
/** The embedded database holds the event loop for as long as a statement takes. */
const RUNS_PER_STATEMENT = 1000;

type Listener = (message: RunSignal) => void;

interface Watched {
  listeners: Set<Listener>;
  /** As of the last check. The first check always wakes the readers, since it cannot know what they have read. */
  mark?: string;
}

export class RunNews {
  readonly #watched = new Map<string, Watched>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: { db: Sql; signals: Bus<RunSignal>; leaseMs: number; log: Logger }) {}

  /** Returns the function that stops listening. */
  listen(runOrThreadId: string, listener: Listener): () => void {
    const watched = this.#watched.get(runOrThreadId) ?? { listeners: new Set() };
    this.#watched.set(runOrThreadId, watched);
    watched.listeners.add(listener);
    const stopHearing = this.parts.signals.listen(runOrThreadId, listener);
    this.#checkLater();
    return () => {
      stopHearing();
      watched.listeners.delete(listener);
      if (watched.listeners.size === 0) this.#watched.delete(runOrThreadId);
    };
  }

  #checkLater(): void {
    if (this.#timer || this.#watched.size === 0) return;
    const { leaseMs, log } = this.parts;
    const check = async (): Promise<void> => {
      await this.#check().catch((error: unknown) =>
        log.warn({ reason: messageOf(error) }, 'Could not check the runs that are being followed. Trying again.'),
      );
      this.#timer = undefined;
      this.#checkLater();
    };
    this.#timer = setTimeout(() => void check(), Math.min(MAX_CHECK_MS, leaseMs / 3)).unref();
  }

  async #check(): Promise<void> {
    for (const all = [...this.#watched]; all.length > 0;) {
      const some = new Map(all.splice(0, RUNS_PER_STATEMENT));
      const marks = await marksOf(this.parts.db, [...some.keys()]);
      for (const [id, watched] of some) {
        const mark = marks.get(id) ?? 'erased';
        if (mark !== watched.mark) for (const listener of watched.listeners) listener({ type: 'status' });
        watched.mark = mark;
      }
    }
  }
}

/** For each run or thread, a text that changes whenever a reader has something to learn, and not when a lease is renewed. */
async function marksOf(sql: Sql, ids: string[]): Promise<Map<string, string>> {
  const rows = await sql.$queryRaw<{ id: string; mark: string }[]>`
    SELECT id, md5(concat(status, ending, (
      SELECT string_agg(concat_ws(' ', round, status, dispatch, waits), ',' ORDER BY position) FROM steps
      WHERE run_id = r.id AND round = (SELECT max(round) FROM steps WHERE run_id = r.id)))) AS mark
    FROM runs r WHERE id = ANY(${listOf(ids, 'uuid')})
    UNION ALL SELECT id, concat((SELECT max(seq) FROM checkpoints WHERE thread_id = t.id))
    FROM threads t WHERE id = ANY(${listOf(ids, 'uuid')})`;
  return new Map(rows.map(({ id, mark }) => [id, mark]));
}
