/**
 * Records commit out of the order of their ids, so a sealer first notes the newest id, and then waits for the transactions
 * that were open at that moment. After that no lower id can appear. No writer ever waits for a sealer.
 */
import { setTimeout as delay } from 'node:timers/promises';
import type { Sql } from '../db/database.ts';
import { queueDeliveries } from '../webhooks/deliveries.ts';
import { chainEnd, insertSeal, recordTextsBetween, openWriters, recordRekeying, type ChainEnd } from './chain-rows.ts';
import { FIRST_LINK, idOf, markOf, nextLink, signatureOf } from './chain.ts';

const MAX_SEAL_RECORDS = 2000;
const WRITERS_POLL_MS = 20;
/** Longer waits are taken up again at the next call, so that a shutdown is not held up. */
const WRITERS_POLLS = 25;

export class Sealer {
  /** The id to seal up to, and the transactions that must end first. */
  #goal: { id: number; writers: string[] } | undefined;

  #longestSeen = 0;

  constructor(
    private readonly db: Sql,
    private readonly secret: string | undefined,
    /** Runs work in one transaction. */
    private readonly transact: (work: (sql: Sql) => Promise<boolean>) => Promise<boolean>,
  ) {}

  /** Takes over a chain that has had no secret so far, and refuses one that has another. */
  async open(): Promise<void> {
    const end = await chainEnd(this.db);
    if (end.signature === null && !this.#mayExtend(end)) await this.rekey();
    else this.#checkSecret(end);
  }

  /** Adds one seal, if there is anything to seal. Returns whether there is more. */
  async seal(): Promise<boolean> {
    const end = await chainEnd(this.db);
    // Sealing again what was sealed before would vouch for whatever was done to it since.
    if (end.length < this.#longestSeen)
      throw new Error(`The audit trail had ${this.#longestSeen} sealed records, and now has ${end.length}.`);
    this.#longestSeen = end.length;
    if (end.newestId <= end.lastId) return false;
    this.#checkSecret(end);
    return this.#extend(end);
  }

  /** Vouches for the chain as it stands with this secret, whatever signed it before. */
  async rekey(): Promise<void> {
    await recordRekeying(this.db, this.secret !== undefined);
    for (let end = await chainEnd(this.db); !end.hash || !this.#mayExtend(end); end = await chainEnd(this.db)) {
      // Another sealer has sealed that record with the old secret, and a seal cannot be empty.
      if (end.newestId <= end.lastId) return this.rekey();
      await this.#extend(end);
    }
  }

  #mayExtend({ hash, signature }: ChainEnd): boolean {
    return hash === null || signature === signatureOf(hash, this.secret);
  }

  /** To sign on top of a seal that we cannot trust would vouch for whatever was done before it. */
  #checkSecret(end: ChainEnd): void {
    if (this.#mayExtend(end)) return;
    throw new Error(
      'The audit trail’s last seal does not match HOLDPOINT_AUDIT_SECRET. Give every process the same secret. ' +
        'If you mean to change it, run "holdpoint audit rekey".',
    );
  }

  async #extend(end: ChainEnd): Promise<boolean> {
    const goalId = await this.#settledId(end);
    if (goalId === undefined) return false;
    const records = await recordTextsBetween(this.db, end.lastId, goalId, MAX_SEAL_RECORDS);
    if (records.length < MAX_SEAL_RECORDS) this.#goal = undefined;
    const recordIds = records.map(({ text }) => idOf(text));
    const lastId = recordIds.at(-1);
    if (lastId === undefined) return false;

    let hash = end.hash ?? FIRST_LINK;
    const marks = records.map(({ text }) => markOf((hash = nextLink(hash, text)))).join('');
    const seal = { start: end.length, recordIds, marks, hash, signature: signatureOf(hash, this.secret) };
    const isOurs = await this.transact(async (sql) => {
      if (!(await insertSeal(sql, seal))) return false;
      await queueDeliveries(sql, end.lastId, lastId);
      return true;
    });
    return isOurs && lastId < end.newestId;
  }

  async #settledId({ lastId, newestId }: ChainEnd): Promise<number | undefined> {
    if (!this.#goal || this.#goal.id <= lastId) this.#goal = { id: newestId, writers: await openWriters(this.db) };
    const goal = this.#goal;
    for (let polls = 0; goal.writers.length > 0; polls++) {
      if (polls === WRITERS_POLLS) return undefined;
      await delay(WRITERS_POLL_MS);
      goal.writers = (await openWriters(this.db)).filter((id) => goal.writers.includes(id));
    }
    return goal.id;
  }
}
