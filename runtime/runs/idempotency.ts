import { digestOf } from '../../engine/digest.ts';
import type { Sql, Write } from '../db/database.ts';
import { conflict } from '../requests/refusal.ts';

export interface KeyUse {
  keyDigest: string;
  bodyDigest: string;
}

interface FirstUse {
  bodyDigest: string | null;
  runId: string | null;
}

export function keyUse(key: unknown[], body: unknown): KeyUse {
  return { keyDigest: digestOf(key), bodyDigest: digestOf(body) };
}

/** Makes a run at most once for each key. */
export async function once(
  write: Write,
  key: unknown[] | undefined,
  body: unknown,
  make: () => Promise<string>,
): Promise<string> {
  if (!key) return make();
  const { keyDigest, bodyDigest } = keyUse(key, body);
  const first = await takeIdempotencyKey(write, keyDigest, bodyDigest);
  const known = runOf(first, bodyDigest);
  if (known) return known;
  const runId = await make();
  await bindIdempotencyKey(write, keyDigest, runId);
  return runId;
}

/** The run that `once` would give without making one, for a caller whose checks would refuse a repeat. */
export async function runOfKey(sql: Sql, key: unknown[], body: unknown): Promise<string | undefined> {
  const { keyDigest, bodyDigest } = keyUse(key, body);
  return runOf((await sql.submission.findUnique({ where: { keyDigest } })) ?? undefined, bodyDigest);
}

function runOf(first: FirstUse | undefined, bodyDigest: string): string | undefined {
  if (first?.bodyDigest === null) {
    throw conflict('RUN_ERASED', 'This Idempotency-Key was used for a run that has since been erased.');
  }
  if (first && first.bodyDigest !== bodyDigest) {
    throw conflict('IDEMPOTENCY_KEY_REUSED', 'This Idempotency-Key was first sent with another body. Use a new key.');
  }
  return first?.runId ?? undefined;
}

/** Takes an idempotency key, or returns what it was first used for. It waits for a first use that is still in flight. */
async function takeIdempotencyKey(
  { sql }: Write,
  keyDigest: string,
  bodyDigest: string,
): Promise<FirstUse | undefined> {
  const { count } = await sql.submission.createMany({ data: { keyDigest, bodyDigest }, skipDuplicates: true });
  return count === 1 ? undefined : sql.submission.findUniqueOrThrow({ where: { keyDigest } });
}

async function bindIdempotencyKey({ sql }: Write, keyDigest: string, runId: string): Promise<void> {
  await sql.submission.updateMany({ where: { keyDigest }, data: { runId } });
}
