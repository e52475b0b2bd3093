import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../../test/support/until.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { Driver, inParallel } from '../job.ts';
import { quantile, type Report } from '../report.ts';
import { scalar, statementTotal, type Servers } from '../servers.ts';
import { MANY_RUNS, newJob } from './beside-peers.ts';

const FLOOD_RUNS = 10_000;
const PROBE_PAUSE_MS = 250;
const WORKERS = 3;
const WAITING_RUNS = 1000;
/** The slow tool lets this many through in a minute. */
const SPARE_RUNS = 300;

/** The other tenant submits one run after another for as long as the flood lasts, and the worst of them counts. */
export async function flood(servers: Servers): Promise<Report> {
  const database = await servers.newDatabase();
  const holdpoint = await launch(servers, database, 'start');
  const [flooder, other] = [await newCaller(holdpoint, 'flooder'), await newCaller(holdpoint, 'other')];
  await new Driver(other).drive({ ...MANY_RUNS, runs: 200 });

  const count = (status: string): Promise<number> =>
    scalar(database.sql, `SELECT count(*) FROM runs WHERE tenant = 'flooder' AND status = $1`, [status]);
  const began = performance.now();
  const accepted = inParallel(FLOOD_RUNS, MANY_RUNS.inFlight, async () => {
    await flooder.submit({ agent: 'append', input: { ...newJob() } });
  });
  const firstNode = 'SELECT extract(epoch FROM started_at) * 1000 FROM steps WHERE run_id = $1 AND round = 1';
  const startsMs: number[] = [];
  let mostQueued = 0;
  async function probe(): Promise<void> {
    while ((await count('succeeded')) < FLOOD_RUNS) {
      const sentAt = Date.now();
      startsMs.push((await scalar(database.sql, firstNode, [await other.run(newJob())])) - sentAt);
      mostQueued = Math.max(mostQueued, await count('queued'));
      await delay(PROBE_PAUSE_MS);
    }
  }
  await Promise.all([accepted, probe()]);

  const worst = Math.max(...startsMs);
  const row = {
    'flood, s': (performance.now() - began) / 1000,
    'most runs queued': mostQueued,
    "other tenant's runs": startsMs.length,
    'start p50 ms': quantile(startsMs, 0.5),
    'worst start ms': worst,
  };
  return { rows: [row], targets: [{ what: "Ms until the other tenant's first node", figure: worst, atMost: 1000 }] };
}

export async function slowTool(servers: Servers): Promise<Report> {
  const database = await servers.newDatabase();
  const caller = await newCaller(await launch(servers, database, 'start'));
  const driver = new Driver(caller);
  await driver.drive(MANY_RUNS);
  const medianMs = async (): Promise<number> =>
    quantile((await driver.drive({ ...MANY_RUNS, runs: 200, inFlight: 1 })).latenciesMs, 0.5);

  const usual = await medianMs();
  await inParallel(WAITING_RUNS + SPARE_RUNS, MANY_RUNS.inFlight, () => caller.submit({ agent: 'wait' }));
  const waiting = (): Promise<number> =>
    scalar(database.sql, `SELECT count(*) FROM steps WHERE status = 'waiting' OR status = 'delayed'`);
  const ready = `SELECT count(*) FROM steps WHERE status = 'ready'`;
  await until(async () => (await scalar(database.sql, ready)) <= 10, 'the runs to reach the tool', 60_000);
  const beside = await medianMs();
  return {
    rows: [{ 'usual p50 ms': usual, 'p50 ms beside the waiting runs': beside }],
    targets: [
      { what: 'Runs still waiting afterwards', figure: await waiting(), atLeast: WAITING_RUNS },
      { what: 'Time, against the usual', figure: beside / usual, atMost: 2 },
    ],
  };
}

/** Were a step to read its run's history again, it would read hundreds of checkpoints. */
export async function threeWorkers(servers: Servers): Promise<Report> {
  const database = await servers.newDatabase();
  const driver = new Driver(await newCaller(await launch(servers, database, 'api')));
  // With a seat for each run, a run would stay on its worker.
  for (let n = 0; n < WORKERS; n++)
    await launch(servers, database, 'worker', { HOLDPOINT_REVISION: `worker ${n}`, HOLDPOINT_CONCURRENCY: '2' });

  const load = { runs: 10, inFlight: 10, steps: 1000, bytes: 200 };
  const steps = load.runs * load.steps;
  const { ms } = await servers.cost(database, {}, () => driver.drive(load));
  const readPerStep = (await statementTotal(database.sql, 'rows', '%AS body%FROM checkpoints%')) / steps;
  await driver.check();
  const moves = `SELECT count(*) FROM steps s JOIN steps next ON next.run_id = s.run_id AND next.round = s.round + 1
    WHERE next.revision <> s.revision`;
  const moved = (await scalar(database.sql, moves)) / steps;
  if (moved === 0 || readPerStep === 0) throw new Error('No step changed worker, or the reads were not counted.');
  const row = {
    'steps/s': (steps * 1000) / ms,
    'share of steps that changed worker': moved,
    'checkpoints read per step': readPerStep,
  };
  // Each checkpoint is read once by each other worker, and once by the API.
  return { rows: [row], targets: [{ what: 'Checkpoints read per step', figure: readPerStep, atMost: WORKERS }] };
}
