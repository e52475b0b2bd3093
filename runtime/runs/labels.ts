/** A run is found by its metadata through labels: a digest of its tenant with each name and value at the top of that object. */
import { Prisma } from '../db/generated/client.ts';

/** `value` is text, so 42 and "42" are one label, as they are in a URL. Stored labels depend on this form. */
export function labelOf(tenant: Prisma.Sql, name: Prisma.Sql, value: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`left(encode(sha256(convert_to(json_build_array(${tenant}, ${name}, ${value})::text, 'UTF8')), 'hex'), 32)::uuid`;
}

/** Stores the labels of `runs`, a table with an `id`, a `tenant` and `metadata`. No text can hold NUL or half a surrogate pair. */
export function insertLabels(runs: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`
    INSERT INTO run_labels (label, run_id)
    SELECT ${labelOf(Prisma.sql`tenant`, Prisma.sql`field.key`, Prisma.sql`field.value`)}, id
    FROM ${runs}, json_each_text(regexp_replace(metadata::text, '(\\\\\\\\)|\\\\u0000|\\\\ud[89a-f][0-9a-f]{2}', '\\1', 'g')::json) AS field
    WHERE metadata::text <> '{}' AND field.value IS NOT NULL ON CONFLICT DO NOTHING`;
}
