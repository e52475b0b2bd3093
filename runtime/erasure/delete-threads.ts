import type { RunSummary } from '../../sdk/runs.ts';
import { CONTENT_DIGEST, LASTING_ACTOR } from '../audit/chain-rows.ts';
import type { Actor } from '../audit/record.ts';
import { json, type Sql, type Write } from '../db/database.ts';
import type { Prisma } from '../db/generated/client.ts';
import { eraseEventsOf } from '../events/event-rows.ts';
import { conflict } from '../requests/refusal.ts';
import { wakeWatchers } from '../runs/awaited-runs.ts';
import { cancelRun } from '../runs/end-run.ts';

/** Well under the second for which PostgreSQL waits before it looks for a deadlock, and ends a transaction of its choice. */
const GIVE_WAY_AFTER = '200ms';

/** Threads with the copies of their content: their forks, the threads that their runs opened, and so on from those. */
export async function threadsAndCopies(sql: Sql, threadIds: string[]): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE family AS (
      SELECT id FROM threads WHERE id = ANY(${threadIds}::uuid[])
      UNION SELECT made.id FROM family, LATERAL (
        SELECT id FROM threads WHERE forked_from = family.id
        UNION ALL SELECT thread_id FROM runs WHERE parent_thread_id = family.id AND turn = 1
      ) AS made
    )
    SELECT id FROM family`;
  return rows.map(({ id }) => id);
}

export async function threadsOfUser(sql: Sql, tenant: string, userId: string): Promise<string[]> {
  return (await sql.thread.findMany({ where: { tenant, userId }, select: { id: true } })).map(({ id }) => id);
}

/** Other threads on which these started a run or posted a message. */
export async function threadsWrittenTo(sql: Sql, threadIds: string[]): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT thread_id AS id FROM runs
    WHERE parent_thread_id = ANY(${threadIds}::uuid[]) AND thread_id <> ALL(${threadIds}::uuid[])`;
  return rows.map(({ id }) => id);
}

export interface ThreadsToDelete {
  threadIds: string[];
  runIds: string[];
}

/**
 * Ends the runs of the threads that `find` gives, and locks it all. A run, a fork or a thread may be added until the locks
 * are held, so it looks again until it finds nothing new. Those late locks, and the slots of one run after another, cannot
 * be taken in order. So past its first locks an erasure waits only briefly, and `gaveWay` says that it must start again.
 */
export async function stopThreads(
  write: Write,
  find: (sql: Sql) => Promise<string[]>,
  actor: Actor,
): Promise<ThreadsToDelete> {
  const { sql } = write;
  const threads = new Set<string>();
  const runs = new Set<string>();
  for (;;) {
    const all = await find(sql);
    const countBefore = threads.size + runs.size;
    const live: string[] = [];
    // A locked run starts no other, so only new threads are followed. Else a chain would grow faster than it was read.
    for (let found = all; found.length > 0;) {
      for (const id of found) threads.add(id);
      for (const { id, isLive } of await lockRunsOf(sql, found)) {
        runs.add(id);
        if (isLive) live.push(id);
      }
      found = (await threadsAndCopies(sql, found)).filter((id) => !threads.has(id));
    }
    if (threads.size + runs.size === countBefore) return { threadIds: all, runIds: [...runs] };
    for (const id of live) await stopRun(write, id, actor);
    await sql.$executeRaw`SELECT FROM threads WHERE id = ANY(${[...threads]}::uuid[]) ORDER BY id FOR UPDATE`;
  }
}

async function lockRunsOf(sql: Sql, threadIds: string[]): Promise<{ id: string; isLive: boolean }[]> {
  const runs = await sql.$queryRaw<{ id: string; isLive: boolean }[]>`
    SELECT id, finished_at IS NULL AS "isLive" FROM runs WHERE thread_id = ANY(${threadIds}::uuid[]) ORDER BY id FOR UPDATE`;
  await sql.$executeRaw`SELECT set_config('lock_timeout', ${GIVE_WAY_AFTER}, true)`;
  return runs;
}

export function gaveWay({ message }: Error): boolean {
  return /55P03|lock timeout|deadlock/.test(message);
}

/** The record of an effect that is under way is all that keeps it from being lost or sent twice. */
async function stopRun(write: Write, id: string, actor: Actor): Promise<void> {
  await cancelRun(write, id, actor);
  const live = await write.sql.run.findFirst({ where: { id, finishedAt: null }, select: { undo: true } });
  if (!live) return;
  if (live.undo)
    throw conflict(
      'EFFECT_UNSETTLED',
      `Run ${id} has effects to undo, so nothing was erased. Cancel it, and wait for it to end.`,
    );
  throw conflict(
    'EFFECT_UNSETTLED',
    `Run ${id} has an effect whose outcome is not yet known, so nothing was erased. Wait for it, or resolve it.`,
  );
}

/** `ctx.getRun`, `ctx.listRuns` and `ctx.waitForRun` record what they read, so the user's other runs hold copies. */
export async function forgetReadsOf({ sql }: Write, runIds: string[], tenant: string): Promise<void> {
  const users = await sql.$queryRaw<
    { userId: string | null }[]
  >`SELECT DISTINCT user_id AS "userId" FROM runs WHERE id = ANY(${runIds}::uuid[])`;
  const erased = new Set(runIds);
  for (const { userId } of users) {
    const where = {
      kind: 'run',
      name: { in: ['getRun', 'listRuns', 'waitForRun'] },
      status: 'succeeded',
      run: { tenant, userId },
    } satisfies Prisma.CallWhereInput;
    for (const { id, result } of await sql.call.findMany({ where, select: { id: true, result: true } })) {
      const read = [(result ?? []) as RunSummary | RunSummary[]].flat();
      const kept = read.filter((run) => !erased.has(run.id));
      if (kept.length === read.length) continue;
      await sql.$executeRaw`UPDATE calls SET result = ${json(Array.isArray(result) ? kept : null)} WHERE id = ${id}::uuid`;
    }
  }
}

export async function deleteThreads(
  write: Write,
  { threadIds, runIds }: ThreadsToDelete,
  tenant: string,
  actor: Actor,
): Promise<void> {
  const { sql } = write;
  await wakeWatchers(write, runIds);
  await eraseEventsOf(write, runIds);
  await sql.$executeRaw`UPDATE allowance_uses SET key = NULL WHERE run_id = ANY(${runIds}::uuid[])`;
  // A key that was freed would let a late repeat of its request run again.
  await sql.$executeRaw`UPDATE submissions SET run_id = NULL, body_digest = NULL WHERE run_id = ANY(${runIds}::uuid[])`;
  await sql.$executeRaw`
    WITH erased AS (DELETE FROM threads WHERE id = ANY(${threadIds}::uuid[]) RETURNING id)
    INSERT INTO erased_threads SELECT id FROM erased`;
  await sql.$executeRaw`DELETE FROM deliveries WHERE run_id = ANY(${runIds}::uuid[])`;
  await sql.$executeRaw`
    UPDATE audit_records r SET digest = ${CONTENT_DIGEST}, actor = ${LASTING_ACTOR}, detail = NULL, salt = NULL
    WHERE run_id = ANY(${runIds}::uuid[]) AND salt IS NOT NULL`;
  // Verification accepts a digest in place of content only where one of these follows it.
  await sql.$executeRaw`
    INSERT INTO audit_records (tenant, run_id, actor, action)
    SELECT ${tenant}, id, ${actor}, 'run.erased' FROM unnest(${runIds}::uuid[]) AS id`;
}
