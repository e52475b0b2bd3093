/** Threads that are made before their first run, labelled and searched. */

import type { Wait } from '../../engine/journal.ts';
import type { Access } from '../access/ownership.ts';
import { allOf, jsonText, openStepsOf, type Sql, type Write } from '../db/database.ts';
import { Prisma, type Thread } from '../db/generated/client.ts';

export const WAITS_FOR_PEOPLE: readonly Wait['kind'][] = ['input', 'approval', 'effect'];
export const THREAD_STATUSES = ['idle', 'busy', 'interrupted', 'error'] as const;

type Metadata = Record<string, unknown>;

export interface ThreadRow extends Pick<Thread, 'id' | 'agent' | 'userId' | 'version' | 'createdAt'> {
  metadata: Metadata | null;
  status: (typeof THREAD_STATUSES)[number];
  /** The run whose turn it is, or else the last. */
  runId: string | null;
  updatedAt: Date;
  stateUpdatedAt: Date;
}

export interface ThreadFilter {
  ids?: string[] | undefined;
  agent?: string | undefined;
  /** Matches the threads whose metadata contains it. */
  metadata?: Metadata | undefined;
  status?: ThreadRow['status'] | undefined;
  orderBy?: keyof ThreadRow;
  isAscending?: boolean;
  limit: number;
  offset?: number;
}

const jsonb = (value: Metadata): Prisma.Sql => Prisma.sql`${jsonText(value)}::text::jsonb`;

/** Makes a thread with no run, unless its id is or was another's. It must be called in a transaction. */
export async function insertThread(
  { sql }: Write,
  { tenant, userId }: Access,
  { id, agent, metadata }: { id: string; agent: string | undefined; metadata: Metadata },
): Promise<'made' | 'exists' | 'erased'> {
  const made = await sql.$executeRaw`
    INSERT INTO threads (id, tenant, agent, user_id, version, turns, metadata)
    VALUES (${id}::uuid, ${tenant}, ${agent ?? null}, ${userId ?? null}, 0, 0, ${jsonb(metadata)}) ON CONFLICT DO NOTHING`;
  if (made === 0) return 'exists';
  // Only now, since the insert may have waited for the erasure.
  if ((await sql.erasedThread.count({ where: { id } })) === 0) return 'made';
  await sql.thread.deleteMany({ where: { id } });
  return 'erased';
}

/** Returns the size that the metadata now has, in characters of JSON. */
export async function mergeThreadMetadata({ sql }: Write, id: string, metadata: Metadata): Promise<number> {
  const [row] = await sql.$queryRaw<{ size: number }[]>`
    UPDATE threads SET metadata = coalesce(metadata, '{}') || ${jsonb(metadata)}, labelled_at = now()
    WHERE id = ${id}::uuid RETURNING length(metadata::text) AS size`;
  return row?.size ?? 0;
}

export function selectThreads(sql: Sql, { tenant, userId }: Access, filter: ThreadFilter): Promise<ThreadRow[]> {
  const { ids, agent, metadata = {}, status, orderBy = 'createdAt', isAscending, limit, offset = 0 } = filter;
  const direction = Prisma.raw(isAscending ? 'ASC' : 'DESC');
  const conditions = allOf([
    Prisma.sql`t.tenant = ${tenant}`,
    userId !== undefined && (userId === null ? Prisma.sql`t.user_id IS NULL` : Prisma.sql`t.user_id = ${userId}`),
    ids && Prisma.sql`t.id = ANY(${ids}::uuid[])`,
    agent && Prisma.sql`t.agent = ${agent}`,
    Object.keys(metadata).length > 0 && Prisma.sql`t.metadata @> ${jsonb(metadata)}`,
  ]);
  return sql.$queryRaw`
    SELECT * FROM (
      SELECT t.id, t.agent, t.user_id AS "userId", t.version, t.metadata, r.id AS "runId", t.created_at AS "createdAt",
        greatest(t.created_at, latest.at) AS "stateUpdatedAt", greatest(t.created_at, latest.at, t.labelled_at) AS "updatedAt",
        CASE WHEN r.status = 'failed' THEN 'error'
             WHEN r.id IS NULL OR r.finished_at IS NOT NULL THEN 'idle'
             WHEN r.status = 'waiting' AND EXISTS (
               SELECT FROM steps, json_array_elements(waits) AS wait
               WHERE ${openStepsOf(Prisma.sql`r.id`)} AND wait->>'kind' = ANY(${WAITS_FOR_PEOPLE}::text[])) THEN 'interrupted'
             ELSE 'busy' END AS status
      FROM threads t
      LEFT JOIN LATERAL (
        (SELECT id, status, finished_at FROM runs
         WHERE thread_id = t.id AND turn >= t.active_turn AND finished_at IS NULL AND NOT is_post ORDER BY turn LIMIT 1)
        UNION ALL (SELECT id, status, finished_at FROM runs WHERE thread_id = t.id AND NOT is_post ORDER BY turn DESC LIMIT 1)
        LIMIT 1
      ) r ON true
      LEFT JOIN LATERAL (
        SELECT coalesce(finished_at, created_at) AS at FROM runs WHERE thread_id = t.id AND turn = t.turns
      ) latest ON true
      WHERE ${conditions}
    ) found ${status ? Prisma.sql`WHERE status = ${status}` : Prisma.empty}
    ORDER BY ${Prisma.raw(`"${orderBy}"`)} ${direction}, id ${direction} LIMIT ${limit}::int OFFSET ${offset}::int`;
}
