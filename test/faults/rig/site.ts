import { afterAll, beforeAll, expect } from '@jest/globals';
import type { RunView } from '../../../api/types.ts';
import type { Part } from '../../../cli/boot/start.ts';
import { packagePath } from '../../../runtime/package.ts';
import { startPostgres, startRedis, type TestServer } from '../../support/servers.ts';
import { manyOrders, startShop } from '../../support/shop.ts';
import { type Storage, storageOn } from '../../support/storage.ts';
import { until } from '../../support/until.ts';
import { Member, unlessDone } from './member.ts';

export const LEASE_MS = 1000;
export const WAIT_MS = 90_000;
export const TEST_MS = 300_000;

/** A PostgreSQL and a Redis for the tests of one file, which may stop them. */
export function useServers() {
  const servers = {} as { postgres: TestServer; redis: TestServer };
  beforeAll(async () => {
    [servers.postgres, servers.redis] = await Promise.all([startPostgres(), startRedis()]);
  });
  afterAll(() => Promise.all([servers.postgres.stop(), servers.redis.stop()]));
  return Object.assign(servers, {
    /** A test on a site of its own, which finds both servers up whatever the last test left. */
    withSite:
      (body: (site: Site) => Promise<void>, ...options: [part?: Part, env?: Record<string, string>]) =>
      async () => {
        await Promise.all([servers.postgres.start(), servers.redis.start()]);
        await onSite(await storageOn(servers.postgres.url, servers.redis.url), body, ...options);
      },
  });
}

export type Site = Awaited<ReturnType<typeof openSite>>;

export async function onSite(storage: Storage, body: (site: Site) => Promise<void>, part: Part = 'start', env = {}) {
  const site = await openSite(storage, part, env);
  try {
    await body(site);
  } finally {
    await site.close();
  }
}

/** A shop, and the agents of config.ts. Requests go to `front`, which is started again whenever one finds it dead. */
async function openSite(storage: Storage, part: Part, env: Record<string, string>) {
  const orders = manyOrders(200);
  const shop = await startShop({ orders });
  const settings = {
    ...storage.env,
    SHOP_URL: shop.url,
    HOLDPOINT_CONFIG: packagePath('test/faults/rig/config.ts'),
    HOLDPOINT_LEASE_MS: String(LEASE_MS),
    ...env,
  };
  const front = new Member(part, { ...settings });
  const members = [front];
  const ask = front.ask.bind(front);
  const runWhen = (id: string, what: string, isSo: (run: RunView) => unknown) =>
    until(() => ask((api) => api.read(id)).then((run) => Boolean(isSo(run)) && run), `run ${id} ${what}`, WAIT_MS);
  const ended = (id: string) => runWhen(id, 'to end', ({ finishedAt }) => finishedAt);
  const waiting = (id: string, kind: string) =>
    runWhen(id, `to wait for ${kind}`, ({ waitingFor }) => waitingFor.some((wait) => wait.kind === kind));
  const waitId = async (id: string, kind: string) => (await waiting(id, kind)).waitingFor[0]?.id ?? '';
  const post = (path: string, body = {}) => ask((api) => api.post(path, body)).catch(unlessDone);

  return {
    shop,
    storage,
    front,
    ask,
    post,
    ended,
    waiting,
    waitId,

    async addWorker(own: Record<string, string> = {}) {
      const worker = new Member('worker', { ...settings, ...own });
      members.push(worker);
      await worker.up();
      return worker;
    },

    /** Each run has an order of its own. */
    async submit(agent: string, { threadKey, ...input }: Record<string, string> = {}) {
      const order = orders.shift()!;
      const submission = {
        agent,
        threadKey,
        userId: threadKey ?? order.customerId,
        input: { orderId: order.id, ...input },
      };
      const { id } = await ask((api) => api.submit(submission, { 'idempotency-key': order.id }));
      return {
        id,
        orderId: order.id,
        payments: () => shop.ledger.refunds.filter(({ orderId }) => orderId === order.id).length,
        visits: () => shop.requests.filter(({ path }) => path === `/visits/${id}`).length,
      };
    },

    approve: async (id: string) =>
      post(`/v1/approvals/${await waitId(id, 'approval')}/decisions`, { decision: 'approve' }),
    answer: async (id: string) =>
      post(`/v1/runs/${id}/resume`, { interruptId: await waitId(id, 'input'), value: true }),

    /** Keeps the shop's answers back, before it acts or after it has paid, until the returned function is called. */
    hold(hook: 'before' | 'afterRefund') {
      let release!: () => void;
      const released = new Promise<void>((resolve) => (release = resolve));
      shop.hooks[hook] = () => released;
      return release;
    },

    /** The run succeeds, and each of its nodes has been committed once. */
    async expectDone(id: string, log = ['work', 'after']) {
      expect(await ended(id)).toMatchObject({ status: 'succeeded', output: { log } });
    },

    async close() {
      await Promise.all(members.map((member) => member.remove()));
      await Promise.all([shop.stop(), storage.remove()]);
    },
  };
}
