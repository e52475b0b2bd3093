// Tells each write's story once unharmed, to learn which of its points can be reached, and then once with a death at each.
import { expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { WRITES } from '../../runtime/points.ts';
import { until } from '../support/until.ts';
import { SCENARIOS } from './rig/scenarios.ts';
import { TEST_MS, useServers } from './rig/site.ts';

const { withSite } = useServers();
/** Starting a process is most of the work, and too many at once would outlast their leases. */
const inTurn = pLimit(3);

test.concurrent.each(WRITES)(
  'ends rightly after a death on each side of %s',
  (write) =>
    inTurn(
      withSite(async (site) => {
        const { front } = site;
        const scenario = SCENARIOS[write];
        if (!scenario) throw new Error(`No scenario covers the write "${write}".`);
        await scenario(site, () => ({ hasSprung: () => true }));
        const points = [...front.reachedPoints()].filter((point) => point.startsWith(`${write}:`));
        expect(points).toEqual(expect.arrayContaining([`${write}:before-commit`, `${write}:after-commit`]));

        for (const point of points) {
          let trap: { hasSprung(): boolean } | undefined;
          await scenario(site, () => (trap = front.setTrap(point)));
          await until(() => trap?.hasSprung(), `a death at ${point}`);
        }
      }),
    ),
  2 * TEST_MS,
);
