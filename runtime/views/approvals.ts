import { z } from 'zod';
import type { Runtime } from '../runtime.ts';
import { checkedId, found, type Scope } from '../scope.ts';
import type { Prisma } from '../store/generated/client.ts';
import { newestFirst, paging, toPage, type Page } from './page.ts';
import { time, timeOf } from './shapes.ts';

const approvalStatus = z.enum(['pending', 'approved', 'rejected', 'expired', 'withdrawn']);

export const approvalSchema = z.object({
  id: z.string(),
  runId: z.string(),
  agent: z.string(),
  userId: z.string().nullable(),
  threadId: z.string(),
  parentThreadId: z.string().nullable().describe('The conversation that started the run, if one did.'),
  tool: z.string(),
  summary: z.string().nullable(),
  args: z.unknown(),
  requestedArgs: z.unknown().describe('Before any edit.'),
  revision: z.int(),
  status: approvalStatus,
  required: z.int(),
  decisions: z.array(
    z.object({
      by: z.string(),
      decision: z.enum(['approve', 'reject']),
      revision: z.int(),
      comment: z.string().nullable(),
      at: time,
    }),
  ),
  createdAt: time,
  expiresAt: time.nullable(),
  settledAt: time.nullable(),
});

export const approvalFilterSchema = z.strictObject({
  ...paging,
  status: approvalStatus.optional(),
  runId: z.guid().optional(),
});

export type ApprovalView = z.infer<typeof approvalSchema>;

const DETAILS = {
  decisions: { orderBy: { at: 'asc' } },
  call: { select: { args: true } },
  run: { select: { agent: true, userId: true, threadId: true, parentThreadId: true } },
} as const;

export async function readApproval({ db }: Runtime, { tenant }: Scope, id: string): Promise<ApprovalView> {
  return view(
    found(
      await db.approval.findFirst({ where: { id: checkedId(id, 'approval'), tenant }, include: DETAILS }),
      'approval',
    ),
  );
}

export async function listApprovals(
  { db }: Runtime,
  { tenant }: Scope,
  filter: z.infer<typeof approvalFilterSchema>,
): Promise<Page<ApprovalView>> {
  const { where, order } = newestFirst(filter);
  const rows = await db.approval.findMany({
    where: { ...where, tenant, status: filter.status, runId: filter.runId },
    include: DETAILS,
    ...order,
  });
  return toPage(rows, filter.limit, ({ id }) => id, view);
}

function view(row: Prisma.ApprovalGetPayload<{ include: typeof DETAILS }>): ApprovalView {
  const { id, runId, tool, args, revision, status, required } = row;
  return {
    id,
    runId,
    ...row.run,
    tool,
    summary: row.summary as string | null,
    args,
    requestedArgs: row.call.args,
    revision,
    status,
    required,
    decisions: row.decisions.map((decision) => ({
      by: decision.by,
      decision: decision.isApproval ? 'approve' : 'reject',
      revision: decision.revision,
      comment: decision.comment as string | null,
      at: decision.at.toISOString(),
    })),
    createdAt: row.createdAt.toISOString(),
    expiresAt: timeOf(row.expiresAt),
    settledAt: timeOf(row.settledAt),
  };
}
