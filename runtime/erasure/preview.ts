/** What an erasure would take, found by the same statements and with no lock. */
import { z } from 'zod';
import { userIdText } from '../../engine/text-fields.ts';
import { findThread, type Access } from '../access/ownership.ts';
import type { Sql } from '../db/database.ts';
import { notFound } from '../requests/refusal.ts';
import { runsThatOutlastCancel } from '../runs/outlast-cancel.ts';
import { threadsAndCopies, threadsOfUser, threadsWrittenTo } from './delete-threads.ts';

export const erasurePreviewSchema = z.object({
  threads: z.int(),
  runs: z.int(),
  liveRuns: z.int().describe('Those of the runs that would be cancelled first.'),
  approvals: z.int(),
  payments: z.int().describe('They would leave the ledger.'),
  memories: z.int(),
  schedules: z.int(),
  auditRecords: z.int().describe('They would stay in the chain, and lose their detail.'),
  blockingRunIds: z
    .array(z.string())
    .describe('Runs with an effect to settle or undo. Until they have ended, the erasure is refused.'),
  keptThreads: z.int().describe('Threads that these only wrote to, which would stay.'),
});

export type ErasurePreview = z.infer<typeof erasurePreviewSchema>;

export async function previewThread(sql: Sql, access: Access, threadId: string): Promise<ErasurePreview> {
  const { id } = await findThread(sql, access, threadId);
  return preview(sql, access.tenant, await threadsAndCopies(sql, [id]), null);
}

export async function previewUser(sql: Sql, { tenant }: Access, userId: string): Promise<ErasurePreview> {
  if (!userIdText.safeParse(userId).success) throw notFound('user');
  const found = await preview(sql, tenant, await threadsOfUser(sql, tenant, userId), userId);
  if (found.threads + found.memories + found.schedules === 0) throw notFound('user');
  return found;
}

async function preview(sql: Sql, tenant: string, threadIds: string[], userId: string | null): Promise<ErasurePreview> {
  const blockingRunIds = await runsThatOutlastCancel(sql, threadIds);
  const [counts] = await sql.$queryRaw<[Omit<ErasurePreview, 'threads' | 'keptThreads' | 'blockingRunIds'>]>`
    WITH r AS (SELECT id, is_post, finished_at FROM runs WHERE thread_id = ANY(${threadIds}::uuid[]))
    SELECT (SELECT count(*)::int FROM r WHERE NOT is_post) AS runs,
      (SELECT count(*)::int FROM r WHERE NOT is_post AND finished_at IS NULL AND id <> ALL(${blockingRunIds}::uuid[])) AS "liveRuns",
      (SELECT count(*)::int FROM approvals WHERE run_id = ANY(ARRAY(SELECT id FROM r))) AS approvals,
      (SELECT count(sent_at)::int FROM calls WHERE run_id = ANY(ARRAY(SELECT id FROM r))) AS payments,
      (SELECT count(*)::int FROM memories
       WHERE thread_id = ANY(${threadIds}::uuid[]) OR (tenant = ${tenant} AND user_id = ${userId})) AS memories,
      (SELECT count(*)::int FROM schedules WHERE tenant = ${tenant} AND user_id = ${userId}) AS schedules,
      (SELECT count(*)::int FROM audit_records WHERE run_id = ANY(ARRAY(SELECT id FROM r))) AS "auditRecords"`;
  return {
    threads: threadIds.length,
    ...counts,
    blockingRunIds,
    keptThreads: (await threadsWrittenTo(sql, threadIds)).length,
  };
}
