import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { pino } from 'pino';
import { Sealer } from '../../runtime/audit/seal.ts';
import { headText, verifyAudit, type Verification } from '../../runtime/audit/verify.ts';
import { FolderInUse } from '../../runtime/backends/folder-lock.ts';
import type { PrismaClient } from '../../runtime/db/generated/client.ts';
import { parseRequest } from '../../runtime/requests/refusal.ts';
import { openBackend } from '../boot/open-backend.ts';
import { readSettings } from '../boot/settings.ts';

/** Verifying reads each page once, so a cache would only fill up. */
const CACHE_MB = 4;
/** Left alone, V8 spends some 150 MB on a roomy heap and on optimising PGlite, and one pass gains little from either. */
const LEAN_V8 = '--optimize-for-size --no-wasm-dynamic-tiering --no-wasm-tier-up';

export interface VerifyOptions {
  head?: string;
  json?: boolean;
}

export async function verify(options: VerifyOptions): Promise<void> {
  const head = parseRequest(headText.optional(), options.head, '--head');
  setFlagsFromString(LEAN_V8);
  const result = await withTrail(
    (db, secret) => verifyAudit(db, { secret, head }),
    'Stop it, or ask it to verify: GET /v1/audit/verification, as an admin of the tenant "default".',
  );
  process.stdout.write(`${options.json ? JSON.stringify(result) : describe(result)}\n`);
  process.exitCode = result.ok ? 0 : 1;
}

export async function rekey(): Promise<void> {
  await withTrail(async (db, secret) => {
    await new Sealer(db, secret, (work) => db.$transaction(work)).rekey();
    process.stdout.write(`The chain is now ${secret ? 'signed with HOLDPOINT_AUDIT_SECRET' : 'not signed'}.\n`);
  }, 'Stop it first.');
}

async function withTrail<Value>(
  work: (db: PrismaClient, secret: string | undefined) => Promise<Value>,
  adviceIfInUse: string,
): Promise<Value> {
  const settings = readSettings(process.env);
  const folder = settings.HOLDPOINT_DATA_DIR;
  // Opening would make an empty one, and find nothing wrong with it.
  if (!settings.DATABASE_URL && !existsSync(join(folder, 'database')))
    throw new Error(`There is no database in ${folder}. Set HOLDPOINT_DATA_DIR, or DATABASE_URL and REDIS_URL.`);
  const backend = await openBackend(settings, pino({ level: 'silent' }), { cacheMb: CACHE_MB }).catch(
    (error: unknown) => {
      throw error instanceof FolderInUse ? new Error(`A server is using ${folder}. ${adviceIfInUse}`) : error;
    },
  );
  return work(backend.db, settings.HOLDPOINT_AUDIT_SECRET).finally(() => backend.close());
}

function describe({ fault, verified, erased, head, signedFrom, unsealed }: Verification): string {
  if (fault) return `FAILED. ${fault.message}`;
  return [
    `OK. ${verified} records fit the chain, ${erased} of them erased.`,
    `Signed:   ${signedFrom ? `from record ${signedFrom} on` : 'no'}`,
    `Unsealed: ${unsealed.count} records${unsealed.since ? `, the oldest from ${unsealed.since}` : ''}`,
    `Head:     ${head ?? 'none yet'}`,
  ].join('\n');
}
