// Workers that are slow, frozen or dead. A sleep here is how long the trouble lasts.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { embeddedStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';
import { emptyRedis } from './harness/faults.ts';
import { LEASE_MS, onSite, TEST_MS, useServers, WAIT_MS } from './rig/site.ts';

const { withSite } = useServers();
const ROOMY_LEASE_MS = 2 * LEASE_MS;
const ROOMY = { HOLDPOINT_LEASE_MS: String(ROOMY_LEASE_MS) };

test(
  'runs a healthy node once though it lasts three leases, with a claim or without',
  withSite(
    async (site) => {
      await site.addWorker();
      const release = site.hold('before');
      const runs = [await site.submit('visit'), await site.submit('look')];
      await until(() => runs.every(({ visits }) => visits()));
      await sleep(3 * ROOMY_LEASE_MS);
      release();
      for (const { id } of runs) await site.expectDone(id);
      expect(runs.map(({ visits }) => visits())).toEqual([1, 1]);
    },
    'start',
    ROOMY,
  ),
  TEST_MS,
);

test(
  'commits once and pays once when a frozen worker wakes after its lease',
  withSite(async (site) => {
    const frozen = await site.addWorker();
    const trap = frozen.setTrap('step.claim:after-commit', 'SIGSTOP');
    const { id, payments } = await site.submit('visit-then-pay');
    await until(trap.hasSprung);
    await site.addWorker();
    await site.expectDone(id);
    const trail = await site.ask((api) => api.audit(id));

    frozen.signal('SIGCONT');
    // It exits only when it is done with the step.
    expect(await frozen.kill('SIGTERM')).toMatchObject({ code: 0 });
    expect(payments()).toBe(1);
    expect(await site.ask((api) => api.audit(id))).toEqual(trail);
  }, 'api'),
  TEST_MS,
);

test(
  'finishes a step whose first execution, thought lost, reaches its call while the second is on its way there',
  withSite(async (site) => {
    const gates: (() => void)[] = [];
    site.shop.hooks.before = ({ route }) =>
      route === 'GET /visits' ? new Promise<void>((open) => gates.push(open)) : undefined;
    const { id, visits, payments } = await site.submit('visit-then-pay');
    await until(visits);
    await emptyRedis(site.storage.env.REDIS_URL ?? '');
    await until(() => visits() === 2);

    gates[0]?.();
    await sleep(LEASE_MS);
    gates[1]?.();
    await site.expectDone(id);
    expect({ visits: visits(), payments: payments() }).toEqual({ visits: 2, payments: 1 });
  }),
  TEST_MS,
);

test(
  'starts the next call when the lease of a killed holder of the only slot ends',
  withSite(async (site) => {
    const holder = await site.addWorker();
    const release = site.hold('before');
    const first = await site.submit('look-alone');
    await until(first.visits);
    const next = await site.submit('look-alone');
    await site.waiting(next.id, 'slot');
    await site.addWorker();
    expect(next.visits()).toBe(0);

    await holder.kill();
    release();
    await site.expectDone(first.id);
    await site.expectDone(next.id);
    expect(next.visits()).toBe(1);
  }, 'api'),
  TEST_MS,
);

test(
  'asks a person about an at-most-once effect that was killed mid-call, and never sends it again',
  withSite(async (site) => {
    const release = site.hold('afterRefund');
    const { id, payments } = await site.submit('wire');
    await until(payments);
    await site.front.kill();
    release();
    const effectId = await site.waitId(id, 'effect');
    expect(await site.ask((api) => api.read(id))).toMatchObject({
      status: 'waiting',
      effects: [{ status: 'unknown' }],
    });

    await site.post(`/v1/effects/${effectId}/resolution`, { happened: true });
    await site.expectDone(id);
    expect(payments()).toBe(1);
  }),
  TEST_MS,
);

test(
  'fails the run of a node that crashes its process, and finishes the runs beside it',
  withSite(async (site) => {
    // Nobody is answered until all are in the process, so the first crash takes them all.
    const release = site.hold('before');
    const neighbours = await Promise.all(['visit', 'look', 'visit', 'look'].map((agent) => site.submit(agent)));
    const culprit = await site.submit('crash');
    await until(() => [culprit, ...neighbours].every(({ visits }) => visits()));
    // From then on they are slower than the culprit, and would die with it every time.
    site.shop.hooks.before = ({ path }) => (path.endsWith(culprit.id) ? undefined : sleep(500));
    release();

    expect(await site.ended(culprit.id)).toMatchObject({ status: 'failed', error: { code: 'STEP_CRASHED' } });
    for (const { id } of neighbours) await site.expectDone(id);
    expect(culprit.visits()).toBeLessThanOrEqual(5);
  }),
  TEST_MS,
);

test(
  'takes up its runs at once after a kill -9 of the embedded process',
  async () => {
    const endless = { HOLDPOINT_LEASE_MS: '3600000' };
    await onSite(
      await embeddedStorage(),
      async (site) => {
        const paused = await site.submit('refund');
        await site.waiting(paused.id, 'approval');
        const releasePayment = site.hold('afterRefund');
        const paying = await site.submit('pay');
        await until(paying.payments, 'the payment', WAIT_MS);
        const releaseVisit = site.hold('before');
        const working = await site.submit('visit');
        await until(working.visits, 'the visit', WAIT_MS);

        await site.front.kill();
        releasePayment();
        releaseVisit();
        await site.approve(paused.id);
        await site.expectDone(paying.id);
        await site.expectDone(working.id);
        expect(await site.ended(paused.id)).toMatchObject({ output: { outcome: 'refunded' } });
        expect([paused.payments(), paying.payments()]).toEqual([1, 1]);
      },
      'start',
      endless,
    );
  },
  TEST_MS,
);

test(
  'still tells the user that a person will help, after a death just as the thread is handed over',
  withSite(async (site) => {
    const ended = async () => site.submit('broken').then(({ id }) => site.ask((api) => api.ended(id)));
    await ended();
    await until(() => site.ask((api) => api.list('/v1/audit?action=breaker.opened')).then(({ length }) => length));
    const trap = site.front.setTrap('handoff.open:after-commit');
    expect([(await ended()).reply, trap.hasSprung()]).toEqual(['A person will help.', true]);
  }),
  TEST_MS,
);
