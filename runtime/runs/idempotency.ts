import { digestOf } from '../../engine/digest.ts';
import type { Sql, Write } from '../db/database.ts';
import type { Submission } from '../db/generated/client.ts';
import { conflict } from '../requests/refusal.ts';

export interface KeyUse {
  keyDigest: string;
  bodyDigest: string;
}

export function keyUse(key: unknown[], body: unknown): KeyUse {
  return { keyDigest: digestOf(key), bodyDigest: digestOf(body) };
}

/** Makes a run at most once for each key. */
export async function once(
  { sql }: Write,
  key: unknown[] | undefined,
  body: unknown,
  make: () => Promise<string>,
): Promise<string> {
  if (!key) return make();
  const { keyDigest, bodyDigest } = keyUse(key, body);
  // This waits for a first use of the key that is still in flight.
  const { count } = await sql.submission.createMany({ data: { keyDigest, bodyDigest }, skipDuplicates: true });
  const first = count === 1 ? null : await sql.submission.findUniqueOrThrow({ where: { keyDigest } });
  const known = runOf(first, bodyDigest);
  if (known) return known;
  const runId = await make();
  await sql.submission.updateMany({ where: { keyDigest }, data: { runId } });
  return runId;
}

/** The run that `once` would give without making one, for a caller whose checks would refuse a repeat. */
export async function runOfKey(sql: Sql, key: unknown[], body: unknown): Promise<string | undefined> {
  const { keyDigest, bodyDigest } = keyUse(key, body);
  return runOf(await sql.submission.findUnique({ where: { keyDigest } }), bodyDigest);
}

function runOf(first: Submission | null, bodyDigest: string): string | undefined {
  if (first?.bodyDigest === null) {
    throw conflict('RUN_ERASED', 'This Idempotency-Key was used for a run that has since been erased.');
  }
  if (first) checkRepeat(first.bodyDigest, bodyDigest);
  return first?.runId ?? undefined;
}

export function checkRepeat(firstBodyDigest: string, bodyDigest: string): void {
  if (firstBodyDigest === bodyDigest) return;
  throw conflict('IDEMPOTENCY_KEY_REUSED', 'This Idempotency-Key was first sent with another body. Use a new key.');
}
