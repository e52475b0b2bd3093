/**
 * Both searches begin in an index that is keyed by the owner, so other users' notes can neither slow them nor crowd the
 * owner's out, as they do where one graph of neighbours is filtered afterwards. Both then check the owner of each row.
 */
import type { Embedding, Recalled } from '../../sdk/memory/store.ts';
import { termsOfQuery } from '../../sdk/memory/terms.ts';
import { TRANSACTION, type Sql } from '../db/database.ts';
import { Prisma, type PrismaClient } from '../db/generated/client.ts';
import { IS_LIVE, isOwnedBy, ownerKey, termKeys, type Owner } from './memory-rows.ts';
import { similarityTo, sketchOf } from './vectors.ts';

/** How many notes a rough first pass hands to the exact second. */
const CANDIDATES = 200;
const SAMPLE = 20 * CANDIDATES;

type Row = Omit<Recalled, 'rememberedAt'> & { writtenAt: Date };

/** Reads all of the owner's sketches from the index alone, and ranks the closest by their whole vectors. */
export async function findByMeaning(
  db: PrismaClient,
  owner: Owner,
  { model, vector }: Embedding,
  limit: number,
): Promise<Recalled[]> {
  const distances = Prisma.sql`
    SELECT id, sketch <~> (SELECT ${sketchOf(vector)}) AS distance FROM memories
    WHERE owner = ${ownerKey(owner)} AND embedded_by = ${model} AND ${IS_LIVE}`;
  // The closest of all are no further off than the closest of a sample, so most notes need never reach the sort.
  const furthest = Prisma.sql`
    SELECT max(distance) FROM (
      SELECT distance FROM (${distances} LIMIT ${SAMPLE}::int) AS sample ORDER BY distance LIMIT ${CANDIDATES}::int) AS closest`;
  const rows = await byIndex(
    db,
    (sql) => sql.$queryRaw<Row[]>`
    SELECT id, content AS text, written_at AS "writtenAt", ${similarityTo(vector)} AS similarity
    FROM memories
    WHERE ${isOwnedBy(owner)} AND cardinality(embedding) = ${vector.length}::int AND id = ANY(ARRAY(
      SELECT id FROM (${distances}) AS notes WHERE distance <= (${furthest}) ORDER BY distance LIMIT ${CANDIDATES}::int))
    ORDER BY similarity DESC, id DESC LIMIT ${limit}::int`,
  );
  return rows.map(recalled);
}

/**
 * Ranks notes by the terms that they share with the query, a rare term counting for more. Each term nominates only so
 * many notes, which keeps a common one cheap, and notes that have all the terms are nominated too.
 */
export async function findByWords(db: PrismaClient, owner: Owner, text: string, limit: number): Promise<Recalled[]> {
  const rows = await byIndex(
    db,
    (sql) => sql.$queryRaw<Row[]>`
    WITH postings AS (
      SELECT term, id, ln(1 + ${CANDIDATES}::float8 / count(*) OVER (PARTITION BY term)) AS weight
      FROM unnest(${termKeys(owner, termsOfQuery(text))}) AS term,
        LATERAL (SELECT id FROM memories WHERE terms @> ARRAY[term] AND ${IS_LIVE} LIMIT ${CANDIDATES}::int) AS holders
    ), weights AS MATERIALIZED (
      SELECT DISTINCT term, weight FROM postings
    ), candidates AS (
      (SELECT id FROM postings GROUP BY id ORDER BY sum(weight) DESC, id DESC LIMIT ${CANDIDATES}::int)
      UNION (SELECT id FROM memories WHERE EXISTS (SELECT FROM weights) AND terms @> ARRAY(SELECT term FROM weights)
             AND ${IS_LIVE} LIMIT ${CANDIDATES}::int)
    )
    SELECT id, content AS text, written_at AS "writtenAt", NULL::float8 AS similarity
    FROM memories WHERE ${isOwnedBy(owner)} AND id = ANY(ARRAY(SELECT id FROM candidates))
    ORDER BY (SELECT sum(weight) FROM weights WHERE term = ANY(terms)) DESC, written_at DESC LIMIT ${limit}::int`,
  );
  return rows.map(recalled);
}

export function unembeddedNotes(
  db: PrismaClient,
  owner: Owner,
  model: string,
  limit: number,
): Promise<{ id: string; text: string }[]> {
  // An index finds the two ranges at once, where for `<>` it would read every note.
  const side = (comparison: '<' | '>'): Prisma.Sql => Prisma.sql`
    SELECT id FROM memories WHERE owner = ${ownerKey(owner)} AND embedded_by ${Prisma.raw(comparison)} ${model} AND ${IS_LIVE}`;
  return byIndex(
    db,
    (sql) => sql.$queryRaw<{ id: string; text: string }[]>`
    SELECT id, content AS text FROM memories
    WHERE ${isOwnedBy(owner)} AND id = ANY(ARRAY(${side('<')} UNION ALL ${side('>')} LIMIT ${limit}::int))`,
  );
}

/** The planner cannot know how many notes a term or an owner has, and under a limit it would bet on reading the table. */
function byIndex<Found>(db: PrismaClient, query: (sql: Sql) => Promise<Found[]>): Promise<Found[]> {
  return db.$transaction(async (sql) => {
    // Parallel workers take longer to start than they save.
    await sql.$executeRaw`
      SELECT FROM set_config('enable_seqscan', 'off', true) a, set_config('max_parallel_workers_per_gather', '0', true) b`;
    return query(sql);
  }, TRANSACTION);
}

function recalled({ writtenAt, ...note }: Row): Recalled {
  return { ...note, rememberedAt: writtenAt.toISOString() };
}
