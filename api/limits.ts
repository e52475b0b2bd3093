import type { Response } from 'express';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import type { Sql } from '../runtime/db/database.ts';
import { Refusal } from '../runtime/requests/refusal.ts';
import type { Principal } from './auth/principal.ts';

const USER_STREAMS = 20;
/** So that one end user cannot fill their tenant's queue. */
const USER_QUEUED_RUNS = 100;
/** How often a tenant's queued runs are counted in the database. In between, each admitted run is added to the count. */
const RECOUNT_MS = 1000;
const TRY_AGAIN_S = 5;

export interface LimitSettings {
  requestsPerMinute: number;
  userRequestsPerMinute: number;
  streams: number;
  queuedRuns: number;
}

const overLimit = (code: string, rule: string, retryAfterS = TRY_AGAIN_S): Refusal =>
  new Refusal('limited', code, rule, Math.ceil(retryAfterS));

/** What one caller or tenant may ask of this process. */
export class Limits {
  /** A verification hashes every tenant's records in this process, so they take turns. */
  readonly verifyInTurn = pLimit(1);
  readonly #requests: Record<'key' | 'user', RateLimiterMemory>;
  readonly #streams = new Map<string, number>();
  readonly #queued: LRUCache<string, { counted: number; added: number }>;

  constructor(
    private readonly db: Sql,
    private readonly settings: LimitSettings,
  ) {
    const perMinute = (points: number): RateLimiterMemory => new RateLimiterMemory({ points, duration: 60 });
    this.#requests = { key: perMinute(settings.requestsPerMinute), user: perMinute(settings.userRequestsPerMinute) };
    const count = (tenant: string): Promise<number> =>
      db.run.count({ where: { tenant, status: { in: ['queued', 'running'] } } });
    this.#queued = new LRUCache({
      max: 10_000,
      ttl: RECOUNT_MS,
      ignoreFetchAbort: true,
      fetchMethod: async (tenant) => ({ counted: await count(tenant), added: 0 }),
    });
  }

  async admitRequest({ id, role }: Principal): Promise<void> {
    const limiter = this.#requests[role === 'user' ? 'user' : 'key'];
    await limiter.consume(id).catch(({ msBeforeNext }: RateLimiterRes) => {
      throw overLimit('TOO_MANY_REQUESTS', `You may send ${limiter.points} requests a minute.`, msBeforeNext / 1000);
    });
  }

  admitStream({ id, role }: Principal, response: Response): void {
    const most = role === 'user' ? Math.min(USER_STREAMS, this.settings.streams) : this.settings.streams;
    const open = this.#streams.get(id) ?? 0;
    if (open >= most) throw overLimit('TOO_MANY_STREAMS', `You may have ${most} streams open at once.`);
    if (response.closed) return;
    this.#streams.set(id, open + 1);
    response.once('close', () => {
      const left = (this.#streams.get(id) ?? 1) - 1;
      if (left === 0) this.#streams.delete(id);
      else this.#streams.set(id, left);
    });
  }

  async admitRun({ tenant, userId }: Principal): Promise<void> {
    if (
      userId !== undefined &&
      (await this.db.run.count({ where: { tenant, userId, status: 'queued' } })) >= USER_QUEUED_RUNS
    ) {
      throw overLimit('TOO_MANY_RUNS', `You may have ${USER_QUEUED_RUNS} runs queued.`);
    }
    const { queuedRuns } = this.settings;
    const queued = await this.#queued.forceFetch(tenant);
    if (queued.counted + queued.added >= queuedRuns) {
      throw overLimit('TOO_MANY_RUNS', `A tenant may have ${queuedRuns} runs queued or running.`);
    }
    queued.added++;
  }
}
