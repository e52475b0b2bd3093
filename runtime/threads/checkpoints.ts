import type { Changes } from '../../graph/changes.ts';
import type { Sql } from '../db/database.ts';

export interface CheckpointRow {
  version: number;
  /** The whole state if `isSnapshot`, else the round's changes. As text, whose length is what it weighs. */
  body: string;
  isSnapshot: boolean;
}

/** What it takes to get from checkpoint `after` to checkpoint `upTo`: the rows between, from the last snapshot among them on. */
export function checkpointsBetween(sql: Sql, threadId: string, after: number, upTo: number): Promise<CheckpointRow[]> {
  return sql.$queryRaw`
    SELECT version, coalesce(snapshot, changes)::text AS body, snapshot IS NOT NULL AS "isSnapshot" FROM checkpoints
    WHERE thread_id = ${threadId}::uuid AND seq <= ${upTo}::int AND seq >= coalesce(
      (SELECT max(seq) FROM checkpoints
       WHERE thread_id = ${threadId}::uuid AND seq > ${after}::int AND seq <= ${upTo}::int AND snapshot IS NOT NULL),
      ${after}::int + 1)
    ORDER BY seq`;
}

export async function lastCheckpoint(sql: Sql, threadId: string): Promise<number> {
  return (await sql.checkpoint.aggregate({ where: { threadId }, _max: { seq: true } }))._max.seq ?? 0;
}

export async function changesAt(sql: Sql, threadId: string, seqs: number[]): Promise<Map<number, Changes>> {
  const rows = await sql.checkpoint.findMany({
    where: { threadId, seq: { in: seqs } },
    select: { seq: true, changes: true },
  });
  return new Map(rows.map(({ seq, changes }) => [seq, changes as Changes]));
}
