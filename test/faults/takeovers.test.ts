// One fault each, with a second worker standing by. These give the recovery times in the manual.
import { expect, test } from '@jest/globals';
import { until } from '../support/until.ts';
import { emptyRedis } from './harness/faults.ts';
import type { Member } from './rig/member.ts';
import { LEASE_MS, recovery } from './rig/recovery.ts';
import { type Site, TEST_MS, useServers } from './rig/site.ts';

const servers = useServers();
const withWorker = (body: (site: Site, worker: Member) => Promise<void>) =>
  servers.withSite(async (site) => body(site, await site.addWorker()), 'api', { HOLDPOINT_LEASE_MS: String(LEASE_MS) });

test.each([
  ['in a step that has made a call', 'look'],
  ["before its step's first call", 'visit'],
])(
  'takes over from a worker that dies %s',
  (_when, agent) =>
    withWorker(async (site, worker) => {
      const release = site.hold('before');
      const { id, visits } = await site.submit(agent);
      await until(visits);
      await site.addWorker();
      await worker.kill('SIGKILL');
      release();
      await recovery(() => site.expectDone(id));
      expect(visits()).toBe(2);
    })(),
  TEST_MS,
);

test.each([
  ['dies between a commit and its job', 'step.commit:before-enqueue', 'SIGKILL'],
  ['freezes inside a transaction', 'step.park:before-commit', 'SIGSTOP'],
] as const)(
  'takes over from a worker that %s',
  (_what, point, signal) =>
    withWorker(async (site, worker) => {
      const trap = worker.setTrap(point, signal);
      const { id } = await site.submit('sleep');
      await until(trap.hasSprung);
      await recovery(() => site.addWorker().then(() => site.expectDone(id)));
    })(),
  TEST_MS,
);

test(
  'gives a step a new job when Redis is emptied',
  withWorker(async (site, worker) => {
    worker.signal('SIGSTOP');
    const { id, payments } = await site.submit('pay');
    await emptyRedis(site.storage.env.REDIS_URL ?? '');
    worker.signal('SIGCONT');
    await recovery(() => site.expectDone(id));
    expect(payments()).toBe(1);
  }),
  TEST_MS,
);

test(
  'stores a result when PostgreSQL comes back',
  withWorker(async (site) => {
    const release = site.hold('afterRefund');
    const { id, payments } = await site.submit('wire');
    await until(payments);
    await servers.postgres.kill();
    release();
    await servers.postgres.start();
    await recovery(() => site.expectDone(id));
    expect(payments()).toBe(1);
  }),
  TEST_MS,
);
