import { CALL_DIGEST } from '../calls/read-calls.ts';
import type { Sql } from '../db/database.ts';

/**
 * The first record of an effect whose stored arguments or result are no longer what the trail last said of them. It is
 * one statement, so that an effect that is under way is seen with its records.
 */
export async function firstChangedEffect(
  sql: Sql,
  tenant: string | undefined,
): Promise<{ recordId: number; callId: string } | undefined> {
  // Read as text, since PostgreSQL cannot take a field out of JSON that holds a NUL anywhere.
  const [changed] = await sql.$queryRaw<{ recordId: number; callId: string }[]>`
    WITH said AS (
      SELECT DISTINCT ON (call_id) id, call_id, digest FROM (
        SELECT id, substring(detail::text FROM '^\\{"callId":"([0-9a-f-]{36})"')::uuid AS call_id,
               substring(detail::text FROM ',"digest":"([0-9a-f]{64})"\\}$') AS digest
        FROM audit_records WHERE (action LIKE 'tool.%' OR action LIKE 'effect.%') AND tenant = coalesce(${tenant ?? null}::text, tenant)
      ) AS records
      WHERE digest IS NOT NULL ORDER BY call_id, id DESC
    )
    SELECT said.id::float8 AS "recordId", call_id AS "callId" FROM said LEFT JOIN calls c ON c.id = call_id
    WHERE c.id IS NULL OR c.effect IS NULL OR ${CALL_DIGEST} <> said.digest ORDER BY said.id LIMIT 1`;
  return changed;
}
