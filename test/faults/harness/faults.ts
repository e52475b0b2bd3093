// Each fault does its harm, lets it last, and repairs what an operator would. The sleeps here are how long it lasts.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { Client } from 'pg';
import type { CrashPoint } from '../../../runtime/db/crash-points.ts';
import type { TestServer } from '../../support/servers.ts';
import type { ShopHook } from '../../support/shop.ts';
import { until } from '../../support/until.ts';
import { askAgain, type Member } from '../rig/member.ts';
import { type Cluster, LEASE_MS } from './cluster.ts';
import type { Dice } from './dice.ts';

export interface Fault {
  /** Faults may overlap, unless they have the same target. */
  target: unknown;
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
  'kill a worker': ({ workers }, dice) => kill(dice.pick(workers), dice.pick(WORKER_POINTS)),
  'kill an API': ({ apis }, dice) => kill(dice.pick(apis), dice.pick(API_POINTS)),
  'freeze a worker': ({ workers }, dice) => {
    const ms = dice.between(1.5, 3) * LEASE_MS;
    return freeze(dice.pick(workers), dice.pick(WORKER_POINTS), () => sleep(ms));
  },
  'freeze a worker that has paid, until it is replaced': ({ workers, postgres }, dice) =>
    freeze(dice.pick(workers), 'effect.finish:before-commit', () => outlastClaims(postgres.url)),
  'freeze a worker that asks for approval, until it is replaced': ({ workers, postgres }, dice) =>
    freeze(dice.pick(workers), 'step.park:before-commit', () => outlastClaims(postgres.url)),
  'empty Redis': ({ redis }) => ({ target: redis, strike: () => emptyRedis(redis.url) }),
  'restart Redis': ({ redis }, dice) => restart(redis, dice.between(0, 1.5 * LEASE_MS)),
  'restart PostgreSQL': ({ postgres }, dice) => restart(postgres, dice.between(0, 1.5 * LEASE_MS)),
  'shop pays, then hangs': (cluster) => afterPaying(cluster, () => sleep(HANG_MS)),
  'shop pays, then fails': (cluster, dice) => afterPaying(cluster, () => dice.pick(['drop', { status: 500 }] as const)),
} satisfies Record<string, (cluster: Cluster, dice: Dice) => Fault>;

export type FaultName = keyof typeof FAULTS;

/** One step is at the point, and the process's other steps are wherever they happen to be. */
async function signalAt(member: Member, point: CrashPoint, signal: NodeJS.Signals) {
  await until(member.setTrap(point, signal).hasSprung, `a ${member.part} to reach ${point}`, STRIKE_WITHIN_MS);
}

function kill(member: Member, point: CrashPoint): Fault {
  return {
    target: member,
    async strike() {
      const { exited } = await member.up();
      await signalAt(member, point, 'SIGKILL');
      await exited;
      await member.up();
    },
  };
}

function freeze(member: Member, point: CrashPoint, last: () => Promise<unknown>): Fault {
  return {
    target: member,
    async strike() {
      await signalAt(member, point, 'SIGSTOP');
      await last().finally(() => member.signal('SIGCONT'));
    },
  };
}

/** Waits until each step that is claimed now has been finished or parked. */
async function outlastClaims(url: string) {
  const stepsWhere = (condition: string, ...values: unknown[]) =>
    askAgain(async () => {
      const postgres = new Client(url).on('error', () => {});
      await postgres.connect();
      const { rows } = await postgres
        .query(`SELECT id FROM steps WHERE ${condition}`, values)
        .finally(() => postgres.end());
      return rows.map(({ id }) => id as string);
    });
  const claimed = await stepsWhere('is_claimed');
  const areDone = async () => (await stepsWhere(`status = 'ready' AND id = ANY($1)`, claimed)).length === 0;
  await until(areDone, 'the steps of a frozen worker to be done', STRIKE_WITHIN_MS);
}

function restart(server: TestServer, downMs: number): Fault {
  return {
    target: server,
    async strike() {
      await server.kill();
      await sleep(downMs);
      await server.start();
    },
  };
}

export async function emptyRedis(url: string) {
  const redis = new Redis(url);
  await redis.flushdb().finally(() => redis.disconnect());
}

function afterPaying({ shop }: Cluster, misbehave: ShopHook): Fault {
  return {
    target: shop,
    async strike() {
      const paidBefore = shop.ledger.refunds.length;
      shop.hooks.afterRefund = misbehave;
      await until(() => shop.ledger.refunds.length > paidBefore, 'the shop to pay', STRIKE_WITHIN_MS);
      await sleep(500);
      delete shop.hooks.afterRefund;
    },
  };
}
