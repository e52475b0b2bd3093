import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { startModelServer } from '../../test/support/model-server.ts';
import { untilSealed } from '../contenders.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { inParallel } from '../job.ts';
import { peakMb } from '../processes.ts';
import { median, quantile, type Report } from '../report.ts';
import { bytesStored, scalar, type Servers } from '../servers.ts';

const TURNS = 500;
/** One turn is too short to time, so each figure is the median of this many. */
const WINDOW = 10;
const RUNS = 1000;
const CALLS = 3;
const CALL_MS = 5000;
const DEFAULT_POOL_SIZE = 10;

const noise = (): string => randomBytes(150).toString('base64');

export async function longThread(servers: Servers, rounds: number): Promise<Report> {
  const model = await startModelServer(noise);
  servers.onClose(() => model.close());
  const database = await servers.newDatabase();
  const caller = await newCaller(await launch(servers, database, 'start', model.env));

  async function converse(threadKey: string): Promise<{ ms: number[]; bytes: number[] }> {
    const ms: number[] = [];
    const bytes = [await bytesStored(database)];
    for (let turn = 1; turn <= TURNS; turn++) {
      const began = performance.now();
      const { reply } = await caller.ask({ agent: 'chat', threadKey, message: noise() });
      ms.push(performance.now() - began);
      if (!reply) throw new Error(`Turn ${turn} got no reply.`);
      if (turn % (TURNS / 2) === 0) bytes.push(await untilSealed(database).then(() => bytesStored(database)));
    }
    return { ms, bytes: bytes.map((stored) => stored - (bytes[0] ?? 0)) };
  }

  await converse('warm-up');
  const threads: Awaited<ReturnType<typeof converse>>[] = [];
  for (let round = 0; round < rounds; round++) threads.push(await converse(`thread ${round}`));
  const msUpTo = (turn: number): number => median(threads, ({ ms }) => quantile(ms.slice(turn - WINDOW, turn), 0.5));
  const [early, late] = [msUpTo(10 + WINDOW / 2), msUpTo(TURNS)];
  const [half, whole] = [1, 2].map((part) => median(threads, ({ bytes }) => (bytes[part] ?? NaN) / 1e6));
  return {
    rows: [
      { 'turn 10, ms': early, 'turn 500, ms': late, 'MB at turn 250': half ?? NaN, 'MB at turn 500': whole ?? NaN },
    ],
    targets: [{ what: 'Time of turn 500, against turn 10', figure: late / early, atMost: 2 }],
  };
}

export async function slowModel(servers: Servers, rounds: number): Promise<Report> {
  const model = await startModelServer(() => delay(CALL_MS, noise()));
  servers.onClose(() => model.close());
  const database = await servers.newDatabase();
  const holdpoint = await launch(servers, database, 'start', { ...model.env, HOLDPOINT_CONCURRENCY: String(RUNS) });
  const caller = await newCaller(holdpoint);

  let connections = 0;
  const others = `SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`;
  const count = async (): Promise<number> => (connections = Math.max(connections, await scalar(database.sql, others)));
  const counting = setInterval(() => void count(), 200);
  const seconds: number[] = [];
  for (let round = 0; round <= rounds; round++) {
    model.requests.length = 0;
    const began = performance.now();
    await inParallel(RUNS, RUNS, () => caller.ask({ agent: 'think', message: noise() }));
    seconds.push((performance.now() - began) / 1000);
    if (model.requests.length !== RUNS * CALLS) throw new Error(`The model got ${model.requests.length} calls.`);
  }
  clearInterval(counting);

  const [typical, mb] = [quantile(seconds.slice(1), 0.5), peakMb(holdpoint.pid)];
  return {
    rows: [{ seconds: typical, 'peak MB': mb, connections }],
    targets: [
      { what: 'Time, against the ideal 15 s', figure: (typical * 1000) / (CALLS * CALL_MS), atMost: 1.5 },
      { what: 'Peak MB', figure: mb, atMost: 600 },
      { what: 'Database connections', figure: connections, atMost: DEFAULT_POOL_SIZE },
    ],
  };
}
