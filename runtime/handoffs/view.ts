import { z } from 'zod';
import type { HandoffRequest } from '../../sdk/runs.ts';
import { agentOfThread, checkedId, found, refuseForeign, type Access } from '../access/ownership.ts';
import { allOf, instant } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { paging, timeCursor, timeCursorOf, toPage, type Page } from '../requests/paging.ts';
import { time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { historySearch, matchesSearch } from '../search/word-match.ts';
import { conversationsOf } from './conversation.ts';

const handoffStatus = z.enum(['open', 'released']);

export const handoffSchema = z.object({
  id: z.string(),
  threadId: z.string(),
  conversationId: z
    .string()
    .nullable()
    .describe('The thread that replies go to: its own, or the one that started its run.'),
  unanswered: z.int().describe('How many messages the customer has sent since, with no reply from staff after them.'),
  runId: z.string(),
  agent: z.string(),
  userId: z.string().nullable(),
  status: handoffStatus,
  reason: z.string(),
  summary: z.string().describe('What was asked, tried and failed.'),
  createdAt: time,
  releasedAt: time.nullable(),
  releasedBy: z.string().nullable(),
});

export const handoffFilterSchema = z.strictObject({
  limit: paging.limit,
  cursor: timeCursor,
  ...historySearch,
  status: handoffStatus.optional(),
});

export type HandoffView = z.infer<typeof handoffSchema>;

const WITH_THREAD = { thread: { select: { agent: true, userId: true } } } as const;

/** Of a row `h` of handoffs. Only the audit trail knows. */
const RELEASER = Prisma.sql`(SELECT regexp_replace(actor, '^person:', '') FROM audit_records
  WHERE run_id = h.run_id AND action = 'handoff.released' AND detail->>'handoffId' = h.id::text LIMIT 1)`;

const SEARCHED = {
  text: Prisma.sql`concat_ws(' ', h.report, ${RELEASER}, (
    SELECT string_agg(concat_ws(' ', user_id, CASE WHEN is_post THEN requested_by END, input), ' ') FROM runs
    WHERE thread_id IN (h.thread_id, (SELECT parent_thread_id FROM runs WHERE id = h.run_id))
      AND (id = h.run_id OR created_at BETWEEN h.created_at AND coalesce(h.released_at, 'infinity'))))`,
  openedAt: Prisma.sql`h.created_at`,
  closedAt: Prisma.sql`h.released_at`,
};

export async function readHandoff(runtime: Runtime, { tenant }: Access, id: string): Promise<HandoffView> {
  const [handoff] = await select(
    runtime,
    Prisma.sql`h.id = ${checkedId(id, 'handoff')}::uuid AND h.tenant = ${tenant}`,
    1,
  );
  return found(handoff, 'handoff');
}

export async function listHandoffs(
  runtime: Runtime,
  { tenant }: Access,
  { cursor, limit, status, ...search }: z.infer<typeof handoffFilterSchema>,
): Promise<Page<HandoffView>> {
  const [ms, lastId] = cursor?.split('_') ?? [];
  await refuseForeign(runtime.db, { tenant }, { handoffs: [lastId] });
  const matching = allOf([
    Prisma.sql`h.tenant = ${tenant}`,
    lastId && Prisma.sql`(h.created_at, h.id) < (${instant(Number(ms))}, ${lastId}::uuid)`,
    status && (status === 'open' ? Prisma.sql`h.released_at IS NULL` : Prisma.sql`h.released_at IS NOT NULL`),
    matchesSearch(runtime.agents, search, SEARCHED),
  ]);
  return toPage(
    await select(runtime, matching, limit + 1),
    limit,
    ({ id, createdAt }) => timeCursorOf(new Date(createdAt), id),
    (handoff) => handoff,
  );
}

async function select(runtime: Runtime, matching: Prisma.Sql, count: number): Promise<HandoffView[]> {
  const matches = await runtime.db.$queryRaw<{ id: string; releasedBy: string | null }[]>`
    SELECT h.id, ${RELEASER} AS "releasedBy" FROM handoffs h WHERE ${matching} ORDER BY h.created_at DESC, h.id DESC LIMIT ${count}::int`;
  const releasers = new Map(matches.map(({ id, releasedBy }) => [id, releasedBy]));
  const rows = await runtime.db.handoff.findMany({
    where: { id: { in: [...releasers.keys()] } },
    include: WITH_THREAD,
    orderBy: [{ createdAt: 'desc' }, { id: 'desc' }],
  });
  const conversations = await conversationsOf(
    runtime,
    rows.map(({ runId }) => runId),
  );
  return rows.map((row) => {
    const { reason, summary } = row.report as unknown as HandoffRequest;
    const conversation = conversations.get(row.runId);
    return viewOf(handoffSchema, {
      ...row,
      conversationId: conversation?.threadId ?? null,
      unanswered: conversation?.unanswered ?? 0,
      userId: row.thread.userId,
      agent: agentOfThread(row.thread),
      status: row.releasedAt ? 'released' : 'open',
      releasedBy: releasers.get(row.id) ?? null,
      reason,
      summary,
    });
  });
}
