import { fork } from 'node:child_process';
import { once } from 'node:events';
import { packagePath } from '../runtime/package.ts';
import { until } from '../test/support/until.ts';
import { launch, newCaller } from './holdpoint.ts';
import { Driver, type Load, type Timing } from './job.ts';
import type { Peer } from './peers/serve.ts';
import { bytesStored, scalar, type Cost, type Database, type Servers } from './servers.ts';

export type Name = Peer | 'Holdpoint';
export type Sample = Timing & Cost & { bytes: number };

export interface Contender {
  database: Database;
  pid: number;
  drive(load: Load): Promise<Timing>;
  /** Waits for what it does in the background, and checks what it stored. */
  settle(): Promise<void>;
}

export async function startContender(servers: Servers, name: Name): Promise<Contender> {
  const database = await servers.newDatabase();
  return name === 'Holdpoint' ? holdpointOn(servers, database) : peerOn(servers, database, name);
}

export async function holdpointOn(servers: Servers, database: Database): Promise<Contender> {
  const holdpoint = await launch(servers, database, 'start');
  const driver = new Driver(await newCaller(holdpoint));
  return {
    database,
    pid: holdpoint.pid,
    drive: (load) => driver.drive(load),
    settle: () => driver.check().then(() => untilSealed(database)),
  };
}

/** Also waits for the search index, which follows the trail. */
export async function untilSealed({ sql }: Database): Promise<void> {
  const unsealed = `SELECT (SELECT max(id) FROM audit_records)
    - least(coalesce((SELECT record_ids[cardinality(record_ids)] FROM audit_seals ORDER BY start DESC LIMIT 1), 0),
            coalesce((SELECT through_id FROM search_progress), 0))`;
  await until(async () => (await scalar(sql, unsealed)) === 0, 'the audit trail to be sealed', 600_000);
}

async function peerOn(servers: Servers, database: Database, name: Peer): Promise<Contender> {
  const execArgv = ['--import', import.meta.resolve('jiti/register')];
  const child = fork(packagePath('bench/peers/serve.ts'), [name], {
    execArgv,
    env: { ...process.env, ...database.env },
  });
  const ended = new AbortController();
  child.once('exit', () => ended.abort(new Error(`${name} ended.`)));
  servers.onClose(async () => child.kill('SIGKILL'));
  async function answerTo<Answer>(order?: Load | 'check'): Promise<Answer> {
    if (order) child.send(order);
    return ((await once(child, 'message', { signal: ended.signal })) as [Answer])[0];
  }
  await answerTo();
  return { database, pid: child.pid ?? NaN, drive: (load) => answerTo(load), settle: () => answerTo('check') };
}

async function sample(servers: Servers, contender: Contender, load: Load): Promise<Sample> {
  const { database, pid } = contender;
  const before = await bytesStored(database);
  const measured = await servers.cost(database, { node: pid }, () => contender.drive(load));
  await contender.settle();
  const bytes = (await bytesStored(database)) - before;
  // Or autovacuum could do it in the time of the next contender.
  await database.sql.query('VACUUM ANALYZE');
  return { ...measured, bytes };
}

/** Gives each contender the load in turn, back and forth, once to warm up and then `rounds` times. */
export async function interleave(
  servers: Servers,
  contenders: Contender[],
  load: Load,
  rounds: number,
): Promise<Sample[][]> {
  const samples = contenders.map((): Sample[] => []);
  for (let round = 0; round <= rounds; round++) {
    const order = [...contenders.entries()];
    for (const [index, contender] of round % 2 ? order.toReversed() : order)
      samples[index]?.push(await sample(servers, contender, load));
  }
  // Only the warm-up says what is stored, since later rounds fill the gaps that a vacuum has left.
  return samples.map(([first, ...rest]) => rest.map((each) => ({ ...each, bytes: first?.bytes ?? NaN })));
}
