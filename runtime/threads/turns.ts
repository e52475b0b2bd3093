/** A thread runs one run at a time, in the order of their turns. */
import type { Sql, Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import type { LockedRun } from '../runs/lock-run.ts';
import { wakeSteps } from '../steps/wake-steps.ts';

/** How a thread row `t` changes when its active run ends. While others wait it stays taken, so that no new run goes before them. */
export const END_TURN = Prisma.sql`
  is_between = t.turns > t.active_turn, active_turn = CASE WHEN t.turns > t.active_turn THEN t.active_turn END`;

export async function endTurn({ sql, after }: Write, { threadId, turn }: LockedRun): Promise<void> {
  const [thread] = await sql.$queryRaw<{ isBetween: boolean }[]>`
    UPDATE threads t SET ${END_TURN} WHERE id = ${threadId}::uuid AND active_turn = ${turn}::int RETURNING is_between AS "isBetween"`;
  if (thread?.isBetween) after.threads.push(threadId);
}

/** The next run is locked before its thread, so what was read is checked afterwards, and read again if it has changed. */
export async function beginNextTurn(write: Write, threadId: string): Promise<void> {
  const { sql, after } = write;
  const [seen] = await sql.$queryRaw<{ activeTurn: number | null; turns: number; nextTurn: number | null }[]>`
    SELECT active_turn AS "activeTurn", turns,
      (SELECT turn FROM runs WHERE thread_id = t.id AND turn > t.active_turn AND finished_at IS NULL ORDER BY turn LIMIT 1) AS "nextTurn"
    FROM threads t WHERE id = ${threadId}::uuid AND is_between`;
  if (!seen) return;
  const { activeTurn, turns, nextTurn } = seen;
  const [next] = await sql.$queryRaw<{ stepId: string }[]>`
    SELECT s.id AS "stepId" FROM runs r JOIN steps s ON s.run_id = r.id AND s.round = 0
    WHERE r.thread_id = ${threadId}::uuid AND r.turn = ${nextTurn}::int AND r.finished_at IS NULL FOR NO KEY UPDATE OF r`;
  if (nextTurn !== null && !next) return void after.threads.push(threadId);
  const { count } = await sql.thread.updateMany({
    where: { id: threadId, isBetween: true, activeTurn, ...(!next && { turns }) },
    data: { isBetween: false, activeTurn: nextTurn },
  });
  if (count === 0) after.threads.push(threadId);
  else if (next) await wakeSteps(write, [next.stepId]);
}

export async function threadsBetweenTurns(sql: Sql, limit: number): Promise<string[]> {
  const rows = await sql.$queryRaw<
    { id: string }[]
  >`SELECT id FROM threads WHERE is_between ORDER BY id LIMIT ${limit}::int`;
  return rows.map(({ id }) => id);
}

/** The runs, posts aside, that have not ended and come before this turn. The latest is first. */
export async function liveRunsBefore(sql: Sql, threadId: string, turn: number): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    SELECT r.id FROM threads t JOIN runs r ON r.thread_id = t.id AND r.turn >= t.active_turn
    WHERE t.id = ${threadId}::uuid AND r.turn < ${turn}::int AND r.finished_at IS NULL AND NOT r.is_post ORDER BY r.turn DESC`;
  return rows.map(({ id }) => id);
}
