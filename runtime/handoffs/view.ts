import { z } from 'zod';
import type { HandoffRequest } from '../../sdk/runs.ts';
import { agentOfThread, checkedId, found, refuseForeign, type Access } from '../access/ownership.ts';
import type { Prisma } from '../db/generated/client.ts';
import { newestFirst, paging, toPage, type Page } from '../requests/paging.ts';
import { time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';

const handoffStatus = z.enum(['open', 'released']);

export const handoffSchema = z.object({
  id: z.string(),
  threadId: z.string(),
  runId: z.string(),
  agent: z.string(),
  userId: z.string().nullable(),
  status: handoffStatus,
  reason: z.string(),
  summary: z.string().describe('What was asked, tried and failed.'),
  createdAt: time,
  releasedAt: time.nullable(),
});

export const handoffFilterSchema = z.strictObject({ ...paging, status: handoffStatus.optional() });

export type HandoffView = z.infer<typeof handoffSchema>;

const WITH_THREAD = { thread: { select: { agent: true, userId: true } } } as const;

export async function readHandoff({ db }: Runtime, { tenant }: Access, id: string): Promise<HandoffView> {
  const row = await db.handoff.findFirst({ where: { id: checkedId(id, 'handoff'), tenant }, include: WITH_THREAD });
  return view(found(row, 'handoff'));
}

export async function listHandoffs(
  { db }: Runtime,
  { tenant }: Access,
  filter: z.infer<typeof handoffFilterSchema>,
): Promise<Page<HandoffView>> {
  await refuseForeign(db, { tenant }, { handoffs: [filter.cursor] });
  const { where, order } = newestFirst(filter);
  const releasedAt = filter.status && (filter.status === 'open' ? null : { not: null });
  const rows = await db.handoff.findMany({ where: { ...where, tenant, releasedAt }, include: WITH_THREAD, ...order });
  return toPage(rows, filter.limit, ({ id }) => id, view);
}

function view(row: Prisma.HandoffGetPayload<{ include: typeof WITH_THREAD }>): HandoffView {
  const { reason, summary } = row.report as unknown as HandoffRequest;
  const [agent, status] = [agentOfThread(row.thread), row.releasedAt ? 'released' : 'open'] as const;
  return viewOf(handoffSchema, { ...row, userId: row.thread.userId, agent, status, reason, summary });
}
