/** The pending approvals that one person can still sign, most urgent first. */
import { whyIneligible, type Eligibility, type Person } from '../../engine/calls/eligibility.ts';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import type { Sql } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

/** A place in the queue: the three values of `URGENCY`. */
export const QUEUE_CURSOR = /^[0-2]_\d{1,15}_[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const CALM = Prisma.sql`2 - a.overdue`;
/** What never expires comes after any date that a request can name. */
const EXPIRY = Prisma.sql`coalesce((extract(epoch FROM a.expires_at) * 1000)::bigint, 999999999999999)`;
const URGENCY = Prisma.sql`${CALM}, ${EXPIRY}, a.id`;

export interface Listed {
  id: string;
  cursor: string;
}

/** `matching` is a condition on a row `a` of approvals. */
export async function ownQueue(
  sql: Sql,
  person: Person,
  matching: Prisma.Sql,
  { cursor, count }: { cursor: string | undefined; count: number },
): Promise<Listed[]> {
  const queue: Listed[] = [];
  for (let place = cursor; ;) {
    const [calm, expiry, id] = place?.split('_') ?? [];
    const rows = await sql.$queryRaw<(Listed & Eligibility & { signers: string[]; keyMakers: string[] })[]>`
      SELECT a.id, concat_ws('_', ${URGENCY}) AS cursor, a.roles::text[] AS roles, a.groups /* never null: groups */, a.required, a.barred, signers,
             a.key_makers AS "keyMakers" /* never null: keyMakers */
      FROM approvals a, LATERAL (SELECT ARRAY(SELECT by FROM decisions WHERE approval_id = a.id AND revision = a.revision) AS signers) AS signed
      WHERE ${matching} AND a.status = 'pending' AND (a.expires_at IS NULL OR a.expires_at > now())
        AND ${person.role} = ANY(a.roles::text[]) AND (cardinality(a.groups) = 0 OR a.groups && ${person.groups ?? []}::text[])
        AND a.barred IS DISTINCT FROM ${person.name} AND ${person.name} <> ALL(signers)
        ${place ? Prisma.sql`AND (${URGENCY}) > (${calm}::int, ${expiry}::bigint, ${id}::uuid)` : Prisma.empty}
      ORDER BY ${URGENCY} LIMIT ${count}::int`;
    // SQL has left out the person's name as they spell it now. Other spellings are known only here.
    queue.push(
      ...rows.filter(
        (row) => !whyIneligible(person, row, true) && !row.signers.some((by) => isSamePerson(by, person.name)),
      ),
    );
    if (rows.length < count || queue.length >= count) return queue.slice(0, count);
    place = rows.at(-1)?.cursor;
  }
}
