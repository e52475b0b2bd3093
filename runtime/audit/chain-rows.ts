import type { Sql } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';

/** Follows the text of a record whose content is gone, though nothing says that its run was erased. */
export const UNEXPLAINED = 'unexplained';
export const ERASED = 'erased';

/** The digest of the content that erasing drops, for a row `r` of `audit_records`. */
export const CONTENT_DIGEST = Prisma.sql`
  sha256(uuid_send(r.salt) || convert_to(to_json(r.actor)::text || coalesce(r.detail::text, ''), 'UTF8'))`;

/** An end user's name is content, and goes when it is erased. Staff stay answerable by theirs. */
export const LASTING_ACTOR = Prisma.sql`CASE WHEN r.actor LIKE 'user:%' THEN 'user:' ELSE r.actor END`;

/** An audit record as one line of text. */
export interface RecordText {
  /** What the chain hashes. It begins with the record's id. Its form can never change. */
  text: string;
  erasure: typeof ERASED | typeof UNEXPLAINED | undefined;
}

/** The records come joined in one string, because decoding a row costs more than hashing it. */
export async function recordTextsBetween(
  sql: Sql,
  afterId: number,
  lastId: number,
  limit: number,
): Promise<RecordText[]> {
  const [{ texts }] = await sql.$queryRaw<[{ texts: string | null }]>`
    SELECT string_agg(concat_ws(' ',
      id, floor(extract(epoch FROM at) * 1000), to_json(tenant), coalesce(run_id::text, '-'), coalesce(step_id::text, '-'),
      to_json(${LASTING_ACTOR}), to_json(action), encode(coalesce(${CONTENT_DIGEST}, digest), 'hex')
    ) || CASE
      WHEN salt IS NOT NULL THEN ''
      WHEN detail IS NULL AND actor = ${LASTING_ACTOR}
        AND (SELECT true FROM audit_records WHERE run_id = r.run_id AND action = 'run.erased' AND id > r.id LIMIT 1)
        AND (SELECT true FROM runs WHERE id = r.run_id) IS NULL
        THEN chr(9) || ${ERASED}::text
      ELSE chr(9) || ${UNEXPLAINED}::text
    END, chr(10) ORDER BY id) AS texts
    FROM (SELECT * FROM audit_records WHERE id > ${afterId}::bigint AND id <= ${lastId}::bigint ORDER BY id LIMIT ${limit}::int) AS r`;
  return (texts?.split('\n') ?? []).map((joined) => {
    const [text = '', erasure] = joined.split('\t');
    return { text, erasure: erasure as RecordText['erasure'] };
  });
}

export interface Seal {
  /** How many records come before it. */
  start: number;
  recordIds: number[];
  /** In hex. */
  marks: string;
  hash: string;
  signature: string | null;
}

export interface ChainEnd {
  /** How many records are sealed. */
  length: number;
  lastId: number;
  hash: string | null;
  signature: string | null;
  /** The highest id among all committed records, sealed or not. */
  newestId: number;
}

export async function chainEnd(sql: Sql): Promise<ChainEnd> {
  const [end] = await sql.$queryRaw<[ChainEnd]>`
    SELECT coalesce(start + cardinality(record_ids), 0)::float8 AS length, hash, signature,
           coalesce(record_ids[cardinality(record_ids)], 0)::float8 AS "lastId", coalesce(newest.id, 0)::float8 AS "newestId"
    FROM (SELECT max(id) AS id FROM audit_records) AS newest
    LEFT JOIN (SELECT * FROM audit_seals ORDER BY start DESC LIMIT 1) AS last ON true`;
  return end;
}

/** The next seals that start at `from` or later and before `to`: about `records` records' worth. */
export function sealsBetween(sql: Sql, from: number, to: number, records: number): Promise<Seal[]> {
  return sql.$queryRaw`
    SELECT start::float8, coalesce(to_json(record_ids), '[]') AS "recordIds", encode(marks, 'hex') AS marks, hash, signature
    FROM audit_seals WHERE start >= ${from}::bigint
      AND start < least(${to}::bigint, (SELECT min(start) FROM audit_seals WHERE start >= ${from}::bigint) + ${records}::int)
    ORDER BY audit_seals.start`;
}

/** Returns false if another sealer came first. */
export async function insertSeal(sql: Sql, seal: Seal): Promise<boolean> {
  const inserted = await sql.$executeRaw`
    INSERT INTO audit_seals (start, record_ids, marks, hash, signature)
    VALUES (${seal.start}::bigint, ${`{${seal.recordIds.join()}}`}::text::bigint[], decode(${seal.marks}, 'hex'), ${seal.hash}, ${seal.signature})
    ON CONFLICT DO NOTHING`;
  return inserted === 1;
}

/** The open transactions that may have taken an id: whoever inserts holds this lock from before it takes one until it ends. */
export async function openWriters(sql: Sql): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    SELECT virtualtransaction AS id /* never null: id */ FROM pg_locks
    WHERE relation = 'audit_records'::regclass AND mode = 'RowExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
  return rows.map(({ id }) => id);
}

export async function recordsAfter(
  sql: Sql,
  id: number,
  tenant: string | undefined,
): Promise<{ count: number; since: Date | null }> {
  const { _count, _min } = await sql.auditRecord.aggregate({
    where: { id: { gt: id }, tenant },
    _count: true,
    _min: { at: true },
  });
  return { count: _count, since: _min.at };
}

/** The sealer starts above zero, so no record of ours is ever at or below it. */
export async function recordBeforeAll(sql: Sql): Promise<number | undefined> {
  const record = await sql.auditRecord.findFirst({ where: { id: { lte: 0 } }, select: { id: true } });
  return record ? Number(record.id) : undefined;
}

export async function recordRekeying(sql: Sql, isKeyed: boolean): Promise<void> {
  const data = { tenant: OPERATOR_TENANT, actor: 'system', action: 'audit.rekeyed', detail: { isKeyed } };
  await sql.auditRecord.createMany({ data });
}
