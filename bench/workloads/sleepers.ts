import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../../test/support/until.ts';
import { untilSealed } from '../contenders.ts';
import { launch, newCaller } from '../holdpoint.ts';
import { Driver, inParallel } from '../job.ts';
import type { Report } from '../report.ts';
import { scalar, type Servers } from '../servers.ts';
import { MANY_RUNS } from './beside-peers.ts';

const SLEEPERS = 10_000;
const WAKE_WITHIN_MS = 1000;
/** These warm the process up, and show how long it will take to put all the others to sleep. */
const PILOTS = 1000;

/** The time runs from when the first is due until the last has ended. */
export async function sleepers(servers: Servers): Promise<Report> {
  const database = await servers.newDatabase();
  const { sql } = database;
  const caller = await newCaller(await launch(servers, database, 'start'));
  const sleepUntil = (count: number, from: () => number): Promise<void> =>
    inParallel(count, MANY_RUNS.inFlight, () =>
      caller.ask({ agent: 'sleep', input: { until: Math.round(from() + Math.random() * WAKE_WITHIN_MS) } }),
    );
  const allEnded = (): Promise<unknown> =>
    until(
      async () =>
        (await scalar(sql, 'SELECT count(due_at) FROM steps WHERE due_at IS NOT NULL')) === 0 || delay(500, false),
      'the runs to end',
      300_000,
    );

  const began = Date.now();
  await sleepUntil(PILOTS, () => Date.now() + WAKE_WITHIN_MS);
  const msEach = (Date.now() - began) / PILOTS;
  await allEnded();
  const driver = new Driver(caller);
  for (let round = 0; round < 2; round++) await driver.drive(MANY_RUNS);
  const plain = (MANY_RUNS.runs * MANY_RUNS.steps * 1000) / (await driver.drive(MANY_RUNS)).ms;

  const dueAt = Date.now() + SLEEPERS * msEach + 5000;
  await sleepUntil(SLEEPERS, () => dueAt);
  await untilSealed(database);
  const asleep = await scalar(sql, `SELECT count(*) FROM runs WHERE status = 'waiting'`);
  if (asleep !== SLEEPERS) throw new Error(`Only ${asleep} runs were asleep before the first was due.`);
  await delay(dueAt - Date.now());
  await allEnded();

  const sinceDue = `FROM runs WHERE status = 'succeeded' AND finished_at >= to_timestamp($1::float8 / 1000)`;
  const woken = await scalar(sql, `SELECT count(*) ${sinceDue}`, [dueAt - WAKE_WITHIN_MS]);
  if (woken !== SLEEPERS) throw new Error(`Only ${woken} runs succeeded.`);
  const seconds = (await scalar(sql, 'SELECT extract(epoch FROM max(finished_at)) FROM runs')) - dueAt / 1000;
  return {
    rows: [{ seconds, 'woken/s': SLEEPERS / seconds, 'plain steps/s': plain }],
    targets: [{ what: 'Woken steps/s, against plain ones', figure: SLEEPERS / seconds / plain, atLeast: 0.5 }],
  };
}
