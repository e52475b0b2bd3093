import { z } from 'zod';
import { userIdText } from '../../engine/text-fields.ts';
import { refuseForeign, type Access } from '../access/ownership.ts';
import type { Prisma } from '../db/generated/client.ts';
import { newestFirst, paging, toPage, type Page } from '../requests/paging.ts';
import { time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';

const kind = z.enum(['fact', 'note']);

export const memorySchema = z.object({
  id: z.string(),
  userId: z.string(),
  kind: kind.describe('A fact is part of the profile, and a note is what `remember` keeps.'),
  name: z.string().nullable().describe('Of a fact.'),
  content: z.unknown().describe("A fact's value, or a note's text."),
  runId: z.string().describe('The run that last wrote it.'),
  writtenAt: time,
  expiresAt: time.nullable(),
});

export const memoryFilterSchema = z.strictObject({ ...paging, userId: userIdText.optional(), kind: kind.optional() });

export type MemoryView = z.infer<typeof memorySchema>;

export const SHOWN = {
  id: true,
  userId: true,
  name: true,
  content: true,
  runId: true,
  writtenAt: true,
  expiresAt: true,
} as const satisfies Prisma.MemorySelect;

export function memoryView(row: Prisma.MemoryGetPayload<{ select: typeof SHOWN }>): MemoryView {
  return viewOf(memorySchema, { ...row, kind: row.name === null ? 'note' : 'fact' });
}

/** The memories that the caller may reach, and that have not expired. */
export function reachable({ tenant, userId }: Access): Prisma.MemoryWhereInput {
  // Access to the runs of no user reaches none, since no user has an empty id.
  return {
    tenant,
    userId: userId === null ? '' : userId,
    OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }],
  };
}

export async function listMemories(
  { db }: Runtime,
  access: Access,
  filter: z.infer<typeof memoryFilterSchema>,
): Promise<Page<MemoryView>> {
  await refuseForeign(db, access, { memories: [filter.cursor] });
  const { where, order } = newestFirst(filter);
  const name = filter.kind && { fact: { not: null }, note: null }[filter.kind];
  const rows = await db.memory.findMany({
    where: { AND: [reachable(access), { ...where, name, userId: filter.userId }] },
    select: SHOWN,
    ...order,
  });
  return toPage(rows, filter.limit, ({ id }) => id, memoryView);
}
