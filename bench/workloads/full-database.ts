import { setTimeout as delay } from 'node:timers/promises';
import { multiply } from '../../test/support/multiply.ts';
import { holdpointOn, interleave, startContender, untilSealed } from '../contenders.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { cpuMs } from '../processes.ts';
import type { Report } from '../report.ts';
import { scalar, type Site } from '../site.ts';
import { MANY_RUNS, figuresOf, newJob } from './beside-peers.ts';

const COPIES = 100_000;
const IDLE_MS = 30_000;

export async function fullDatabase(site: Site, rounds: number): Promise<Report> {
  const plot = await site.newPlot();
  const maker = await launch(site, plot, 'start');
  const caller = await newCaller(maker);
  await caller.run(newJob());
  await caller.ask({ agent: 'ask' });
  await maker.kill('SIGTERM');
  // Running them all would take a quarter of an hour.
  await multiply(plot.sql, COPIES);

  const worker = await launch(site, plot, 'worker');
  await untilSealed(plot);
  await plot.sql.query('VACUUM ANALYZE');
  await plot.sql.query('CHECKPOINT');
  const before = cpuMs(worker.pid);
  await delay(IDLE_MS);
  const idlePercent = ((cpuMs(worker.pid) - before) / IDLE_MS) * 100;
  await worker.kill('SIGTERM');

  const stored = {
    'pending approvals': await scalar(plot.sql, `SELECT count(*) FROM approvals WHERE status = 'pending'`),
    'finished steps': await scalar(plot.sql, `SELECT count(*) FROM steps WHERE status = 'succeeded' AND round > 0`),
  };
  const contenders = [await startContender(site, 'Holdpoint'), await holdpointOn(site, plot)];
  const [onEmpty = [], onFull = []] = await interleave(site, contenders, MANY_RUNS, rounds);
  const [empty, full] = [figuresOf('Empty', onEmpty, MANY_RUNS), figuresOf('Full', onFull, MANY_RUNS)];
  return {
    rows: [empty, { ...full, ...stored }],
    targets: [
      { what: 'Steps/s, against an empty database', figure: full['steps/s'] / empty['steps/s'], atLeast: 0.9 },
      { what: 'An idle worker, % of a core', figure: idlePercent, atMost: 2 },
    ],
  };
}
