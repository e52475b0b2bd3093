import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from 'pg';
import { holdpointOn, interleave, startContender, untilSealed } from '../contenders.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { MANY_RUNS, figuresOf } from './beside-peers.ts';
import { cpuMs } from '../processes.ts';
import type { Report } from '../report.ts';
import { scalar, type Site } from '../site.ts';

const COPIES = 100_000;
const IDLE_MS = 30_000;
/** In the order of their foreign keys. */
const TABLES = ['threads', 'checkpoints', 'runs', 'steps', 'calls', 'approvals', 'audit_records'];

export async function fullDatabase(site: Site, rounds: number): Promise<Report> {
  const plot = await site.newPlot();
  const maker = await launch(site, plot, 'start');
  const caller = await newCaller(maker);
  await caller.run({ ...MANY_RUNS, seed: 'original' });
  await caller.ask({ agent: 'ask' });
  await maker.kill('SIGTERM');
  await multiply(plot.sql);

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

/** Copies every row that real runs left, under new ids that are older than theirs. Running them all would take a quarter of an hour. */
async function multiply(sql: Client): Promise<void> {
  // The copies are as consistent as the originals, so their foreign keys need no checks.
  await sql.query('SET session_replication_role = replica');
  for (const table of TABLES) {
    const { rows } = await sql.query<{ name: string; type: string }>(
      `SELECT column_name AS name, data_type AS type FROM information_schema.columns
       WHERE table_name = $1 AND coalesce(column_default, '') NOT LIKE 'nextval%'`,
      [table],
    );
    const copied = rows.map(({ name, type }) =>
      type === 'uuid' ? `overlay("${name}"::text PLACING lpad(to_hex(copy), 8, '0') FROM 1)::uuid` : `"${name}"`,
    );
    await sql.query(`
      INSERT INTO ${table} (${rows.map(({ name }) => `"${name}"`).join()})
      SELECT ${copied.join()} FROM generate_series(1, ${COPIES}) AS copy, ${table} ORDER BY copy`);
  }
  await sql.query('RESET session_replication_role');
}
