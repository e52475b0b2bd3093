import { fork } from 'node:child_process';
import { once } from 'node:events';
import { packagePath } from '../runtime/package.ts';
import { until } from '../test/support/until.ts';
import { launch, newCaller } from './holdpoint.ts';
import { Driver, type Load, type Timing } from './job.ts';
import type { Peer } from './peers/serve.ts';
import { bytesStored, scalar, type Cost, type Plot, type Site } from './site.ts';

export type Name = Peer | 'Holdpoint';
export type Sample = Timing & Cost & { bytes: number };

export interface Contender {
  plot: Plot;
  pid: number;
  drive(load: Load): Promise<Timing>;
  /** Waits for what it does in the background, and checks what it stored. */
  settle(): Promise<void>;
}

export async function startContender(site: Site, name: Name): Promise<Contender> {
  const plot = await site.newPlot();
  return name === 'Holdpoint' ? holdpointOn(site, plot) : peerOn(site, plot, name);
}

export async function holdpointOn(site: Site, plot: Plot): Promise<Contender> {
  const holdpoint = await launch(site, plot, 'start');
  const driver = new Driver(await newCaller(holdpoint));
  return {
    plot,
    pid: holdpoint.pid,
    drive: (load) => driver.drive(load),
    settle: () => driver.check().then(() => untilSealed(plot)),
  };
}

export async function untilSealed({ sql }: Plot): Promise<void> {
  const unsealed = `SELECT (SELECT max(id) FROM audit_records)
    - coalesce((SELECT record_ids[cardinality(record_ids)] FROM audit_seals ORDER BY start DESC LIMIT 1), 0)`;
  await until(async () => (await scalar(sql, unsealed)) === 0, 'the audit trail to be sealed', 600_000);
}

async function peerOn(site: Site, plot: Plot, name: Peer): Promise<Contender> {
  const execArgv = ['--import', import.meta.resolve('jiti/register')];
  const child = fork(packagePath('bench/peers/serve.ts'), [name], { execArgv, env: { ...process.env, ...plot.env } });
  const ended = new AbortController();
  child.once('exit', () => ended.abort(new Error(`${name} ended.`)));
  site.onClose(async () => child.kill('SIGKILL'));
  async function answerTo<Answer>(order?: Load | 'check'): Promise<Answer> {
    if (order) child.send(order);
    return ((await once(child, 'message', { signal: ended.signal })) as [Answer])[0];
  }
  await answerTo();
  return { plot, pid: child.pid ?? NaN, drive: (load) => answerTo(load), settle: () => answerTo('check') };
}

async function sample(site: Site, contender: Contender, load: Load): Promise<Sample> {
  const { plot, pid } = contender;
  const before = await bytesStored(plot);
  const measured = await site.cost(plot, { node: pid }, () => contender.drive(load));
  await contender.settle();
  const bytes = (await bytesStored(plot)) - before;
  // Or autovacuum could do it in the time of the next contender.
  await plot.sql.query('VACUUM ANALYZE');
  return { ...measured, bytes };
}

/** Gives each contender the load in turn, back and forth, once to warm up and then `rounds` times. */
export async function interleave(site: Site, contenders: Contender[], load: Load, rounds: number): Promise<Sample[][]> {
  const samples = contenders.map((): Sample[] => []);
  for (let round = 0; round <= rounds; round++) {
    const order = [...contenders.entries()];
    for (const [index, contender] of round % 2 ? order.toReversed() : order)
      samples[index]?.push(await sample(site, contender, load));
  }
  // Only the warm-up says what is stored, since later rounds fill the gaps that a vacuum has left.
  return samples.map(([first, ...rest]) => rest.map((each) => ({ ...each, bytes: first?.bytes ?? NaN })));
}
