// A harness that cannot fail shows nothing. These break the product on purpose, and the audit must notice.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useScratchFolders } from '../support/scratch-folder.ts';
import { type Plan, runHarness } from './harness/harness.ts';
import { TEST_MS } from './rig/site.ts';

/** What to replace in the compiled code. Each pattern must match in exactly one file. */
const SABOTAGES = {
  fence: { from: /(?<=function isHeldBy\(token\) \{\s+return ).+/, to: 'Prisma.sql`true`;' },
  key: { from: /idempotencyKey: call\.id\b/, to: '$& + call.attempts' },
  seed: { from: /(?<=keySeed: )scopedKey/, to: 'undefined' },
  position: { from: /(?<=isAt\(call, request\) && \()/, to: "call.kind === 'interrupt' || " },
  allowance: { from: /used \+ amount <= total/, to: 'true' },
  undo: { from: /(?<=b\.finishedAt \?\? 0\)\))\.toReversed\(\)/, to: '' },
  edit: { from: /Math\.max\(before\.required, terms\.required\)/, to: 'terms.required' },
};

/** So that a single fault is sure to meet an approval or an idempotent payment, and not a payout's question or a wire. */
const REFUNDS = { agent: 'refund' } as const;

const newFolder = useScratchFolders();

async function violationsWith(name: keyof typeof SABOTAGES, plan: Omit<Plan, 'seed' | 'env'>) {
  const { from, to } = SABOTAGES[name];
  const log = join(newFolder(name), 'changed-files');
  writeFileSync(log, '');
  const env = {
    SABOTAGE: JSON.stringify({ from: from.source, to, log }),
    NODE_OPTIONS: `--import=${new URL('harness/sabotage.mjs', import.meta.url).href}`,
  };
  const { violations, returns } = await runHarness({ seed: 1, ...plan, env });
  const changed = [...new Set(readFileSync(log, 'utf8').match(/.+/g))];
  if (changed.length !== 1) {
    throw new Error(
      `Sabotage "${name}" must change one file, and changed [${changed.join(', ')}]. Fit ${from} to the code.`,
    );
  }
  return { ...violations, ...returns.violations };
}

// Only the fence stops a second request for approval. A late result or commit would also meet a key or a condition.
test(
  'catches a broken fence, by what a frozen worker writes when it wakes',
  async () => {
    const kinds: Plan['kinds'] = ['freeze a worker that asks a person, until it is replaced'];
    const { fenceCrossed } = await violationsWith('fence', {
      runs: 40,
      faults: 1,
      patienceMs: 20_000,
      kinds,
      fixed: REFUNDS,
    });
    expect(fenceCrossed).not.toEqual([]);
  },
  TEST_MS,
);

test(
  'catches an idempotency key that changes, by the refunds that are paid twice',
  async () => {
    const { paidTwice } = await violationsWith('key', {
      runs: 40,
      faults: 1,
      kinds: ['shop pays, then fails'],
      fixed: REFUNDS,
    });
    expect(paidTwice).not.toEqual([]);
  },
  TEST_MS,
);

test(
  'catches keys that do not survive a restore, by the lost runs that pay again',
  async () => {
    const { paidTwice } = await violationsWith('seed', {
      runs: 1,
      faults: 1,
      patienceMs: 30_000,
      kinds: ['restore a backup'],
    });
    expect(paidTwice).not.toEqual([]);
  },
  TEST_MS,
);

test(
  'catches answers that are replayed by position, by the new question that gets an old answer',
  async () => {
    const { wrongValue } = await violationsWith('position', {
      runs: 1,
      faults: 1,
      kinds: ['deploy changed node code'],
    });
    expect(wrongValue).not.toEqual([]);
  },
  TEST_MS,
);

test(
  'catches an edit that lowers the number of approvers, by who signed what was paid',
  async () => {
    const { tooFewApprovers } = await violationsWith('edit', { runs: 60, faults: 0 });
    expect(tooFewApprovers).not.toEqual([]);
  },
  TEST_MS,
);

test(
  'catches an allowance that does not add up, by the credits that nobody signed',
  async () => {
    expect((await violationsWith('allowance', { runs: 1, faults: 0 })).allowanceExceeded).not.toEqual([]);
  },
  TEST_MS,
);

test(
  "catches undos that are done first to last, by the order of the bank's books",
  async () => {
    expect((await violationsWith('undo', { runs: 1, faults: 0 })).wrongBookings).not.toEqual([]);
  },
  TEST_MS,
);
