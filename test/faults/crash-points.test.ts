// Tells each write's story once for each of its points, in a process that dies there and is started again.
import { expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { z } from 'zod';
import { type CrashPoint, type WriteName, WRITES } from '../../runtime/db/crash-points.ts';
import { until } from '../support/until.ts';
import type { Trap } from './rig/member.ts';
import { SCENARIOS, SEQUELS } from './rig/scenarios.ts';
import { TEST_MS, useServers } from './rig/site.ts';

/** No job follows these. The test fails if one ever does. */
const NEVER_ENQUEUE = new Set<WriteName>([
  'run.watch',
  'event.watch',
  'event.take',
  'step.claim',
  'step.close',
  'step.strand',
  'call.admit',
  'call.save',
  'call.revise',
  'effect.start',
  'effect.finish',
  'handoff.open',
  'upkeep',
]);

function pointsOf(write: WriteName): CrashPoint[] {
  const acts: ('commit' | 'enqueue')[] = NEVER_ENQUEUE.has(write) ? ['commit'] : ['commit', 'enqueue'];
  return acts.flatMap((act) => [`${write}:before-${act}`, `${write}:after-${act}`] as const);
}

/** The quick form tells every story, but dies only where a write is stored and neither a job nor an answer has followed. */
const isQuick = z.enum(['all', 'quick']).default('all').parse(process.env.CRASH_POINTS) === 'quick';
const deathsOf = (write: WriteName): CrashPoint[] => (isQuick ? [`${write}:after-commit`] : pointsOf(write));

const { withSite } = useServers();
/** Starting a process is most of the work, and too many at once would outlast their leases. */
const inTurn = pLimit(4);

test('has a scenario for every write', () => {
  expect(Object.keys(SCENARIOS).toSorted()).toEqual(WRITES.toSorted());
});

test.concurrent.each(WRITES)(
  `ends rightly after a death ${isQuick ? 'after the commit' : 'at each point'} of %s`,
  (write) =>
    inTurn(
      withSite(async (site) => {
        const { front } = site;
        for (const point of deathsOf(write)) {
          let trap: Trap | undefined;
          await SCENARIOS[write](site, () => (trap = front.setTrap(point)));
          await until(() => trap?.hasSprung(), `a death at ${point}`);
        }
        expect(WRITES.flatMap(pointsOf)).toEqual(expect.arrayContaining([...front.reachedPoints()]));
      }),
    ),
  2 * TEST_MS,
);

test.concurrent.each(SEQUELS)(
  'after a death on each side of the commit of %s, it %s',
  (write, _outcome, scenario) =>
    inTurn(
      withSite(async (site) => {
        for (const point of deathsOf(write).filter((each) => each.endsWith('commit'))) {
          let trap: Trap | undefined;
          await scenario(site, () => (trap = site.front.setTrap(point)));
          await until(() => trap?.hasSprung(), `a death at ${point}`);
        }
      }),
    ),
  2 * TEST_MS,
);
