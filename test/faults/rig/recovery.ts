import { expect } from '@jest/globals';
import { z } from 'zod';

/** With it set, each test prints how many leases of that length its recovery took. No test asserts a time. */
const MEASURED_LEASE_MS = z.coerce.number().optional().parse(process.env.FAULTS_LEASE_MS);
export const LEASE_MS = MEASURED_LEASE_MS ?? 3000;

export async function recovery(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  const leases = ((performance.now() - began) / LEASE_MS).toFixed(2);
  if (MEASURED_LEASE_MS) process.stdout.write(`${leases} leases: ${expect.getState().currentTestName}\n`);
}
