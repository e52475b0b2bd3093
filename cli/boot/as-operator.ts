import { userInfo } from 'node:os';
import { pino } from 'pino';
import type { Caller } from '../../runtime/access/ownership.ts';
import { OPERATOR_TENANT } from '../../runtime/guards/admit.ts';
import { createRuntime, type Runtime } from '../../runtime/runtime.ts';
import { openBackend } from './open-backend.ts';
import { readSettings } from './settings.ts';

/** Whoever can reach the database is an operator. The record names their account on this machine. */
export function commandLineCaller(): Pick<Caller, 'tenant' | 'actor'> {
  return { tenant: OPERATOR_TENANT, actor: `person:${userInfo().username} (command line)` };
}

export async function asOperator(work: (runtime: Runtime, caller: Caller) => Promise<void>): Promise<void> {
  const settings = readSettings(process.env);
  const log = pino({ level: 'silent' });
  const backend = await openBackend(settings, log);
  const runtime = createRuntime({
    backend,
    agents: [],
    models: new Map(),
    leaseMs: settings.HOLDPOINT_LEASE_MS,
    log,
    hasStandingAdmin: true,
  });
  try {
    await work(runtime, commandLineCaller());
  } finally {
    await backend.close();
  }
}
