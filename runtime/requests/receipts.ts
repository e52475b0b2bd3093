/**
 * Carries out any request at most once for its `Idempotency-Key`. The key's receipt is stored by the request's own first
 * transaction, so there is a receipt exactly if something was changed. The answer is added afterwards, for repeats to read.
 * It may hold a secret, so it is encrypted with what only the sender has.
 */
import { createHash } from 'node:crypto';
import { compactDecrypt, CompactEncrypt } from 'jose';
import pRetry from 'p-retry';
import { v7 as uuid } from 'uuid';
import { digestOf } from '../../engine/digest.ts';
import { fromNow, type Sql, type Write } from '../db/database.ts';
import type { Writer } from '../db/writer.ts';
import { checkRepeat } from '../runs/idempotency.ts';
import type { Runtime } from '../runtime.ts';
import { conflict, Refusal } from './refusal.ts';

const KEPT_MS = 86_400_000;
/** For how long a repeat waits for the answer of a first request that is still under way. */
const PATIENCE = { retries: 20, minTimeout: 150, factor: 1 };

export interface KeyedRequest {
  tenant: string;
  /** Who sent it, and to which route. */
  scope: string[];
  key: string;
  /** The sender's bearer token, if it has one. */
  credential: string | undefined;
  body: unknown;
}

interface Receipt {
  tenant: string;
  keyDigest: string;
  bodyDigest: string;
  /** Tells this request from a repeat of it. */
  attempt: string;
}

class Repeated extends Error {}

/** `handle` must make its changes through the runtime that it is given. */
export async function answerOnce<Answer>(
  runtime: Runtime,
  { tenant, scope, key, credential, body }: KeyedRequest,
  handle: (runtime: Runtime) => Promise<Answer>,
): Promise<Answer> {
  const { db, writer } = runtime;
  const keyDigest = digestOf([tenant, scope, key]);
  const receipt = { tenant, keyDigest, bodyDigest: digestOf([key, body]), attempt: uuid() };
  const secret = createHash('sha256')
    .update(JSON.stringify([key, credential]))
    .digest();
  if (await db.receipt.count({ where: { keyDigest } })) return firstAnswer(db, receipt, secret);

  try {
    const answer = await handle({ ...runtime, writer: storingReceipt(writer, receipt) });
    const plain = new CompactEncrypt(Buffer.from(JSON.stringify(answer)));
    await store(db, receipt, await plain.setProtectedHeader({ alg: 'dir', enc: 'A256GCM' }).encrypt(secret));
    return answer;
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof Repeated)) throw error;
    // A refusal leaves the key free. It may also mean that a repeat has overtaken this request.
    await db.receipt.deleteMany({ where: { keyDigest, attempt: receipt.attempt } });
    if (await db.receipt.count({ where: { keyDigest } })) return firstAnswer(db, receipt, secret);
    throw error instanceof Refusal ? error : conflict('ALREADY_RECEIVED', 'A request with this key was just refused.');
  }
}

/** The same writer, whose transactions also store the receipt until one of them has committed. */
function storingReceipt(writer: Writer, receipt: Receipt): Writer {
  let isStored = false;
  const transaction: Writer['transaction'] = async (name, work) => {
    const value = await writer.transaction(name, async (write) => {
      if (!isStored && !(await store(write.sql, receipt, null))) throw new Repeated();
      return work(write);
    });
    isStored = true;
    return value;
  };
  return Object.assign(Object.create(writer) as Writer, { transaction, statement: writer.statement.bind(writer) });
}

/** Returns false if another request has the key. It waits for one that has yet to commit. */
async function store(sql: Sql, receipt: Receipt, answer: string | null): Promise<boolean> {
  const { keyDigest, tenant, bodyDigest, attempt } = receipt;
  const stored = await sql.$executeRaw`
    INSERT INTO receipts (key_digest, tenant, body_digest, attempt, answer, expires_at)
    VALUES (${keyDigest}, ${tenant}, ${bodyDigest}, ${attempt}::uuid, ${answer}, ${fromNow(KEPT_MS)})
    ON CONFLICT (key_digest) DO UPDATE SET answer = excluded.answer WHERE receipts.attempt = excluded.attempt`;
  return stored === 1;
}

async function firstAnswer<Answer>(sql: Sql, { keyDigest, bodyDigest }: Receipt, secret: Buffer): Promise<Answer> {
  const lost = conflict(
    'ALREADY_RECEIVED',
    'A request with this Idempotency-Key has made its change, or begun to, and its answer is not at hand. Read what it changed.',
  );
  async function read(): Promise<string> {
    const first = await sql.receipt.findUnique({ where: { keyDigest } });
    if (first) checkRepeat(first.bodyDigest, bodyDigest);
    if (typeof first?.answer !== 'string') throw lost;
    return first.answer;
  }
  const sealed = await pRetry(read, { ...PATIENCE, shouldRetry: ({ error }) => error === lost });
  const { plaintext } = await compactDecrypt(sealed, secret).catch(() => Promise.reject(lost));
  return JSON.parse(Buffer.from(plaintext).toString()) as Answer;
}

/** An answer may quote what an erasure removes, and nobody can read it to see. The keys stay used. */
export async function forgetAnswers({ sql }: Write, tenant: string): Promise<void> {
  await sql.$executeRaw`UPDATE receipts SET answer = '' WHERE tenant = ${tenant} AND answer <> ''`;
}

export function dropExpiredReceipts({ sql }: Write, limit: number): Promise<number> {
  return sql.$executeRaw`
    DELETE FROM receipts WHERE key_digest = ANY(ARRAY(
      SELECT key_digest FROM receipts WHERE expires_at <= now() LIMIT ${limit}::int FOR UPDATE SKIP LOCKED))`;
}
