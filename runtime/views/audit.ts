import { z } from 'zod';
import type { Runtime } from '../runtime.ts';
import type { Scope } from '../scope.ts';
import { BAD_CURSOR, MAX_PAGE, pageLimit, toPage, type Page } from './page.ts';
import { time, values } from './shapes.ts';

export const auditRecordSchema = z.object({
  id: z.string(),
  at: time,
  actor: z.string().describe('`person:`, `node:`, `tool:`, `model:` or `run:` and a name, or `system`.'),
  action: z.string(),
  runId: z.string().nullable(),
  stepId: z.string().nullable(),
  detail: values,
});

export const auditFilterSchema = z.strictObject({
  limit: pageLimit(MAX_PAGE),
  cursor: z
    .string()
    .regex(/^\d{1,18}$/, BAD_CURSOR)
    .optional(),
  runId: z.guid().optional(),
});

export type AuditView = z.infer<typeof auditRecordSchema>;

/** Oldest first. */
export async function listAudit(
  { db }: Runtime,
  { tenant }: Scope,
  filter: z.infer<typeof auditFilterSchema>,
): Promise<Page<AuditView>> {
  const { limit, cursor = '0', runId } = filter;
  const rows = await db.auditRecord.findMany({
    where: { tenant, runId, id: { gt: BigInt(cursor) } },
    orderBy: { id: 'asc' },
    take: limit + 1,
  });
  return toPage(
    rows,
    limit,
    ({ id }) => String(id),
    (row) => ({
      id: String(row.id),
      at: row.at.toISOString(),
      actor: row.actor,
      action: row.action,
      runId: row.runId,
      stepId: row.stepId,
      detail: (row.detail ?? {}) as AuditView['detail'],
    }),
  );
}
