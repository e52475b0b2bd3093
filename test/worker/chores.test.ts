import { expect, test } from '@jest/globals';
import { pino } from 'pino';
import { Chores, type Chore } from '../../worker/maintenance/chore.ts';
import { latch } from '../support/small-agents.ts';
import { until } from '../support/until.ts';

function hanging(chore: Partial<Chore>) {
  const logs: string[] = [];
  const log = pino({}, { write: (line) => void logs.push(line) });
  const { open, passed } = latch();
  const turns = { count: 0 };
  const run = () => (turns.count++, passed);
  const chores = new Chores([{ name: 'renew', everyMs: 1, run, ...chore }], { log, leaseMs: 1000 }, 5);
  return { chores, logs, turns, open };
}

test('a turn that hangs is logged once, and the chore is tried again', async () => {
  const { chores, logs, turns } = hanging({});
  await until(() => turns.count > 5);
  expect([logs, chores.breakdowns()]).toEqual([[expect.stringContaining('did not end within')], []]);
  await chores.stop();
});

test('a vital chore that hangs every time calls for a restart, until a turn ends', async () => {
  const { chores, open } = hanging({ isVital: true });
  expect(await until(() => chores.breakdowns()[0])).toContain('"renew"');
  open();
  await until(() => chores.breakdowns().length === 0);
  await chores.stop();
});

test('a long chore is left to finish', async () => {
  const [long, other] = [hanging({ isLong: true }), hanging({})];
  await until(() => other.turns.count > 5);
  expect([long.turns.count, long.logs]).toEqual([1, []]);
  long.open();
  await Promise.all([long.chores.stop(), other.chores.stop()]);
});
