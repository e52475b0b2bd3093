/** Two databases side by side, one of which has 100,000 runs that each wait for an event of their own. */
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { HoldpointProcess } from '../../test/support/holdpoint-process.ts';
import { multiply } from '../../test/support/multiply.ts';
import { untilSealed } from '../contenders.ts';
import { launch } from '../holdpoint.ts';
import { cpuMs } from '../processes.ts';
import { quantile, type Report } from '../report.ts';
import { scalar, statementTotal, type Database, type Servers } from '../servers.ts';

const WAITING_RUNS = 100_000;
/** V8 collects a process's garbage some time after its work ends, which is not idle work either. */
const SETTLE_MS = 30_000;
/** Long enough for the chores that run once a minute. */
const IDLE_MS = 120_000;
const WAKES = 200;

interface Site {
  database: Database;
  holdpoint: HoldpointProcess & { pid: number };
  wakesMs: number[];
}

async function openSite(servers: Servers, waitingRuns: number): Promise<Site> {
  const database = await servers.newDatabase();
  const maker = await launch(servers, database, 'start');
  await maker.run({ agent: 'parcel', input: { key: 'never' } });
  await maker.kill('SIGTERM');
  await multiply(database.sql, waitingRuns);
  const sealer = await launch(servers, database, 'worker');
  await untilSealed(database);
  await sealer.kill('SIGTERM');
  await database.sql.query('VACUUM ANALYZE');
  await database.sql.query('CHECKPOINT');
  return { database, holdpoint: await launch(servers, database, 'start'), wakesMs: [] };
}

/** From sending the event to hearing that its run has ended. */
async function wakeOne({ holdpoint }: Site): Promise<number> {
  const key = randomUUID();
  const { id } = await holdpoint.run({ agent: 'parcel', input: { key } });
  const began = performance.now();
  await holdpoint.post('/v1/events', { name: 'parcel', key });
  const { status } = await holdpoint.rest(id);
  if (status !== 'succeeded') throw new Error(`Run ${id} is ${status}.`);
  return performance.now() - began;
}

async function idleCost({
  database,
  holdpoint,
}: Site): Promise<{ percent: number; blocks: number; statements: number }> {
  const blocks = (): Promise<number> => statementTotal(database.sql, 'shared_blks_hit + shared_blks_read', '%');
  const statements = (): Promise<number> => statementTotal(database.sql, 'calls', '%');
  await delay(SETTLE_MS);
  const [blocksBefore, statementsBefore, cpuBefore] = [await blocks(), await statements(), cpuMs(holdpoint.pid)];
  await delay(IDLE_MS);
  const percent = ((cpuMs(holdpoint.pid) - cpuBefore) / IDLE_MS) * 100;
  const seconds = IDLE_MS / 1000;
  return {
    percent,
    blocks: ((await blocks()) - blocksBefore) / seconds,
    statements: ((await statements()) - statementsBefore) / seconds,
  };
}

export async function events(servers: Servers): Promise<Report> {
  const sites = [await openSite(servers, 0), await openSite(servers, WAITING_RUNS)] as const;
  for (let n = 0; n < WAKES; n++) for (const site of sites) site.wakesMs.push(await wakeOne(site));
  // The wakes leave records to seal, which is not idle work.
  for (const { database } of sites) await untilSealed(database);

  async function rowOf(
    site: Site,
  ): Promise<
    Record<
      | 'waiting runs'
      | 'idle, % of a core'
      | 'idle, statements/s'
      | 'idle, pages read/s'
      | 'wake p50 ms'
      | 'wake p95 ms',
      number
    >
  > {
    const { percent, blocks, statements } = await idleCost(site);
    return {
      'waiting runs': await scalar(site.database.sql, `SELECT count(*) FROM watches WHERE event_seq IS NULL`),
      'idle, % of a core': percent,
      'idle, statements/s': statements,
      'idle, pages read/s': blocks,
      'wake p50 ms': quantile(site.wakesMs, 0.5),
      'wake p95 ms': quantile(site.wakesMs, 0.95),
    };
  }
  const [few, many] = await Promise.all([rowOf(sites[0]), rowOf(sites[1])]);
  const moreIdle = many['idle, % of a core'] - few['idle, % of a core'];
  return {
    rows: [few, many],
    targets: [
      { what: 'Runs that wait', figure: many['waiting runs'], atLeast: WAITING_RUNS },
      { what: 'What they add to an idle worker, % of a core', figure: moreIdle, atMost: 0.2 },
      { what: 'A wake, against one without them', figure: many['wake p50 ms'] / few['wake p50 ms'], atMost: 1.1 },
    ],
  };
}
