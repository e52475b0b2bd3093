import { spawnHoldpoint } from '../../test/support/holdpoint-process.ts';
import { startModelServer } from '../../test/support/model-server.ts';
import { multiply } from '../../test/support/multiply.ts';
import { untilSealed } from '../contenders.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { peakMb } from '../processes.ts';
import { medianMs, type Report } from '../report.ts';
import { scalar, type Database, type Servers } from '../servers.ts';
import { newJob } from './beside-peers.ts';

const COPIES = 10_000;

/** A filter is at its slowest when it matches nothing, so each is also tried that way. */
const LISTS = {
  overview: ['?range=24h', '?range=30d'],
  runs: ['', '?agent=none', '?status=failed', '?userId=none', '?waitingFor=approval', '?to=2020-01-01T00:00:00Z'],
  approvals: ['', '?status=pending', '?status=rejected', '?agent=none', '?q=pay', '?q=none'],
  effects: ['', '?status=unknown', '?status=failed'],
  audit: ['', 'actor=person:none', 'actor=node:none', 'action=none', 'tool=pay', 'tool=none', 'to=2020-01-01'].map(
    (filter) => `?order=desc&${filter}`,
  ),
};

/** Copies ten real runs: six of eleven steps, two of three model calls, one that was approved and one that waits. */
async function fill(servers: Servers, database: Database): Promise<void> {
  const model = await startModelServer(() => 'An answer.');
  servers.onClose(() => model.close());
  const maker = await launch(servers, database, 'start', model.env);
  const caller = await newCaller(maker);
  for (let n = 0; n < 6; n++) await caller.run({ ...newJob(), steps: 11 });
  for (let n = 0; n < 2; n++) await caller.ask({ agent: 'think', message: 'A question.' });
  await caller.ask({ agent: 'ask' });
  const { id } = await caller.ask({ agent: 'ask' });
  await maker.decide((await maker.pendingApproval(id)).id, 'approve');
  await maker.ended(id);
  await maker.kill('SIGTERM');
  await multiply(database.sql, COPIES);
}

async function verifyAudit({ env }: Database): Promise<{ seconds: number; mb: number }> {
  const began = performance.now();
  const { child, exited, output } = spawnHoldpoint(['audit', 'verify'], env);
  let mb = 0;
  // A process that has just ended has no figure.
  const watching = setInterval(() => child.exitCode === null && (mb = peakMb(child.pid ?? NaN) || mb), 100);
  const { code } = await exited;
  clearInterval(watching);
  if (code !== 0) throw new Error(`The audit trail does not verify: ${output.stdout}${output.stderr}`);
  return { seconds: (performance.now() - began) / 1000, mb };
}

export async function reads(servers: Servers, rounds: number): Promise<Report> {
  const database = await servers.newDatabase();
  await fill(servers, database);
  const holdpoint = await launch(servers, database, 'start');
  const longRun = await (await newCaller(holdpoint)).run({ ...newJob(), steps: 1000 });
  await untilSealed(database);
  await database.sql.query('VACUUM ANALYZE');

  const lists: { 'slowest request': string; ms: number }[] = [];
  for (const [name, queries] of Object.entries(LISTS)) {
    const timed: typeof lists = [];
    for (const path of queries.map((query) => `/v1/${name}${query}`)) {
      timed.push({ 'slowest request': path, ms: await medianMs(rounds, () => holdpoint.get(path)) });
    }
    lists.push(timed.reduce((slowest, next) => (next.ms > slowest.ms ? next : slowest)));
  }
  const longRunMs = await medianMs(rounds, () => Promise.all([holdpoint.read(longRun), holdpoint.steps(longRun)]));
  const millions = (await scalar(database.sql, 'SELECT count(*) FROM audit_records')) / 1e6;
  const { seconds, mb } = await verifyAudit(database);
  return {
    rows: lists,
    targets: [
      { what: 'Ms for the slowest list', figure: Math.max(...lists.map(({ ms }) => ms)), atMost: 300 },
      { what: 'Ms to read a run and its 1,000 steps', figure: longRunMs, atMost: 2000 },
      { what: 'Millions of audit records', figure: millions, atLeast: 1 },
      { what: 'Seconds to verify them', figure: seconds, atMost: 60 },
      { what: 'Peak MB to verify them', figure: mb, atMost: 300 },
    ],
  };
}
