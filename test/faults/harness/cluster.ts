import { setMaxListeners } from 'node:events';
import { packagePath } from '../../../runtime/package.ts';
import type { Client } from '../../support/client.ts';
import { startPostgres, startRedis } from '../../support/servers.ts';
import { manyOrders, startShop } from '../../support/shop.ts';
import { startTcpProxy } from '../../support/tcp-proxy.ts';
import { askAgain, Member } from '../rig/member.ts';
import { onRedis } from '../rig/trouble.ts';
import { startBank } from './returns/bank.ts';

export const LEASE_MS = 2000;

export type Ask = <Value>(request: (client: Client) => Promise<Value>) => Promise<Value>;

/** The time from one restore to the next. What a client learnt in one era may be false in the next. */
export interface Era {
  /** Fails once the era is over. */
  ask: Ask;
  /** Whether the restore that began this era may have lost what was done at that time. */
  hasLost: (at: number) => boolean;
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** PostgreSQL, Redis with a replica, two API processes, three workers, a bank, and a shop with one order for each run. */
export async function startCluster(runs: number, moreEnv: Record<string, string> = {}) {
  // Cheap and dear orders are mixed, so that even a short run has some that need two approvers.
  const orders = manyOrders(runs).map((order, index) => ({ ...order, total: 1000 + ((index * 37) % 400) * 25 }));
  const [postgres, primary, standby, shop, bank] = await Promise.all([
    startPostgres(),
    startRedis(),
    startRedis(),
    startShop({ orders }),
    startBank(),
  ]);
  // The two trade places at each failover.
  const redis = { primary, standby };
  await onRedis(standby.url, 'REPLICAOF', '127.0.0.1', primary.port);
  const proxies = { postgres: await startTcpProxy(postgres.url), redis: await startTcpProxy(primary.url) };
  const env = {
    DATABASE_URL: proxies.postgres.url,
    REDIS_URL: proxies.redis.url,
    SHOP_URL: shop.url,
    BANK_URL: bank.url,
    HOLDPOINT_CONFIG: packagePath('test/faults/harness/config.ts'),
    HOLDPOINT_LEASE_MS: String(LEASE_MS),
    HOLDPOINT_CONCURRENCY: '10',
    ...moreEnv,
  };
  const apis = Array.from({ length: 2 }, () => new Member('api', env));
  const workers = Array.from({ length: 3 }, () => new Member('worker', { ...env }));
  const members = [...apis, ...workers];
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  let turn = 0;
  let plannedExits = 0;
  let eraEnd = new AbortController();
  let era = Promise.resolve(newEra(() => false));

  /** Goes round the live API processes, as a load balancer does. */
  function askUntil(signal: AbortSignal): Ask {
    return (request) =>
      askAgain(async () => {
        const live = apis.filter(({ isUp }) => isUp);
        const api = live[turn++ % live.length];
        if (!api) throw new Error('No API process is up.');
        return request(await api.up());
      }, signal);
  }

  function newEra(hasLost: Era['hasLost']) {
    eraEnd = new AbortController();
    const signal = AbortSignal.any([stopped.signal, eraEnd.signal]);
    setMaxListeners(0, signal);
    return { ask: askUntil(signal), hasLost, ended: eraEnd.signal };
  }

  const up = () => Promise.all(members.map((member) => member.up()));

  async function takeDown(member: Member, signal: NodeJS.Signals) {
    if (member.isUp) plannedExits++;
    await member.kill(signal);
  }

  return {
    env,
    postgres,
    redis,
    proxies,
    shop,
    bank,
    orders,
    apis,
    workers,
    members,
    /** When each rolling deploy began and ended. */
    deploys: [] as { from: number; to: number }[],
    /** When a fault was under way that can leave nobody knowing what became of an effect. */
    blindSpells: [] as { from: number; to: number }[],
    /** When each worker that has been frozen last woke, which is never while it is frozen. */
    frozenUntil: new Map<Member, number>(),
    /** Starts every process that is not running. */
    up,
    ask: askUntil(stopped.signal),
    paymentsFor: (orderId: string) => shop.ledger.refunds.filter((refund) => refund.orderId === orderId),
    takeDown,
    /** For a process that has killed itself in a trap. */
    countPlannedExit() {
      plannedExits++;
    },
    /** Holds once every process is up. */
    unplannedExits: () => members.reduce((sum, { lives }) => sum + lives - 1, 0) - plannedExits,

    /** Does the work, and starts it again from the top if a restore cuts it short. */
    async acrossRestores(work: (era: Era) => Promise<void>) {
      for (;;) {
        const current = await era;
        try {
          return await work(current);
        } catch (error) {
          if (!current.ended.aborted) throw error;
        }
      }
    },

    /** Ends the era and kills every process. The returned function starts them again, and lets the clients back in. */
    async closeForRestore(backupAt: number) {
      let begin!: (next: Awaited<typeof era>) => void;
      era = new Promise((resolve) => (begin = resolve));
      eraEnd.abort();
      await Promise.all(members.map((member) => takeDown(member, 'SIGKILL')));
      const closedAt = Date.now();
      return async () => {
        await up();
        begin(newEra((at) => backupAt <= at && at <= closedAt));
      };
    },

    async stop() {
      stopped.abort();
      await Promise.all(members.map((member) => member.remove()));
      for (const proxy of Object.values(proxies)) proxy.close();
      bank.stop();
      await Promise.all([postgres.stop(), primary.stop(), standby.stop(), shop.stop()]);
    },
  };
}
