import { setImmediate as restOfThisTurn } from 'node:timers/promises';
import { within } from '../../engine/within.ts';

/** Bounds a statement's size, and the time for which its first item waits for the rest. */
const MAX_BATCH = 200;
/** This many are worth a second flush beside the first, which keeps Node busy while the servers work on that one. */
const SECOND_FLUSH_FROM = 8;
/** A flush that hangs on a dead connection or a lock holds up the next for only this long. */
const PATIENCE_MS = 1000;

interface Waiter<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Turns a function of many items into a function of one. It gathers for one turn of the event loop, and while a flush is
 * in flight, so a lone item never waits for others. Flushes may overlap, and end in any order. If a batch fails, its items
 * are tried alone: one must not fail the others.
 */
export function batched<Item, Result>(flush: (items: Item[]) => Promise<Result[]>): (item: Item) => Promise<Result> {
  const waiting: Waiter<Item, Result>[] = [];
  let flushing = 0;

  async function settle(batch: Waiter<Item, Result>[]): Promise<void> {
    try {
      const results = await flush(batch.map(({ item }) => item));
      results.forEach((result, index) => batch[index]?.resolve(result));
    } catch (error) {
      if (batch.length === 1) batch[0]?.reject(error);
      else await Promise.all(batch.map((waiter) => settle([waiter])));
    }
  }

  async function drain(): Promise<void> {
    flushing++;
    while (waiting.length > 0) {
      await restOfThisTurn();
      const batch = waiting.splice(0, MAX_BATCH);
      if (batch.length > 0) await within(PATIENCE_MS, settle(batch), () => {});
    }
    flushing--;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (flushing === 0 || (flushing === 1 && waiting.length >= SECOND_FLUSH_FROM)) void drain();
    });
}

/** A batched lookup. `find` is given each key once, and may return its rows in any order. */
export function batchedBy<Key extends string, Row extends Record<Key, string>>(
  key: Key,
  find: (values: string[]) => Promise<Row[]>,
): (value: string) => Promise<Row | undefined> {
  return batched(async (values: string[]) => {
    const rows = new Map<string, Row>((await find([...new Set(values)])).map((row) => [row[key], row]));
    return values.map((value) => rows.get(value));
  });
}
