import { setMaxListeners } from 'node:events';
import { packagePath } from '../../../runtime/package.ts';
import type { Client } from '../../support/client.ts';
import { startPostgres, startRedis } from '../../support/servers.ts';
import { manyOrders, startShop } from '../../support/shop.ts';
import { askAgain, Member } from '../rig/member.ts';

export const LEASE_MS = 2000;

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** PostgreSQL, Redis, two API processes, three workers, and a shop with one order for each run. */
export async function startCluster(runs: number, moreEnv: Record<string, string> = {}) {
  const orders = manyOrders(runs);
  const [postgres, redis, shop] = await Promise.all([startPostgres(), startRedis(), startShop({ orders })]);
  const env = {
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    SHOP_URL: shop.url,
    HOLDPOINT_CONFIG: packagePath('test/faults/harness/config.ts'),
    HOLDPOINT_LEASE_MS: String(LEASE_MS),
    HOLDPOINT_CONCURRENCY: '10',
    ...moreEnv,
  };
  const apis = Array.from({ length: 2 }, () => new Member('api', env));
  const workers = Array.from({ length: 3 }, () => new Member('worker', env));
  const members = [...apis, ...workers];
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  let turn = 0;

  return {
    postgres,
    redis,
    shop,
    orders,
    apis,
    workers,
    members,
    /** Starts every process that is not running. */
    up: () => Promise.all(members.map((member) => member.up())),
    /** Goes round the live API processes, as a load balancer does. */
    ask: <Value>(request: (client: Client) => Promise<Value>) =>
      askAgain(async () => {
        const live = apis.filter(({ isUp }) => isUp);
        const api = live[turn++ % live.length];
        if (!api) throw new Error('No API process is up.');
        return request(await api.up());
      }, stopped.signal),
    async stop() {
      stopped.abort();
      await Promise.all(members.map((member) => member.remove()));
      await Promise.all([postgres.stop(), redis.stop(), shop.stop()]);
    },
  };
}
