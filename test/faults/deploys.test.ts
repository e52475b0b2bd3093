import { expect, test } from '@jest/globals';
import { startPostgres, startRedis } from '../support/servers.ts';
import { storageOn } from '../support/storage.ts';
import { until } from '../support/until.ts';
import { onSite, type Site, TEST_MS, useServers } from './rig/site.ts';

const { withSite } = useServers();
/** So that nothing here can be the work of a lease that ended. */
const ENDLESS_LEASE = { HOLDPOINT_LEASE_MS: '3600000' };

test.concurrent(
  'gives each step to a worker that has its version, and makes it wait while there is none',
  withSite(async (site) => {
    const revisions = async (id: string) => (await site.ask((api) => api.steps(id))).map(({ revision }) => revision);
    const old = await site.addWorker({ VERSIONS: '1', HOLDPOINT_REVISION: 'old' });
    const [early, late] = [await site.submit('ask'), await site.submit('ask')];
    await site.waiting(late.id, 'input');

    await site.addWorker({ VERSIONS: '2', HOLDPOINT_REVISION: 'new' });
    await site.front.kill('SIGTERM');
    site.front.env.VERSIONS = '2';
    const fresh = await site.submit('ask');
    await Promise.all([site.answer(early.id), site.answer(fresh.id)]);
    await site.expectDone(early.id);
    await site.expectDone(fresh.id, ['work', 'after, in version 2']);
    expect([await revisions(early.id), await revisions(fresh.id)]).toEqual([
      ['old', 'old'],
      ['new', 'new'],
    ]);

    await old.kill('SIGTERM');
    await site.answer(late.id);
    expect(await site.waiting(late.id, 'version')).toMatchObject({ status: 'waiting', version: 1 });
    await site.addWorker({ VERSIONS: '1,2' });
    await site.expectDone(late.id);
  }, 'api'),
  TEST_MS,
);

test.concurrent(
  'lets a payment finish after SIGTERM, takes no new step, and says that it is not ready',
  withSite(
    async (site) => {
      const worker = await site.addWorker();
      const { send } = await worker.up();
      const release = site.hold('afterRefund');
      const { id, payments } = await site.submit('wire');
      await until(payments);

      const exited = worker.kill('SIGTERM');
      await until(async () => (await send('GET', '/readyz')).status === 503);
      release();
      expect(await exited).toMatchObject({ code: 0 });
      expect(await site.ask((api) => api.steps(id))).toMatchObject([{ status: 'succeeded' }, { status: 'queued' }]);
      await worker.up();
      await site.expectDone(id);
    },
    'api',
    ENDLESS_LEASE,
  ),
  TEST_MS,
);

async function expectExitInTime({ front }: Site) {
  const began = performance.now();
  expect(await front.kill('SIGTERM')).toMatchObject({ code: 0 });
  expect(performance.now() - began).toBeLessThan(30_000);
}

test.concurrent(
  'gives back a step that outlasts the grace period, so that it need not wait for its lease',
  withSite(
    async (site) => {
      const release = site.hold('before');
      const runs = [await site.submit('look'), await site.submit('visit')];
      await until(() => runs.every(({ visits }) => visits()));
      await expectExitInTime(site);
      release();
      for (const { id } of runs) await site.expectDone(id);
    },
    'start',
    ENDLESS_LEASE,
  ),
  TEST_MS,
);

test.concurrent(
  'exits within 30 s of SIGTERM while PostgreSQL, Redis and the shop are all down, and loses nothing',
  async () => {
    const servers = await Promise.all([startPostgres(), startRedis()]);
    await onSite(await storageOn(servers[0].url, servers[1].url), async (site) => {
      const release = site.hold('afterRefund');
      const { id, payments } = await site.submit('pay');
      await until(payments);
      await Promise.all(servers.map((server) => server.kill()));
      await expectExitInTime(site);

      release();
      await Promise.all(servers.map((server) => server.start()));
      await site.expectDone(id);
      expect(payments()).toBe(1);
    }).finally(() => Promise.all(servers.map((server) => server.stop())));
  },
  TEST_MS,
);
