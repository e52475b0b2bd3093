/** Walks the chain a page at a time. The text of a sealed record never changes, so this needs no lock and no snapshot. */
import { z } from 'zod';
import type { Sql } from '../db/database.ts';
import { Refusal } from '../requests/refusal.ts';
import { time, timeOf } from '../requests/shared-schemas.ts';
import {
  chainEnd,
  ERASED,
  recordTextsBetween,
  recordBeforeAll,
  recordsAfter,
  sealsBetween,
  UNEXPLAINED,
  type ChainEnd,
  type RecordText,
  type Seal,
} from './chain-rows.ts';
import { FIRST_LINK, idOf, isOfTenant, MARK_LENGTH, markOf, nextLink, signatureOf } from './chain.ts';
import { firstChangedEffect } from './verify-effects.ts';

const PAGE_RECORDS = 2000;

export const headText = z
  .string()
  .regex(/^[1-9]\d{0,14}:[\da-f]{64}$/, 'must be a head that a verification gave: a count, a colon and 64 hex digits');

const faultSchema = z.object({
  kind: z.enum(['edited', 'removed', 'inserted', 'signature', 'head', 'effect']),
  recordId: z.string().nullable().describe('The first record that cannot be trusted, where that is known.'),
  message: z.string(),
});

export const verificationSchema = z.object({
  ok: z.boolean(),
  fault: faultSchema.nullable(),
  verified: z.int().describe('How many records fit the chain, up to any fault.'),
  erased: z.int().describe('How many of those have had their content erased.'),
  head: z.string().nullable().describe('Keep it elsewhere, and give it to a later verification.'),
  signedFrom: z.string().nullable().describe('The record from which on every seal is signed with the secret.'),
  unsealed: z.object({ count: z.int(), since: time.nullable() }).describe('The newest records, not yet in the chain.'),
});

export type Verification = z.infer<typeof verificationSchema>;
type Fault = z.infer<typeof faultSchema>;

export interface VerifyOptions {
  secret: string | undefined;
  /** From an earlier verification. */
  head?: string | undefined;
  /** The whole chain is checked, and the answer counts and names only this tenant's records. */
  tenant?: string | undefined;
  signal?: AbortSignal;
}

export async function verifyAudit(sql: Sql, options: VerifyOptions): Promise<Verification> {
  const end = await chainEnd(sql);
  const verifier = new ChainVerifier(options);
  const { tenant } = options;
  const found =
    (await walkChain(sql, verifier, end, options.signal)) ?? verifier.finish(end) ?? (await checkEffects(sql, tenant));
  const fault = found ? await asTold(sql, found, tenant) : null;
  const { count, since } = await recordsAfter(sql, end.lastId, tenant);
  return {
    ok: !fault,
    fault,
    verified: verifier.counted,
    erased: verifier.erased,
    head: fault || verifier.counted === 0 ? null : verifier.head,
    signedFrom: await firstOwn(sql, verifier.signedFrom, tenant),
    unsealed: { count, since: timeOf(since) },
  };
}

async function walkChain(
  sql: Sql,
  verifier: ChainVerifier,
  end: ChainEnd,
  signal?: AbortSignal,
): Promise<Fault | undefined> {
  const stray = await recordBeforeAll(sql);
  if (stray !== undefined) return inserted(stray);
  while (verifier.length < end.length) {
    if (signal?.aborted) throw new Refusal('unavailable', 'INTERRUPTED', 'The verification was cut short. Ask again.');
    const seals = await sealsBetween(sql, verifier.length, end.length, PAGE_RECORDS);
    if (seals.length === 0) return verifier.gap();
    const ids = seals.flatMap(({ recordIds }) => recordIds);
    const records = (await recordTextsBetween(sql, verifier.lastId, Math.max(...ids), ids.length)).values();
    for (const seal of seals) {
      const fault = verifier.pass(seal, records);
      if (fault) return fault;
    }
  }
  return undefined;
}

async function checkEffects(sql: Sql, tenant: string | undefined): Promise<Fault | undefined> {
  const changed = await firstChangedEffect(sql, tenant);
  if (!changed) return undefined;
  const { recordId, callId } = changed;
  const message = `Call ${callId} was changed or removed: its arguments or result are not those that record ${recordId} vouches for.`;
  return faultAt('effect', recordId, message);
}

/** The id of the tenant's first record from this one on. */
async function firstOwn(sql: Sql, from: number | undefined, tenant: string | undefined): Promise<string | null> {
  if (from === undefined || tenant === undefined) return from?.toString() ?? null;
  const where = { tenant, id: { gte: from } };
  return (
    (await sql.auditRecord.findFirst({ where, select: { id: true }, orderBy: { id: 'asc' } }))?.id.toString() ?? null
  );
}

/** A tenant learns of every fault, since any breaks the chain for its later records, and where only if the record is its own. */
async function asTold(sql: Sql, fault: Fault, tenant: string | undefined): Promise<Fault> {
  const { kind, recordId } = fault;
  if (tenant === undefined || kind === 'head') return fault;
  if (recordId !== null && (await sql.auditRecord.count({ where: { id: BigInt(recordId), tenant } }))) return fault;
  const what = kind === 'signature' ? 'is not signed with the server’s secret' : 'has been changed';
  return faultAt(kind, undefined, `The chain ${what}. An operator’s verification says where.`);
}

function faultAt(kind: Fault['kind'], id: number | undefined, message: string): Fault {
  return { kind, recordId: id?.toString() ?? null, message };
}

function inserted(id: number): Fault {
  return faultAt('inserted', id, `Record ${id} was inserted or moved: the chain has no record there.`);
}

class ChainVerifier {
  length = 0;
  lastId = 0;
  /** These two are of the records that the answer tells of. */
  counted = 0;
  erased = 0;
  signedFrom: number | undefined;
  #link = FIRST_LINK;
  /** The link after the last record that was counted. */
  #countedLink = FIRST_LINK;
  #hasMetHead = false;
  /** The first record after the last seal that the secret signed. */
  #unsignedFrom: number | undefined;
  readonly #keptLength: number;
  readonly #keptLink: string | undefined;
  /** The record at which a head of the whole chain should have been met. */
  #keptId = 0;

  constructor(private readonly options: VerifyOptions) {
    const [length = 0, link] = options.head?.split(':') ?? [];
    [this.#keptLength, this.#keptLink] = [Number(length), link];
  }

  get head(): string {
    return `${this.counted}:${this.#countedLink}`;
  }

  pass(
    { start, recordIds, marks, hash, signature }: Seal,
    records: Iterator<RecordText, undefined>,
  ): Fault | undefined {
    const [firstId] = recordIds;
    if (start !== this.length || firstId === undefined) return this.gap();
    for (const [index, id] of recordIds.entries()) {
      const fault = this.#add(id, records.next().value, marks.slice(index * MARK_LENGTH, (index + 1) * MARK_LENGTH));
      if (fault) return fault;
    }
    if (hash !== this.#link)
      return faultAt('edited', firstId, `One of the records ${firstId} to ${this.lastId}, or their seal, was edited.`);

    if (signature !== null && signature === signatureOf(hash, this.options.secret)) {
      this.signedFrom ??= firstId;
      this.#unsignedFrom = undefined;
    } else if (this.signedFrom !== undefined) {
      this.signedFrom = undefined;
      this.#unsignedFrom = firstId;
    }
    return undefined;
  }

  gap(): Fault {
    const place = this.length === 0 ? 'at the start of the chain' : `after record ${this.lastId}`;
    return faultAt('removed', undefined, `A seal was removed ${place}, and perhaps its records with it.`);
  }

  /** What only the end of the chain can show. */
  finish({ signature }: ChainEnd): Fault | undefined {
    if (this.options.head && !this.#hasMetHead) return faultAt('head', undefined, this.#whyHeadIsLost());
    if (this.length === 0 || signature === signatureOf(this.#link, this.options.secret)) return undefined;
    if (this.options.secret === undefined)
      return faultAt('signature', undefined, 'The chain is signed. Set HOLDPOINT_AUDIT_SECRET to check it.');
    const id = this.#unsignedFrom;
    const message =
      id === undefined
        ? 'No seal is signed with HOLDPOINT_AUDIT_SECRET. It is not this chain’s secret, or the chain was rewritten.'
        : `From record ${id} on, the chain is not signed with HOLDPOINT_AUDIT_SECRET. It was rewritten, or the secret was changed.`;
    return faultAt('signature', id, message);
  }

  #whyHeadIsLost(): string {
    if (this.options.tenant !== undefined)
      return 'The chain no longer begins with the records that the given head was taken from.';
    return this.length < this.#keptLength
      ? `The chain has ${this.length} records, and had ${this.#keptLength}: those after record ${this.lastId} were removed.`
      : `The chain up to record ${this.#keptId} is not the one that the given head was taken from.`;
  }

  #add(id: number, record: RecordText | undefined, mark: string): Fault | undefined {
    if (!record || idOf(record.text) > id) return faultAt('removed', id, `Record ${id} was removed or moved.`);
    if (idOf(record.text) < id) return inserted(idOf(record.text));
    if (record.erasure === UNEXPLAINED)
      return faultAt('edited', id, `Record ${id} was edited: it is marked as erased, and no erasure accounts for it.`);
    this.#link = nextLink(this.#link, record.text);
    if (markOf(this.#link) !== mark)
      return faultAt('edited', id, `Record ${id} was edited, or has changed places with another.`);

    this.length++;
    this.lastId = id;
    const { tenant } = this.options;
    if (tenant === undefined || isOfTenant(record.text, tenant)) {
      this.counted++;
      this.#countedLink = this.#link;
      if (record.erasure === ERASED) this.erased++;
    }
    // A link vouches for all before it. A tenant's head counts only its own records, so it may lie further along.
    this.#hasMetHead ||= this.#link === this.#keptLink;
    if (this.length === this.#keptLength) this.#keptId = id;
    return undefined;
  }
}
