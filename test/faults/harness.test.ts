import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { NO_VIOLATIONS } from './harness/audit.ts';
import { FAULTS } from './harness/faults.ts';
import { runHarness } from './harness/harness.ts';
import { NO_RETURN_VIOLATIONS } from './harness/returns/audit.ts';

const whole = (usual: number, min = 1) => z.coerce.number().int().min(min).default(usual);
const KINDS = Object.keys(FAULTS);
const {
  FAULTS_RUNS: runs,
  FAULTS_COUNT: faults,
  FAULTS_SEED: seed,
} = z
  .object({ FAULTS_RUNS: whole(300), FAULTS_COUNT: whole(2 * KINDS.length, KINDS.length), FAULTS_SEED: whole(1, 0) })
  .parse(process.env);

test(
  `ends ${runs} runs and pays once what was signed, under ${faults} faults of seed ${seed}`,
  async () => {
    const report = await runHarness({ seed, runs, faults });
    process.stdout.write(`${JSON.stringify(report, null, 2)}\n`);

    expect(report.violations).toEqual(NO_VIOLATIONS);
    expect(report.returns.violations).toEqual(NO_RETURN_VIOLATIONS);
    expect(report.unplannedExits).toBe(0);
    expect(Object.keys(report.struck).toSorted()).toEqual(KINDS.toSorted());
    // A cluster that handed every case to staff would break no rule.
    expect(report.refundsPaid).toBeGreaterThan(report.runs / 2);
    expect(report.refundsSent).toBeGreaterThan(report.refundsPaid);
    // Nor would one in which no edit, deploy or restore ever met a run.
    const { editedAndPaid, askedAfresh, submittedAgain, heldByRestore, recordsVerified } = report;
    const { byAllowance, signed, undone } = report.returns;
    const met = {
      byAllowance,
      signed,
      undone,
      editedAndPaid,
      askedAfresh,
      submittedAgain,
      ...heldByRestore,
      recordsVerified,
    };
    expect(Object.entries(met).filter(([, times]) => times === 0)).toEqual([]);
  },
  300_000 + 500 * runs + 10_000 * faults,
);
