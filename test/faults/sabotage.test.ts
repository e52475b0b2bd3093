// A harness that cannot fail shows nothing. These break the product on purpose, and the audit must notice.
import { expect, test } from '@jest/globals';
import { runHarness } from './harness/harness.ts';

const sabotaged = (SABOTAGE: string) => ({
  SABOTAGE,
  NODE_OPTIONS: `--import=${new URL('harness/sabotage.mjs', import.meta.url).href}`,
});

// Only the fence stops a second request for approval. A late result or commit would also meet a key or a condition.
test('catches a broken fence, by what a frozen worker writes when it wakes', async () => {
  const plan = { seed: 1, runs: 40, faults: 1, patienceMs: 20_000, env: sabotaged('fence') };
  const { violations } = await runHarness({
    ...plan,
    kinds: ['freeze a worker that asks for approval, until it is replaced'],
  });
  expect(violations.fenceCrossed).not.toEqual([]);
}, 300_000);

test('catches an idempotency key that changes, by the refunds that are paid twice', async () => {
  const plan = { seed: 1, runs: 40, faults: 1, env: sabotaged('key') };
  const { violations } = await runHarness({ ...plan, kinds: ['shop pays, then fails'] });
  expect(violations.paidTwice).not.toEqual([]);
}, 300_000);
