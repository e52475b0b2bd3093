import { setTimeout as delay } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { packagePath } from '../../runtime/package.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { inParallel } from '../job.ts';
import { quantile, type Report } from '../report.ts';
import { scalar, type Servers } from '../servers.ts';

const AGENTS = 20;
const WORKERS = 3;
const DEFAULT_SEATS = 50;
const FLOOD_RUNS = 3000;
const NODE_MS = 500;
const LOOK_EVERY_MS = 20;

/** At one instant: the ids of the jobs that are next in their queues, and for each job that is held, its worker's name. */
const HOLDERS = `
  local next, holders = {}, {}
  for _, queue in ipairs(ARGV) do
    table.insert(next, redis.call('LINDEX', queue .. 'wait', -1) or redis.call('ZRANGE', queue .. 'prioritized', 0, 0)[1])
    for _, id in ipairs(redis.call('LRANGE', queue .. 'active', 0, -1)) do
      table.insert(holders, redis.call('HGET', queue .. id, 'pb') or '')
    end
  end
  return {next, holders}`;

/** While one agent is flooded, each of the others gets one run after another. Redis says which worker holds which jobs. */
export async function seats(servers: Servers): Promise<Report> {
  const database = await servers.newDatabase();
  const HOLDPOINT_CONFIG = packagePath('bench/many-agents.config.ts');
  const caller = await newCaller(await launch(servers, database, 'api', { HOLDPOINT_CONFIG }));
  for (let n = 0; n < WORKERS; n++) await launch(servers, database, 'worker', { HOLDPOINT_CONFIG });
  const redis = new Redis(database.env.REDIS_URL);
  servers.onClose(() => redis.quit());
  const agents = Array.from({ length: AGENTS }, (_, n) => `agent-${n}`);
  const [flooded = '', ...others] = agents;
  const input = { ms: NODE_MS };

  let isOver = false;
  const waitsMs: number[] = [];
  const looks: number[][] = [];
  async function flood(): Promise<void> {
    await inParallel(FLOOD_RUNS, DEFAULT_SEATS, () => caller.submit({ agent: flooded, input }));
    const ended = `SELECT count(*) FROM runs WHERE agent = $1 AND status = 'succeeded'`;
    while ((await scalar(database.sql, ended, [flooded])) < FLOOD_RUNS) await delay(250);
    isOver = true;
  }
  async function useAgent(agent: string): Promise<void> {
    while (!isOver) {
      const began = performance.now();
      await caller.ask({ agent, input });
      waitsMs.push(performance.now() - began - NODE_MS);
    }
  }
  let longestPassedOverMs = 0;
  async function look(): Promise<void> {
    let passedOver = new Map<string, number>();
    while (!isOver) {
      const [next, holders] = (await redis.eval(HOLDERS, 0, ...agents.map((name) => `bull:${name}@1:`))) as [
        string[],
        string[],
      ];
      const hasFreeSeat = holders.length < WORKERS * DEFAULT_SEATS;
      const now = performance.now();
      passedOver = new Map(hasFreeSeat ? next.map((id) => [id, passedOver.get(id) ?? now]) : []);
      longestPassedOverMs = Math.max(longestPassedOverMs, ...[...passedOver.values()].map((since) => now - since));
      looks.push([...new Set(holders)].map((worker) => holders.filter((each) => each === worker).length));
      await delay(LOOK_EVERY_MS);
    }
  }
  await Promise.all([flood(), look(), ...others.map(useAgent)]);

  if (!looks.some((held) => held.length === WORKERS)) throw new Error('Redis did not tell the workers apart.');
  const most = Math.max(...looks.flat());
  const row = {
    'most jobs held by one worker': most,
    "other agents' wait, p50 ms": quantile(waitsMs, 0.5),
    'p99 ms': quantile(waitsMs, 0.99),
  };
  return {
    rows: [row],
    targets: [
      { what: 'Most jobs that a worker held with no seat', figure: Math.max(most - DEFAULT_SEATS, 0), atMost: 0 },
      { what: 'Ms that a job was next while a seat was free', figure: longestPassedOverMs, atMost: 250 },
    ],
  };
}
