/** Which of a thread's checkpoints belongs to which step of a run. */
import type { Sql } from '../db/database.ts';

/** How far a run has come: the ordinal of the last step that had succeeded, and the checkpoint then, if it had one. */
export interface Progress {
  ordinal: number;
  checkpoint: number | null;
}

/** The checkpoint that holds a run's input and nothing of its nodes. Null until the input has been taken in. */
export async function openingCheckpoint(sql: Sql, runId: string): Promise<number | null> {
  const [row] = await sql.$queryRaw<{ seq: number | null }[]>`
    SELECT coalesce((SELECT checkpoint FROM steps WHERE run_id = r.id AND round = 1 LIMIT 1), checkpoint) AS seq
    FROM runs r WHERE id = ${runId}::uuid`;
  return row?.seq ?? null;
}

/** The checkpoint that a step wrote, which it did if it was the last of its round to succeed. */
export async function checkpointWrittenBy(sql: Sql, stepId: string): Promise<number | undefined> {
  const [row] = await sql.$queryRaw<{ seq: number }[]>`
    SELECT s.checkpoint + 1 AS seq FROM steps s JOIN runs r ON r.id = s.run_id
    WHERE s.id = ${stepId}::uuid AND r.checkpoint > s.checkpoint AND NOT EXISTS (
      SELECT FROM steps WHERE run_id = s.run_id AND round = s.round AND ordinal > s.ordinal)`;
  return row?.seq;
}

/** Where a run stood when it had written this checkpoint. Undefined unless one of its nodes wrote it. */
export async function progressAt(sql: Sql, runId: string, checkpoint: number): Promise<Progress | undefined> {
  const where = { runId, checkpoint: checkpoint - 1, run: { checkpoint: { gte: checkpoint } } };
  const { ordinal } = (await sql.step.aggregate({ where, _max: { ordinal: true } }))._max;
  return ordinal === null ? undefined : { ordinal, checkpoint };
}
