import { userInfo } from 'node:os';
import { pino } from 'pino';
import { issueKey, keyFilterSchema, listKeys, newKeySchema, withdrawKey } from '../runtime/operations/keys.ts';
import { parseRequest } from '../runtime/refusal.ts';
import { createRuntime, type Runtime } from '../runtime/runtime.ts';
import type { Caller } from '../runtime/scope.ts';
import { OPERATOR_TENANT } from '../runtime/store/guards.ts';
import { readSettings } from './settings.ts';
import { openBackend } from './open-backend.ts';

/** Whoever can reach the database is an operator. The record names their account on this machine. */
async function asOperator(work: (runtime: Runtime, caller: Caller) => Promise<void>): Promise<void> {
  const settings = readSettings(process.env);
  const log = pino({ level: 'silent' });
  const backend = await openBackend(settings, log);
  const runtime = createRuntime({ backend, agents: [], models: new Map(), leaseMs: settings.HOLDPOINT_LEASE_MS, log });
  try {
    await work(runtime, { tenant: OPERATOR_TENANT, actor: `person:${userInfo().username} (command line)` });
  } finally {
    await backend.close();
  }
}

function print(value: object): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function createKey(options: object): Promise<void> {
  const request = parseRequest(newKeySchema, options);
  return asOperator(async (runtime, caller) => print(await issueKey(runtime, caller, request)));
}

export function printKeys(options: object): Promise<void> {
  const filter = parseRequest(keyFilterSchema, options);
  return asOperator(async (runtime, caller) => {
    do {
      const page = await listKeys(runtime, caller, filter);
      page.data.forEach(print);
      filter.cursor = page.nextCursor ?? undefined;
    } while (filter.cursor);
  });
}

export function revokeKey(id: string): Promise<void> {
  return asOperator(async (runtime, caller) => print(await withdrawKey(runtime, caller, id)));
}
