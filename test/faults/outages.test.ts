// Servers that are emptied, stopped or scarce. A sleep here is how long the trouble lasts.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { startTcpProxy } from '../support/tcp-proxy.ts';
import { until } from '../support/until.ts';
import { crossings } from './harness/audit.ts';
import { diceOf } from './harness/dice.ts';
import { emptyRedis } from './harness/faults.ts';
import type { Member } from './rig/member.ts';
import { type Site, TEST_MS, useServers } from './rig/site.ts';

/** PostgreSQL's ReadyForQuery with no transaction open: whatever was asked for has been committed. */
const IDLE = Buffer.from('Z\0\0\0\u0005I');

const servers = useServers();
const { withSite } = servers;

const submitMany = (site: Site, agent: string, count: number, input = {}) =>
  Promise.all(Array.from({ length: count }, () => site.submit(agent, input)));

async function expectPaidOnce(site: Site, runs: Awaited<ReturnType<typeof submitMany>>) {
  for (const { id } of runs) expect(await site.ended(id)).toMatchObject({ status: 'succeeded' });
  expect(runs.map(({ payments }) => payments())).toEqual(runs.map(() => 1));
}

test(
  'goes on unaided when Redis is emptied of queued and running jobs',
  withSite(
    async (site) => {
      const release = site.hold('afterRefund');
      const runs = await submitMany(site, 'pay', 10);
      await until(() => site.shop.ledger.refunds.length === 2);
      await emptyRedis(site.storage.env.REDIS_URL ?? '');
      release();
      await expectPaidOnce(site, runs);
    },
    'start',
    { HOLDPOINT_CONCURRENCY: '2' },
  ),
  TEST_MS,
);

test(
  'accepts runs and approvals while Redis is stopped for ten seconds, and finishes them afterwards',
  withSite(async (site) => {
    const paused = await site.submit('refund');
    await site.waiting(paused.id, 'approval');
    const release = site.hold('afterRefund');
    const paying = await site.submit('pay');
    await until(paying.payments);

    await servers.redis.kill();
    release();
    await site.approve(paused.id);
    // This agent's queue has not been opened yet.
    const late = await site.submit('wire');
    await sleep(10_000);
    await servers.redis.start();

    await expectPaidOnce(site, [paused, paying, late]);
    expect(site.front.lives).toBe(1);
  }),
  TEST_MS,
);

test(
  'ends every run when PostgreSQL restarts in the middle of a sweep',
  withSite(async (site) => {
    const sweeper = await site.addWorker();
    const paused = await submitMany(site, 'refund', 5);
    for (const { id } of paused) await site.waiting(id, 'approval');
    const trap = sweeper.setTrap('approval.expire:before-commit', 'SIGSTOP');
    const ignored = await submitMany(site, 'refund', 10, { reason: 'ignore' });
    await until(trap.hasSprung);
    for (const { id } of paused) await site.approve(id);

    await servers.postgres.kill();
    sweeper.signal('SIGCONT');
    await servers.postgres.start();

    await expectPaidOnce(site, paused);
    for (const { id } of ignored) expect(await site.ended(id)).toMatchObject({ output: { outcome: 'handed_off' } });
    expect(site.shop.ledger.refunds).toHaveLength(paused.length);
    expect([site.front.isUp, site.front.lives, sweeper.isUp]).toEqual([true, 1, true]);
  }, 'api'),
  TEST_MS,
);

test(
  'keeps the result of an at-most-once effect that answered while PostgreSQL was down for longer than a lease',
  withSite(async (site) => {
    const release = site.hold('afterRefund');
    const { id, payments } = await site.submit('wire');
    await until(payments);
    await site.addWorker();
    await servers.postgres.kill();
    release();
    await sleep(3000);
    await servers.postgres.start();

    await site.expectDone(id);
    expect(payments()).toBe(1);
  }),
  TEST_MS,
);

test(
  'records each thing once when PostgreSQL commits and its answer is lost',
  withSite(
    async (site) => {
      const proxy = await startTcpProxy(site.storage.env.DATABASE_URL ?? '');
      try {
        await site.addWorker({ DATABASE_URL: proxy.url });
        const dice = diceOf(1, 'proxy');
        let lost = 0;
        proxy.judge = (piece, from) =>
          from === 'server' && piece.subarray(-IDLE.length).equals(IDLE) && dice.between(0, 10) < 1 && ++lost
            ? 'cut'
            : undefined;
        // Steps share statements, so a batch that runs close together has few answers to lose.
        for (let batch = 0; batch < 3; batch++) {
          const runs = await submitMany(site, 'wire', 60);
          await expectPaidOnce(site, runs);
          for (const { id } of runs) expect(crossings(await site.ask((api) => api.audit(id)))).toEqual([]);
        }
        expect(lost).toBeGreaterThan(10);
      } finally {
        proxy.close();
      }
    },
    'api',
    { HOLDPOINT_LEASE_MS: '5000' },
  ),
  TEST_MS,
);

test(
  'finishes 100 runs on a pool of 2 connections, and sends no effect twice',
  withSite(
    async (site) => {
      const runs = await submitMany(site, 'refund', 100);
      for (const { id } of runs) await site.approve(id);
      await expectPaidOnce(site, runs);
      expect(site.shop.requests.filter(({ route }) => route === 'POST /refunds')).toHaveLength(100);
    },
    'start',
    { HOLDPOINT_POOL_SIZE: '2', HOLDPOINT_LEASE_MS: '5000' },
  ),
  TEST_MS,
);

test(
  'says on /readyz which server is down, for an API with no worker and for a worker',
  withSite(async (site) => {
    async function expectReadiness(members: Member[], status: number, body: object) {
      for (const member of members) {
        const { send } = await member.up();
        // An API answers 200 with or without Redis, so the status alone does not show that it has noticed.
        const expected = { status, body: expect.objectContaining(body) };
        const isExpected = (answer: object) => expect.objectContaining(expected).asymmetricMatch(answer);
        await until(() => send('GET', '/readyz').then(isExpected), `/readyz to say ${status} ${JSON.stringify(body)}`);
        expect((await send('GET', '/healthz')).status).toBe(200);
      }
    }
    await expectReadiness([site.front], 200, { ready: true });
    const both = [site.front, await site.addWorker()];

    await servers.redis.kill();
    await expectReadiness([site.front], 200, { database: true, queue: false });
    await expectReadiness(both.slice(1), 503, { database: true, queue: false });
    await servers.redis.start();
    await expectReadiness(both, 200, { ready: true, queue: true });
    await servers.postgres.kill();
    await expectReadiness(both, 503, { database: false, queue: true });
    await servers.postgres.start();
    await expectReadiness(both, 200, { ready: true });
    expect(both.map(({ lives }) => lives)).toEqual([1, 1]);
  }, 'api'),
  TEST_MS,
);
