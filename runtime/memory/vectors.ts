/** Vectors are stored as `real[]`, and cast only to be compared. So the schema is the same with pgvector and without. */
import { messageOf } from '../../graph/errors.ts';
import { TRANSACTION } from '../db/database.ts';
import { Prisma, type PrismaClient } from '../db/generated/client.ts';

/** Two processes that start together would both try to create the extension, and one would fail. */
const EXTENSION_LOCK = 72_707_370;
const SKETCH_BITS = 1024;

/** Returns why pgvector cannot be used, or nothing if it can. */
export async function enableVectors(db: PrismaClient): Promise<string | undefined> {
  const refusal = await db
    .$transaction(async (sql) => {
      await sql.$executeRaw`SELECT FROM pg_advisory_xact_lock(${EXTENSION_LOCK}::int)`;
      await sql.$executeRaw`CREATE EXTENSION IF NOT EXISTS vector`;
    }, TRANSACTION)
    .then(() => 'It must be version 0.7 or later, and on the search path.', messageOf);
  const [{ isUsable }] = await db.$queryRaw<[{ isUsable: boolean }]>`
    SELECT to_regprocedure('hamming_distance(bit, bit)') IS NOT NULL AS "isUsable"`;
  return isUsable ? undefined : refusal.trim().split('\n').join(' ');
}

export function realArray(vector: number[] | undefined): Prisma.Sql {
  return Prisma.sql`${vector ? `{${vector.join(',')}}` : null}::text::real[]`;
}

/** The cosine of a row's `embedding` with this vector. As a subquery, the vector is parsed once. */
export function similarityTo(vector: number[]): Prisma.Sql {
  return Prisma.sql`1 - (embedding::vector <=> (SELECT ${realArray(vector)}::vector))`;
}

/** The signs of a vector's first values. The more of them two vectors share, the smaller the angle between them. */
export function sketchOf(vector: number[] | undefined): Prisma.Sql {
  const signs = vector?.slice(0, SKETCH_BITS).map((value) => (value > 0 ? '1' : '0'));
  return Prisma.sql`${signs?.join('').padEnd(SKETCH_BITS, '0') ?? null}::text::bit(${Prisma.raw(String(SKETCH_BITS))})`;
}
