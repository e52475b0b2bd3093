import { expect, test } from '@jest/globals';
import { Heartbeat } from '../../worker/heartbeat.ts';
import { lineAgent } from '../support/small-agents.ts';
import { startStack } from '../support/stack.ts';
import { until } from '../support/until.ts';

const leaseMs = 1000;

test('a worker that has stood still for a lease takes none until there has been time to renew', async () => {
  const stack = await startStack({ config: { agents: [lineAgent('one', { only: () => {} })] } });
  try {
    const heartbeat = new Heartbeat({ ...stack.runtime, leaseMs });
    const untilItMay = () => until(() => heartbeat.announce().then(() => heartbeat.hasHadTimeToRenew));
    await untilItMay();

    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, leaseMs);
    expect(heartbeat.hasHadTimeToRenew).toBe(false);
    await heartbeat.announce();
    expect(heartbeat.hasHadTimeToRenew).toBe(false);
    await untilItMay();
  } finally {
    await stack.stop();
  }
});
