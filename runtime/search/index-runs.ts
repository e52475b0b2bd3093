/**
 * The search index follows the audit trail, so that no submission and no step pays for it. A record says that a run has
 * new words, and the run is then read whole. Terms are only ever added, so processes may index the same records at once.
 */
import type { Json } from '../../graph/json.ts';
import { chainEnd, openWriters } from '../audit/chain-rows.ts';
import { listOf, rowsOf, type Sql } from '../db/database.ts';
import type { Runtime } from '../runtime.ts';
import { tenantTerm, termsOfValue, userMessagesIn } from './terms.ts';

const ADDS_WORDS = [
  'run.submitted',
  'run.forked',
  'message.posted',
  'state.updated',
  'approval.requested',
  'approval.edited',
  'tool.started',
  'tool.unknown',
  'interrupt.answered',
];
const PAGE_RECORDS = 5000;
/** Of the inputs that are held in memory at once. */
const BATCH_BYTES = 2 ** 22;
const MOST_CALLS = 1000;

/** The id of the last record that has been indexed for good, and of the last that there is. */
export async function indexProgress(sql: Sql): Promise<{ throughId: number; newestId: number }> {
  const [progress] = await sql.$queryRaw<[{ throughId: number; newestId: number }]>`
    SELECT coalesce((SELECT through_id FROM search_progress), 0)::float8 AS "throughId",
           coalesce((SELECT max(id) FROM audit_records), 0)::float8 AS "newestId"`;
  return progress;
}

/** Indexes the records that there are now. Returns false if `withinMs` was too short for that. */
export async function catchUp(runtime: Runtime, withinMs: number): Promise<boolean> {
  const { db, writer } = runtime;
  const deadline = performance.now() + withinMs;
  const { throughId, newestId } = await indexProgress(db);
  if (throughId >= newestId) return true;
  // An open transaction may yet commit a lower id. None can below the last seal, so what follows that is read again.
  const settledId = (await openWriters(db)).length === 0 ? newestId : Math.min(newestId, (await chainEnd(db)).lastId);

  for (let afterId = throughId; afterId < newestId;) {
    if (performance.now() > deadline) return false;
    const { lastId, runIds } = await nextRecords(db, afterId, newestId);
    for (const batch of await inBatches(db, runIds)) {
      const rows = (await readWords(db, batch)).map(termsOf);
      await writer.statement('upkeep', ({ sql }) => addTerms(sql, rows));
    }
    afterId = lastId;
    await writer.statement('upkeep', ({ sql }) => saveProgress(sql, Math.min(lastId, settledId)));
  }
  return true;
}

async function nextRecords(sql: Sql, afterId: number, newestId: number): Promise<{ lastId: number; runIds: string[] }> {
  const [page] = await sql.$queryRaw<[{ lastId: number; runIds: string[] }]>`
    SELECT coalesce(max(id), ${newestId}::bigint)::float8 AS "lastId",
      coalesce(json_agg(DISTINCT run_id) FILTER (WHERE action = ANY(${ADDS_WORDS}::text[])), '[]') AS "runIds"
    FROM (SELECT id, run_id, action FROM audit_records WHERE id > ${afterId}::bigint AND id <= ${newestId}::bigint
          ORDER BY id LIMIT ${PAGE_RECORDS}::int) AS page`;
  return page;
}

async function inBatches(sql: Sql, runIds: string[]): Promise<string[][]> {
  if (runIds.length === 0) return [];
  const batches = await sql.$queryRaw<{ ids: string[] }[]>`
    SELECT json_agg(id) AS ids FROM (
      SELECT id, sum(octet_length(input::text)) OVER (ORDER BY id) / ${BATCH_BYTES}::int AS batch
      FROM runs WHERE id = ANY(${listOf(runIds, 'uuid')})
    ) AS sized GROUP BY batch`;
  return batches.map(({ ids }) => ids);
}

interface Words {
  id: string;
  tenant: string;
  /** Its id, user, metadata and thread. Also the thread that opened its own, since the two are erased together. */
  names: Json;
  /** Of its effects, gated calls and answered questions. */
  calls: Json;
  input: Json;
}

function readWords(sql: Sql, runIds: string[]): Promise<Words[]> {
  return sql.$queryRaw`
    SELECT id, tenant, input,
      json_build_array(id, user_id, metadata, thread_id, (SELECT key FROM threads WHERE id = r.thread_id),
        (SELECT json_build_array(id, key) FROM threads WHERE r.turn = 1 AND id = r.parent_thread_id)) AS names,
      (SELECT json_agg(words) FROM (
         SELECT CASE WHEN kind = 'interrupt' THEN result ELSE json_build_array(c.id, args, sent_args, approved) END AS words
         FROM calls c, LATERAL (SELECT json_agg(json_build_array(id, args)) AS approved FROM approvals WHERE call_id = c.id) AS a
         WHERE run_id = r.id AND (effect IS NOT NULL OR approved IS NOT NULL OR kind = 'interrupt')
         ORDER BY created_at DESC LIMIT ${MOST_CALLS}::int) AS latest) AS calls
    FROM runs r WHERE id = ANY(${listOf(runIds, 'uuid')})`;
}

function termsOf({ id, tenant, names, calls, input }: Words): object {
  const terms = new Set([tenantTerm(tenant), ...termsOfValue([names, input]), ...termsOfValue(calls)]);
  return { id, terms: [...terms], said: termsOfValue(userMessagesIn(input)) };
}

/** The lock leaves out a run that was erased after it was read. */
async function addTerms(sql: Sql, rows: object[]): Promise<void> {
  await sql.$executeRaw`
    WITH b AS (
      SELECT * FROM ${rowsOf(rows, 'id uuid, terms text[], said text[]')}
    ), kept AS (
      SELECT id FROM runs WHERE id = ANY(ARRAY(SELECT id FROM b)) ORDER BY id FOR KEY SHARE
    )
    INSERT INTO run_terms AS t (run_id, terms, said) SELECT id, terms, said FROM b JOIN kept USING (id) ORDER BY id
    ON CONFLICT (run_id) DO UPDATE SET terms = ARRAY(SELECT DISTINCT unnest(t.terms || excluded.terms))
    WHERE EXISTS (SELECT unnest(excluded.terms) EXCEPT SELECT unnest(t.terms))`;
}

async function saveProgress(sql: Sql, throughId: number): Promise<void> {
  await sql.$executeRaw`
    INSERT INTO search_progress AS p (through_id) VALUES (${throughId}::bigint)
    ON CONFLICT (id) DO UPDATE SET through_id = excluded.through_id WHERE p.through_id < excluded.through_id`;
}
