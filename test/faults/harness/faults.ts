// Each fault does its harm, lets it last, and repairs what an operator would. The sleeps here are how long it lasts.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CrashPoint } from '../../../runtime/db/crash-points.ts';
import type { TestServer } from '../../support/servers.ts';
import type { ShopHook } from '../../support/shop.ts';
import type { TcpProxy } from '../../support/tcp-proxy.ts';
import { until } from '../../support/until.ts';
import { askAgain, type Member } from '../rig/member.ts';
import { failOver, onPostgres, onRedis, setReadOnly } from '../rig/trouble.ts';
import { type Cluster, LEASE_MS } from './cluster.ts';
import { deployChangedCode } from './deploy.ts';
import type { Dice } from './dice.ts';
import { restoreBackup } from './restore.ts';
import type { Workload } from './workload.ts';

export interface Fault {
  /** Faults may overlap, unless they share a target. */
  targets: unknown[];
  /** Returns once it has been repaired. It throws if it never struck. */
  strike: () => Promise<void>;
}

/** Longer than the tool's time-out. */
const HANG_MS = 4000;
const STRIKE_WITHIN_MS = 120_000;

const WORKER_POINTS: CrashPoint[] = [
  'step.claim:after-commit',
  'call.admit:after-commit',
  'call.save:before-commit',
  'step.park:before-commit',
  'effect.start:before-commit',
  'effect.start:after-commit',
  'effect.finish:before-commit',
  'effect.finish:after-commit',
  'step.commit:before-commit',
  'step.commit:before-enqueue',
];
const API_POINTS: CrashPoint[] = [
  'run.submit:before-commit',
  'run.submit:before-enqueue',
  'approval.decide:before-commit',
  'approval.decide:before-enqueue',
];

export const FAULTS = {
  'kill a worker': (cluster, dice) => kill(cluster, dice.pick(cluster.workers), dice.pick(WORKER_POINTS)),
  'kill an API': (cluster, dice) => kill(cluster, dice.pick(cluster.apis), dice.pick(API_POINTS)),
  'freeze a worker': (cluster, dice) => {
    const ms = dice.between(1.5, 3) * LEASE_MS;
    return freeze(cluster, dice.pick(cluster.workers), dice.pick(WORKER_POINTS), () => sleep(ms));
  },
  'freeze a worker that has paid, until it is replaced': (cluster, dice) =>
    freeze(cluster, dice.pick(cluster.workers), 'effect.finish:before-commit', () =>
      outlastClaims(cluster.postgres.url),
    ),
  'freeze a worker that asks a person, until it is replaced': (cluster, dice) =>
    freeze(cluster, dice.pick(cluster.workers), 'step.park:before-commit', () => outlastClaims(cluster.postgres.url)),
  'empty Redis': ({ redis }) => ({ targets: [redis], strike: () => emptyRedis(redis.primary.url) }),
  'restart Redis': ({ redis }, dice) => ({
    targets: [redis],
    strike: () => restart(redis.primary, dice.between(0, 1.5 * LEASE_MS)),
  }),
  'fail Redis over': ({ redis, proxies }) => ({
    targets: [redis],
    async strike() {
      const { primary, standby } = redis;
      await failOver(proxies.redis, primary, standby);
      Object.assign(redis, { primary: standby, standby: primary });
      await sleep(LEASE_MS);
    },
  }),
  'silence connections to Redis': ({ redis, proxies }, dice) => ({
    targets: [redis],
    strike: () => silence(proxies.redis, dice),
  }),
  'restart PostgreSQL': ({ postgres }, dice) => ({
    targets: [postgres],
    strike: () => restart(postgres, dice.between(0, 1.5 * LEASE_MS)),
  }),
  'make PostgreSQL read-only': ({ postgres }, dice) => ({
    targets: [postgres],
    async strike() {
      await setReadOnly(postgres.url, true);
      await sleep(dice.between(0.5, 2) * LEASE_MS);
      await setReadOnly(postgres.url, false);
    },
  }),
  'silence connections to PostgreSQL': ({ postgres, proxies }, dice) => ({
    targets: [postgres],
    strike: () => silence(proxies.postgres, dice),
  }),
  'shop pays, then hangs': (cluster) => afterPaying(cluster, () => sleep(HANG_MS)),
  'shop pays, then fails': (cluster, dice) => afterPaying(cluster, () => dice.pick(['drop', { status: 500 }] as const)),
  'shop pays an edited refund, then fails': (cluster, _dice, workload) => dropEditedRefund(cluster, workload),
  'deploy changed node code': (cluster, dice, workload) => ({
    targets: cluster.workers,
    strike: () => deployChangedCode(cluster, workload, dice),
  }),
  'restore a backup': (cluster, _dice, workload) => ({
    targets: [...cluster.members, cluster.postgres, cluster.redis, cluster.shop],
    strike: () => restoreBackup(cluster, workload),
  }),
} satisfies Record<string, (cluster: Cluster, dice: Dice, workload: Workload) => Fault>;

export type FaultName = keyof typeof FAULTS;

/** No fault of a server or a connection is among these: a worker that lives must store what its tool answered. */
export const canHideOutcome = (name: FaultName) => /^(kill a worker|freeze|shop|deploy|restore)/.test(name);

/** One step is at the point, and the process's other steps are wherever they happen to be. */
async function signalAt(member: Member, point: CrashPoint, signal: NodeJS.Signals) {
  await until(member.setTrap(point, signal).hasSprung, `a ${member.part} to reach ${point}`, STRIKE_WITHIN_MS);
}

function kill(cluster: Cluster, member: Member, point: CrashPoint): Fault {
  return {
    targets: [member],
    async strike() {
      const { exited } = await member.up();
      await signalAt(member, point, 'SIGKILL');
      await exited;
      cluster.countPlannedExit();
      await member.up();
    },
  };
}

function freeze({ frozenUntil }: Cluster, member: Member, point: CrashPoint, last: () => Promise<unknown>): Fault {
  return {
    targets: [member],
    async strike() {
      frozenUntil.set(member, Infinity);
      await signalAt(member, point, 'SIGSTOP');
      await last().finally(() => member.signal('SIGCONT'));
      frozenUntil.set(member, Date.now());
    },
  };
}

/** Waits until each step that is claimed now has been finished or parked. */
async function outlastClaims(url: string) {
  const stepsWhere = (condition: string) =>
    askAgain(async () => (await onPostgres(url, `SELECT id FROM steps WHERE ${condition}`)).map(({ id }) => id));
  const claimed = await stepsWhere('is_claimed');
  const areDone = async () => (await stepsWhere(`status = 'ready' AND id = ANY('{${claimed.join()}}')`)).length === 0;
  await until(areDone, 'the steps of a frozen worker to be done', STRIKE_WITHIN_MS);
}

async function restart(server: TestServer, downMs: number) {
  await server.kill();
  await sleep(downMs);
  await server.start();
}

/** Silences all open connections, or a third of them. They are never closed for their clients. */
async function silence(proxy: TcpProxy, dice: Dice) {
  const share = dice.pick([1, 1 / 3]);
  proxy.dropSilent('server');
  proxy.silence(() => dice.between(0, 1) < share);
  await sleep(2 * LEASE_MS);
}

export async function emptyRedis(url: string) {
  await onRedis(url, 'FLUSHDB');
}

function afterPaying({ shop }: Cluster, misbehave: ShopHook): Fault {
  return {
    targets: [shop],
    async strike() {
      const paidBefore = shop.ledger.refunds.length;
      shop.hooks.afterRefund = misbehave;
      await until(() => shop.ledger.refunds.length > paidBefore, 'the shop to pay', STRIKE_WITHIN_MS);
      await sleep(500);
      delete shop.hooks.afterRefund;
    },
  };
}

/** The shop refuses a key that comes again with another sum, so the second send must be what was signed too. */
function dropEditedRefund({ shop }: Cluster, workload: Workload): Fault {
  return {
    targets: [shop],
    async strike() {
      const edited = workload.newCase({ agent: 'refund', intent: 'sign, then lower', isPartial: false });
      shop.hooks.afterRefund = ({ body }) => (JSON.parse(body).orderId === edited.order.id ? 'drop' : undefined);
      await workload.attend(edited);
      delete shop.hooks.afterRefund;
    },
  };
}
