import { setTimeout as delay } from 'node:timers/promises';
import { multiply } from '../../test/support/multiply.ts';
import { holdpointOn, interleave, startContender, untilSealed } from '../contenders.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { cpuMs } from '../processes.ts';
import type { Report } from '../report.ts';
import { scalar, type Servers } from '../servers.ts';
import { MANY_RUNS, figuresOf, newJob } from './beside-peers.ts';

const COPIES = 100_000;
const IDLE_MS = 30_000;

export async function fullDatabase(servers: Servers, rounds: number): Promise<Report> {
  const database = await servers.newDatabase();
  const maker = await launch(servers, database, 'start');
  const caller = await newCaller(maker);
  await caller.run(newJob());
  await caller.ask({ agent: 'ask' });
  await maker.kill('SIGTERM');
  // Running them all would take a quarter of an hour.
  await multiply(database.sql, COPIES);

  const worker = await launch(servers, database, 'worker');
  await untilSealed(database);
  await database.sql.query('VACUUM ANALYZE');
  await database.sql.query('CHECKPOINT');
  const before = cpuMs(worker.pid);
  await delay(IDLE_MS);
  const idlePercent = ((cpuMs(worker.pid) - before) / IDLE_MS) * 100;
  await worker.kill('SIGTERM');

  const stored = {
    'pending approvals': await scalar(database.sql, `SELECT count(*) FROM approvals WHERE status = 'pending'`),
    'finished steps': await scalar(database.sql, `SELECT count(*) FROM steps WHERE status = 'succeeded' AND round > 0`),
  };
  const contenders = [await startContender(servers, 'Holdpoint'), await holdpointOn(servers, database)];
  const [onEmpty = [], onFull = []] = await interleave(servers, contenders, MANY_RUNS, rounds);
  const [empty, full] = [figuresOf('Empty', onEmpty, MANY_RUNS), figuresOf('Full', onFull, MANY_RUNS)];
  return {
    rows: [empty, { ...full, ...stored }],
    targets: [
      { what: 'Steps/s, against an empty database', figure: full['steps/s'] / empty['steps/s'], atLeast: 0.9 },
      { what: 'An idle worker, % of a core', figure: idlePercent, atMost: 2 },
    ],
  };
}
