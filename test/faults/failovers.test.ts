// Connections that go silent, and servers that stop taking writes. A sleep here is how long the trouble lasts.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { startRedis } from '../support/servers.ts';
import { startTcpProxy, type TcpProxy } from '../support/tcp-proxy.ts';
import { until } from '../support/until.ts';
import type { Member } from './rig/member.ts';
import { LEASE_MS, recovery } from './rig/recovery.ts';
import { type Site, TEST_MS, useServers } from './rig/site.ts';
import { failOver, onPostgres, onRedis, setReadOnly } from './rig/trouble.ts';

const servers = useServers();
const cleanUps: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map(async (cleanUp) => cleanUp())));

interface Scene {
  site: Site;
  worker: Member;
  postgres: TcpProxy;
  redis: TcpProxy;
}

/** An API on the servers themselves, and a worker behind a proxy to each. */
const scene = (body: (scene: Scene) => Promise<void>) =>
  servers.withSite(
    async (site) => {
      const { DATABASE_URL = '', REDIS_URL = '' } = site.storage.env;
      const [postgres, redis] = await Promise.all([startTcpProxy(DATABASE_URL), startTcpProxy(REDIS_URL)]);
      cleanUps.push(() => [postgres.close(), redis.close()]);
      const worker = await site.addWorker({ DATABASE_URL: postgres.url, REDIS_URL: redis.url });
      await site.expectDone((await site.submit('pay')).id);
      await body({ site, worker, postgres, redis });
      expect(worker.lives).toBe(1);
    },
    'api',
    { HOLDPOINT_LEASE_MS: String(LEASE_MS) },
  );

/** Leaves `count` at-most-once effects paid and unanswered. `finish` lets them answer, and expects no person to be needed. */
async function wiresInFlight(site: Site, count: number) {
  const release = site.hold('afterRefund');
  const runs = await Promise.all(Array.from({ length: count }, () => site.submit('wire')));
  await until(() => runs.every(({ payments }) => payments() > 0));
  async function expectDone() {
    for (const { id } of runs) await site.expectDone(id);
    expect(runs.map(({ payments }) => payments())).toEqual(runs.map(() => 1));
  }
  return { release, expectDone };
}

async function readiness(member: Member, isAwaited: (body: { ready: boolean; reasons: string[] }) => boolean) {
  const { send } = await member.up();
  const ask = () => send<{ ready: boolean; reasons: string[] }>('GET', '/readyz');
  const { status, body } = await until(() => ask().then((answer) => isAwaited(answer.body) && answer));
  return { status, reasons: body.reasons.join(' '), liveness: (await send('GET', '/healthz')).status };
}

const gauge = async (site: Site, name: string) =>
  Number(new RegExp(`^holdpoint_${name} (\\S+)`, 'm').exec(await site.ask((api) => api.get<string>('/metrics')))?.[1]);

test.each(['client', 'server'] as const)(
  'stores a result whose connection goes silent at what the %s sends',
  (side) =>
    scene(async ({ site, worker, postgres }) => {
      const wires = await wiresInFlight(site, 1);
      let stage: 'before' | 'sent' | 'silent' = 'before';
      postgres.judge = (piece, from) => {
        if (stage === 'before' && from === 'client' && piece.includes('"status":"succeeded"')) stage = 'sent';
        if (stage !== 'sent' || from !== side) return undefined;
        stage = 'silent';
        return 'silence';
      };
      wires.release();
      await recovery(wires.expectDone);
      expect(stage).toBe('silent');
      const { output } = await worker.up();
      await until(() => output.stdout.includes('went silent'), 'the silence to be logged');
    })(),
  TEST_MS,
);

test(
  'frees the locks of a transaction whose connection goes silent before its commit',
  scene(async ({ site, postgres }) => {
    postgres.judge = (piece) => {
      if (!piece.includes('INSERT INTO approvals')) return undefined;
      postgres.judge = undefined;
      return 'silence';
    };
    const { id, payments } = await site.submit('worded');
    await recovery(() => site.waiting(id, 'approval'));
    await site.approve(id);
    await site.expectDone(id);
    expect([postgres.judge, payments()]).toEqual([undefined, 1]);
  }),
  TEST_MS,
);

test.each(['postgres', 'redis'] as const)(
  'goes on when every open connection to %s goes silent',
  (server) =>
    scene(async ({ site, ...proxies }) => {
      const wires = await wiresInFlight(site, 5);
      proxies[server].silence();
      wires.release();
      await recovery(async () => {
        await wires.expectDone();
        await site.expectDone((await site.submit('pay')).id);
      });
    })(),
  TEST_MS,
);

test(
  'lets a statement run that takes many deadlines',
  scene(async ({ site, worker }) => {
    await onPostgres(
      site.storage.env.DATABASE_URL ?? '',
      `CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(${LEASE_MS / 1500}); RETURN NEW; END'`,
      `CREATE TRIGGER dawdle BEFORE UPDATE ON runs FOR EACH ROW WHEN (NEW.status = 'succeeded') EXECUTE FUNCTION dawdle()`,
    );
    await site.expectDone((await site.submit('pay')).id);
    expect((await worker.up()).output.stdout).not.toContain('went silent');
  }),
  TEST_MS,
);

test(
  'keeps results through a read-only spell, and meanwhile answers 503 and says why',
  scene(async ({ site, worker }) => {
    const wires = await wiresInFlight(site, 5);
    await site.addWorker();
    cleanUps.push(() => setReadOnly(servers.postgres.url, false));
    await setReadOnly(servers.postgres.url, true);
    wires.release();
    for (const member of [site.front, worker]) {
      const expected = { status: 503, reasons: expect.stringContaining('read-only'), liveness: 200 };
      expect(await readiness(member, ({ ready }) => !ready)).toEqual(expected);
    }
    const { send } = await site.front.up();
    for (const body of [{ agent: 'pay' }, { agent: 'pay', threadKey: 'k', onBusy: 'reject' }]) {
      const { status, headers, body: problem } = await send('POST', '/v1/runs', body);
      expect([status, headers.get('retry-after'), problem.code]).toEqual([503, '1', 'DATABASE_UNAVAILABLE']);
    }
    expect(await gauge(site, 'database_up')).toBe(0);
    await sleep(8000);
    await setReadOnly(servers.postgres.url, false);

    await recovery(wires.expectDone);
    expect((await readiness(site.front, ({ ready }) => ready)).status).toBe(200);
  }),
  TEST_MS,
);

test(
  'replaces connections that stay read-only when new ones are not',
  scene(async ({ site, postgres }) => {
    const url = site.storage.env.DATABASE_URL ?? '';
    const alter = `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_read_only =`;
    const wires = await wiresInFlight(site, 5);
    await onPostgres(servers.postgres.url, `${alter} on`);
    postgres.silence();
    postgres.dropSilent();
    wires.release();
    await sleep(1000);
    await onPostgres(servers.postgres.url, `${alter} off`);
    await recovery(wires.expectDone);
  }),
  TEST_MS,
);

test(
  'answers 503 while PostgreSQL is down',
  scene(async ({ site }) => {
    const { send } = await site.front.up();
    await servers.postgres.kill();
    const answers = [
      await send('GET', '/v1/runs'),
      await send('GET', '/v1/approvals'),
      await send('POST', '/v1/runs', { agent: 'pay' }),
      await send('POST', '/v1/runs', { agent: 'pay', threadKey: 'k', onBusy: 'reject' }),
    ];
    expect(answers.map(({ status, headers }) => [status, headers.get('retry-after')])).toEqual(
      answers.map(() => [503, '1']),
    );
  }),
  TEST_MS,
);

test(
  'stops renewing the lease of a step whose own write never gets through, so that it is taken again',
  scene(async ({ site, worker }) => {
    await onPostgres(
      site.storage.env.DATABASE_URL ?? '',
      `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE out_of_memory; END'`,
      `CREATE TRIGGER refuse BEFORE UPDATE ON calls FOR EACH ROW WHEN (NEW.status = 'succeeded' AND NEW.attempts = 1) EXECUTE FUNCTION refuse()`,
    );
    const { id, payments } = await site.submit('pay');
    await recovery(() =>
      until(() => site.ask((api) => api.read(id)).then((run) => run.finishedAt), 'the end', 10 * LEASE_MS + 60_000),
    );
    await site.expectDone(id);
    expect([payments(), (await worker.up()).output.stdout]).toEqual([
      1,
      expect.stringContaining('does not get through'),
    ]);
  }),
  TEST_MS,
);

test(
  'says that a full Redis takes no jobs, stores runs meanwhile, and finishes them afterwards',
  scene(async ({ site, worker }) => {
    const setLimit = (bytes: number) => onRedis(servers.redis.url, 'CONFIG', 'SET', 'maxmemory', bytes);
    cleanUps.push(() => setLimit(0));
    await setLimit(1);
    const full = expect.stringContaining('maxmemory');
    expect(await readiness(worker, ({ ready }) => !ready)).toEqual({ status: 503, reasons: full, liveness: 200 });
    expect(await readiness(site.front, () => true)).toEqual({ status: 200, reasons: full, liveness: 200 });
    const { id } = await site.submit('pay');
    expect([await gauge(site, 'queue_up'), await gauge(site, 'steps_due')]).toEqual([0, 1]);
    await until(async () => (await gauge(site, 'progress_age_seconds')) > 2);
    await setLimit(0);
    await recovery(() => site.expectDone(id));
    expect(await gauge(site, 'steps_due')).toBe(0);
  }),
  TEST_MS,
);

test(
  'follows a Redis failover that leaves the old primary connected',
  scene(async ({ site, worker, redis }) => {
    const standby = await startRedis();
    cleanUps.push(async () => (await onRedis(servers.redis.url, 'REPLICAOF', 'NO', 'ONE'), standby.stop()));
    const wires = await wiresInFlight(site, 5);
    await failOver(redis, servers.redis, standby);
    wires.release();
    await recovery(async () => {
      await wires.expectDone();
      // The API has no proxy, so it stays with the replica, and only the worker's sweeper can give this run a job.
      await site.expectDone((await site.submit('pay')).id);
    });
    expect((await readiness(worker, ({ ready }) => ready)).status).toBe(200);
    expect((await readiness(site.front, ({ reasons }) => reasons.length > 0)).reasons).toContain('queue takes no jobs');
  }),
  TEST_MS,
);
