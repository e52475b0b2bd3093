// One author's mistake harms only its own run.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { packagePath } from '../../runtime/package.ts';
import { embeddedStorage } from '../support/storage.ts';
import { until } from '../support/until.ts';
import { emptyRedis } from './harness/faults.ts';
import { onSite, type Site, TEST_MS, useServers, WAIT_MS } from './rig/site.ts';

const { withSite } = useServers();
const CARELESS = { HOLDPOINT_CONFIG: packagePath('test/faults/runaway/config.ts'), HOLDPOINT_LEASE_MS: '3000' };

const errorsLogged = async ({ front }: Site, runId: string) =>
  (await front.up()).output.stdout.split('\n').filter((line) => line.includes(runId) && line.includes('"error"'));

/** An `at-most-once` payment is in flight all through `body`, and must come to no harm. */
const besidePayment = (body: (site: Site) => Promise<void>) => async (site: Site) => {
  const release = site.hold('afterRefund');
  const innocent = await site.submit('wire');
  await until(innocent.payments);
  await body(site);
  release();
  await site.expectDone(innocent.id);
  expect({ payments: innocent.payments(), lives: site.front.lives }).toEqual({ payments: 1, lives: 1 });
};

async function expectNamed(site: Site, mistake: string, code: string) {
  const { id } = await site.submit('careless', { mistake });
  const { error } = await site.ended(id);
  expect({ mistake, ...error, lives: site.front.lives }).toEqual({
    mistake,
    code,
    message: expect.stringContaining('"culprit"'),
    lives: 1,
  });
  // A loop of nothing but awaits is nearly always between two promise jobs, where it has no line.
  const named = mistake === 'loop-of-awaits' ? /"node":"culprit"/ : /"node":"culprit".*config\.ts/;
  expect(await errorsLogged(site, id)).toContainEqual(expect.stringMatching(named));
}

test(
  'fails the node whose timer, callback or promise throws, and nothing else',
  withSite(
    besidePayment(async (site) => {
      for (const mistake of ['timer', 'immediate', 'tick', 'callback', 'rejection', 'timer-of-tool', 'listener'])
        await expectNamed(site, mistake, 'NODE_FAILED');
      const late = await site.submit('careless', { mistake: 'late-timer' });
      expect(await until(async () => (await errorsLogged(site, late.id))[0])).toContain('"node":"culprit"');
      expect((await site.ended(late.id)).status).toBe('succeeded');
    }),
    'start',
    CARELESS,
  ),
  TEST_MS,
);

test(
  'harms no other run when a callback throws on something that nodes share',
  withSite(
    async (site) => {
      const release = site.hold('before');
      const innocent = await site.submit('careless', { mistake: 'none-but-opens-the-pool' });
      await until(innocent.visits);
      const { output } = await site.front.up();
      await site.submit('careless', { mistake: 'shared-connection' });
      await until(() => output.stdout.includes('a connection that this node opened'));
      release();
      expect(await site.ended(innocent.id)).toMatchObject({ status: 'succeeded' });
      expect(output.stdout).not.toContain('secret');

      await site.submit('careless', { mistake: 'shared-listener' });
      await until(() => /"frames":\["[^"]*config\.ts.*no node started/.test(output.stdout));
      await expectNamed(site, 'own-connection', 'NODE_FAILED');
    },
    'start',
    CARELESS,
  ),
  TEST_MS,
);

test(
  'lets a node catch a refusal that it awaits only later',
  withSite(
    async (site) => {
      const { id } = await site.submit('careless', { mistake: 'late-await' });
      expect(await site.ended(id)).toMatchObject({ status: 'succeeded' });
    },
    'start',
    CARELESS,
  ),
  TEST_MS,
);

test(
  "ends the process on an error that is no author's",
  withSite(
    async (site) => {
      const running = await site.front.up();
      await site.expectDone((await site.submit('pay')).id);
      expect(await running.kill('SIGUSR2')).toMatchObject({ code: 1 });
      expect(running.output.stdout).toContain('belongs to no node');
    },
    'start',
    CARELESS,
  ),
  TEST_MS,
);

test.each([
  [['loop', 'loop-after-call', 'loop-of-awaits', 'loop-in-regex', 'loop-in-router']],
  [['loop-in-timer', 'loop-in-callback', 'loop-of-work-and-awaits', 'loop-in-describe']],
  [['loop-in-abort-listener-too', 'loop-in-tool-and-abort-listener', 'loop']],
])(
  'stops and names a node that blocks the thread, and goes on with the rest: %j',
  (mistakes) =>
    withSite(
      besidePayment(async (site) => {
        for (const mistake of mistakes) await expectNamed(site, mistake, 'NODE_BLOCKED');
      }),
      'start',
      CARELESS,
    )(),
  TEST_MS,
);

test(
  'fails a run with its own error when its fallback blocks the thread',
  withSite(
    besidePayment((site) => expectNamed(site, 'loop-in-fallback', 'NODE_FAILED')),
    'start',
    CARELESS,
  ),
  TEST_MS,
);

test(
  'lives through many nodes that each compute briefly, one after another with no break',
  withSite(
    async (site) => {
      const submit = () => site.submit('careless', { mistake: 'none-but-computes-in-a-crowd' });
      const runs = await Promise.all(Array.from({ length: 40 }, submit));
      for (const { id } of runs) expect((await site.ended(id)).status).toBe('succeeded');
      expect(site.front.lives).toBe(1);
    },
    'start',
    { ...CARELESS, HOLDPOINT_LEASE_MS: '6000' },
  ),
  TEST_MS,
);

test(
  'names a node that blocks the thread where it cannot be cut off, and ends the process',
  withSite(
    async (site) => {
      const worker = await (await site.addWorker()).up();
      await site.submit('careless', { mistake: 'loop-in-immediate' });
      expect(await worker.exited).toMatchObject({ signal: 'SIGKILL' });
      expect(worker.output.stdout).toMatch(/"node":"culprit".*blocked the thread/);
    },
    'api',
    CARELESS,
  ),
  TEST_MS,
);

test(
  'asks a person about an effect whose tool blocked the thread, and does not send it again',
  withSite(
    async (site) => {
      const { id } = await site.submit('careless', { mistake: 'loop-in-tool' });
      expect(await site.waiting(id, 'effect')).toMatchObject({ ending: 'failed', error: { code: 'NODE_BLOCKED' } });
      expect(await errorsLogged(site, id)).toEqual([expect.stringContaining('"tool":"spinning"')]);
    },
    'start',
    CARELESS,
  ),
  TEST_MS,
);

/** Three loops begin together, and outlast a lease. `meanwhile` comes before them, once the payment is in flight. */
const threeLoopsBesidePayment =
  (mistake: string, meanwhile: (site: Site) => Promise<unknown>) => async (site: Site) => {
    const [letLoop, letPay] = [site.hold('before'), site.hold('afterRefund')];
    const loops = await Promise.all([1, 2, 3].map(() => site.submit('careless', { mistake })));
    const wire = await site.submit('wire');
    await until(() => site.shop.requests.length === 4);
    await meanwhile(site);
    // A worker takes no lease before it has been up for this long.
    await sleep(Number(CARELESS.HOLDPOINT_LEASE_MS) / 2);
    letLoop();
    await until(
      async () => (await Promise.all(loops.map(({ id }) => errorsLogged(site, id)))).every(({ length }) => length),
      'the loops',
      WAIT_MS,
    );
    for (const { id } of loops) expect((await site.ended(id)).error?.code).toBe('NODE_BLOCKED');
    letPay();
    expect(await site.ask((api) => api.rest(wire.id))).toMatchObject({ status: 'succeeded' });
  };

test.each(['loop-after-meeting', 'loop-in-timer-after-meeting'])(
  'keeps the lease of a payment in flight from another worker, while endless loops come one after another: %s',
  (mistake) =>
    withSite(
      threeLoopsBesidePayment(mistake, (site) => site.addWorker()),
      'start',
      CARELESS,
    )(),
  TEST_MS,
);

test.each(['loop-after-meeting', 'loop-in-timer-after-meeting'])(
  'keeps that lease from the sweeper of the embedded process too: %s',
  async (mistake) =>
    onSite(
      await embeddedStorage(),
      threeLoopsBesidePayment(mistake, async () => {}),
      'start',
      CARELESS,
    ),
  TEST_MS,
);

test(
  "takes a payment's answer that came in time, though a loop kept it from being read",
  withSite(
    async (site) => {
      const [letLoop, letPay] = [site.hold('before'), site.hold('afterRefund')];
      const { output } = await site.front.up();
      await until((await site.submit('careless', { mistake: 'loop-after-visit' })).visits);
      site.shop.hooks.before = undefined;
      const hasty = await site.submit('careless', { mistake: 'none-but-pays-in-haste' });
      await until(hasty.payments);
      letLoop();
      await until(() => output.stderr.includes('Spinning.'));
      letPay();
      expect(await site.ask((api) => api.rest(hasty.id))).toMatchObject({ status: 'succeeded' });
    },
    'start',
    { ...CARELESS, HOLDPOINT_LEASE_MS: '8000' },
  ),
  TEST_MS,
);

test(
  'sends no payment on a connection that the shop closed while the thread was blocked',
  withSite(
    async (site) => {
      const { id, payments } = await site.submit('careless', { mistake: 'none-but-computes-and-pays' });
      expect([(await site.ask((api) => api.rest(id))).status, payments()]).toEqual(['succeeded', 1]);
    },
    'start',
    { ...CARELESS, HOLDPOINT_LEASE_MS: '30000' },
  ),
  TEST_MS,
);

test(
  'finishes a crowd of runs in the embedded process while endless loops are cut off among them',
  async () =>
    onSite(
      await embeddedStorage(),
      async (site) => {
        const submit = (n: number) =>
          n % 10 === 5 ? site.submit('careless', { mistake: 'loop' }) : site.submit('wire');
        const runs = await Promise.all(Array.from({ length: 30 }, (_, n) => submit(n)));
        for (const [n, { id }] of runs.entries())
          expect((await site.ended(id)).error?.code).toBe(n % 10 === 5 ? 'NODE_BLOCKED' : undefined);
        expect(site.front.lives).toBe(1);
      },
      'start',
      { ...CARELESS, HOLDPOINT_LEASE_MS: '6000' },
    ),
  TEST_MS,
);

test(
  'goes on with other agents while 50 nodes never settle',
  withSite(
    async (site) => {
      await Promise.all(Array.from({ length: 55 }, () => site.submit('careless', { mistake: 'never' })));
      await until(async () => (await site.ask((api) => api.list('/v1/runs?status=running'))).length >= 50);
      const release = site.hold('afterRefund');
      const runs = await Promise.all(Array.from({ length: 10 }, () => site.submit('wire')));
      await until(() => runs.every(({ payments }) => payments()), 'ten payments at once');
      release();
      for (const { id } of runs) await site.expectDone(id);
    },
    'start',
    CARELESS,
  ),
  TEST_MS,
);

test(
  'keeps an agent paused across workers, a restart and an emptied Redis',
  withSite(async (site) => {
    await site.addWorker();
    await site.post('/v1/agents/pay/pause');
    const before = await site.submit('pay');
    await site.waiting(before.id, 'paused');
    await site.front.kill();
    await emptyRedis(site.storage.env.REDIS_URL ?? '');
    const after = await site.submit('pay');
    await site.waiting(after.id, 'paused');
    await site.expectDone((await site.submit('visit')).id);
    expect([before.payments(), after.payments()]).toEqual([0, 0]);

    await site.post('/v1/agents/pay/resume');
    for (const { id } of [before, after]) await site.expectDone(id);
    expect([before.payments(), after.payments()]).toEqual([1, 1]);
  }),
  TEST_MS,
);
