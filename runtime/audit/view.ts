import { z } from 'zod';
import { refuseForeign, type Access } from '../access/ownership.ts';
import { BAD_CURSOR, MAX_PAGE, pageLimit, toPage, type Page } from '../requests/paging.ts';
import { time, values } from '../requests/shared-schemas.ts';
import { columnText } from '../requests/text-fields.ts';
import type { Runtime } from '../runtime.ts';
import { selectAudit } from './select-records.ts';

export const auditRecordSchema = z.object({
  id: z.string(),
  at: time,
  actor: z.string().describe('`person:`, `user:`, `node:`, `tool:`, `model:` or `run:` and a name, or `system`.'),
  action: z.string(),
  runId: z.string().nullable(),
  stepId: z.string().nullable(),
  detail: values,
  isPost: z.boolean().describe('Its `runId` is that of a posted message or a state update, which is not a run.'),
  isErased: z.boolean().describe('Its run was erased, and its detail with it.'),
});

const moment = z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'must be a time such as 2027-01-31T12:00:00Z');

export const auditSearchSchema = z.strictObject({
  runId: z.guid().optional(),
  actor: columnText(512).optional(),
  action: columnText(256).optional(),
  tool: columnText(256).optional().describe('Its calls, and the decisions on them.'),
  from: moment.optional(),
  to: moment.optional().describe('Up to this time, and not including it.'),
  order: z.enum(['asc', 'desc']).default('asc').describe('`asc` is oldest first.'),
});

export const auditFilterSchema = auditSearchSchema.extend({
  limit: pageLimit(MAX_PAGE),
  cursor: z
    .string()
    .regex(/^\d{1,18}$/, BAD_CURSOR)
    .optional(),
});

export type AuditView = z.infer<typeof auditRecordSchema>;

export async function listAudit(
  { backend: { db } }: Runtime,
  { tenant }: Access,
  filter: z.infer<typeof auditFilterSchema>,
): Promise<Page<AuditView>> {
  await refuseForeign(db, { tenant }, { runs: [filter.runId], audit_records: [filter.cursor] });
  return toPage(
    await selectAudit(db, tenant, { ...filter, limit: filter.limit + 1 }),
    filter.limit,
    ({ id }) => String(id),
    (row) => ({ ...row, id: String(row.id), at: row.at.toISOString(), detail: row.detail ?? {} }),
  );
}

/** Every record that the search finds, read only as fast as they are taken. */
export async function* auditPages(
  runtime: Runtime,
  access: Access,
  search: z.infer<typeof auditSearchSchema>,
): AsyncGenerator<AuditView[]> {
  let cursor: string | undefined;
  do {
    const page = await listAudit(runtime, access, { ...search, cursor, limit: MAX_PAGE });
    yield page.data;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}
