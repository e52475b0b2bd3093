import { LRUCache } from 'lru-cache';
import { applyChanges, type Changes, type State } from '../../graph/changes.ts';
import { HoldpointError } from '../../graph/errors.ts';
import { deepFreeze } from '../../graph/json.ts';
import type { Sql } from '../db/database.ts';
import type { Bus } from '../queue/bus.ts';
import { checkpointsBetween } from './checkpoints.ts';

/** Sizes are in characters of JSON. */
export const MAX_STATE_SIZE = 32 * 2 ** 20;
const CACHE = { max: 10_000, maxSize: 2 * MAX_STATE_SIZE };

/** A snapshot is written only when the changes since the last far outweigh it, so snapshots add at most a quarter. */
function snapshotThreshold(size: number): number {
  return 4 * size + 65_536;
}

export interface Checkpoint {
  seq: number;
  /** The version of the agent that wrote it. */
  version: number;
  state: State;
  /** The state is at most this large. */
  size: number;
  /** The size of the changes since the last snapshot. */
  sinceSnapshot: number;
  /** Its size when it was last measured. */
  measured: number;
}

const EMPTY: Checkpoint = { seq: 0, version: 0, state: Object.freeze({}), size: 0, sinceSnapshot: 0, measured: 0 };

/** Reads the state of threads. It keeps the latest of the recent ones, and fetches only what came after. */
export class StateCache {
  readonly #cache = new LRUCache<string, Checkpoint>({ ...CACHE, sizeCalculation: ({ size }) => size + 1 });

  constructor(
    private readonly sql: Sql,
    private readonly erasures: Bus<string[]>,
  ) {
    erasures.connect();
    erasures.listen('threads', (threadIds) => threadIds.forEach((id) => this.#cache.delete(id)));
  }

  async at(threadId: string, seq: number): Promise<Checkpoint> {
    const cached = this.#cache.get(threadId);
    let known = cached && cached.seq <= seq ? cached : EMPTY;
    if (known.seq === seq) return known;

    const rows = await checkpointsBetween(this.sql, threadId, known.seq, seq);
    const version = rows.at(-1)?.version ?? known.version;
    const snapshot = rows[0]?.isSnapshot ? rows.shift()?.body : undefined;
    if (snapshot) known = { ...EMPTY, state: deepFreeze(JSON.parse(snapshot) as State), size: snapshot.length };
    const added = rows.reduce((sum, { body }) => sum + body.length, 0);
    const state = applyChanges(
      known.state,
      rows.map(({ body }) => JSON.parse(body) as Changes),
    );
    const checkpoint = {
      ...known,
      seq,
      version,
      state,
      size: known.size + added,
      sinceSnapshot: known.sinceSnapshot + added,
    };
    this.remember(threadId, checkpoint);
    return checkpoint;
  }

  /** Drops erased threads from every process's cache. A process that misses this still shows none of them: a state is only ever reached through its thread's row. */
  forget(threadIds: string[]): void {
    this.erasures.publish('threads', threadIds);
  }

  /** Only for a checkpoint that has been committed. */
  remember(threadId: string, checkpoint: Checkpoint): void {
    if (checkpoint.seq > (this.#cache.peek(threadId)?.seq ?? 0)) this.#cache.set(threadId, checkpoint);
  }
}

/**
 * The checkpoint that these changes lead to. `base` is the state that the round read. Where defaults or a migration
 * made that differ from what is stored, the changes alone would not give the result, so a snapshot is due.
 */
export function nextCheckpoint(
  last: Checkpoint,
  base: State,
  changes: Changes,
  version: number,
): Checkpoint & { isSnapshot: boolean } {
  const added = JSON.stringify(changes).length;
  const state = applyChanges(base, [changes]);
  const { measured } = last;
  const next = {
    seq: last.seq + 1,
    version,
    state,
    size: last.size + added,
    sinceSnapshot: last.sinceSnapshot + added,
    measured,
    isSnapshot: false,
  };
  const isRebased = base !== last.state;
  if (!isRebased && next.sinceSnapshot <= snapshotThreshold(measured) && next.size <= MAX_STATE_SIZE) return next;

  const size = JSON.stringify(state).length;
  if (size > MAX_STATE_SIZE) {
    throw new HoldpointError(
      'STATE_LIMIT',
      `The state would be ${size} characters of JSON, and may be ${MAX_STATE_SIZE}.`,
    );
  }
  const isSnapshot = isRebased || next.sinceSnapshot > snapshotThreshold(size);
  return { ...next, size, measured: size, sinceSnapshot: isSnapshot ? 0 : next.sinceSnapshot, isSnapshot };
}
