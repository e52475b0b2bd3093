import { z } from 'zod';
import type { Access } from '../access/ownership.ts';
import type { Sql } from '../db/database.ts';
import type { Prisma } from '../db/generated/client.ts';

const RUN_OF = {
  run: (id) => ({ id }),
  approval: (id) => ({ approvals: { some: { id } } }),
  call: (id) => ({ calls: { some: { id } } }),
} satisfies Record<string, (id: string) => Prisma.RunWhereInput>;

export type PartOfRun = keyof typeof RUN_OF;

/** The span of the run that something belongs to, if the caller may reach that run. */
export async function runSpanOf(
  sql: Sql,
  { tenant, userId }: Access,
  part: PartOfRun,
  id: unknown,
): Promise<string | undefined> {
  const { data: valid } = z.guid().safeParse(id);
  if (!valid) return undefined;
  const where = { tenant, userId, ...RUN_OF[part](valid) };
  return (await sql.run.findFirst({ where, select: { traceparent: true } }))?.traceparent;
}
