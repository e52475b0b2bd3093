import { z } from 'zod';
import type { Actor } from '../audit/record.ts';
import type { Sql } from '../db/database.ts';
import { Prisma, type Run, type Thread } from '../db/generated/client.ts';
import { conflict, notFound } from '../requests/refusal.ts';

/** What someone may reach: one tenant's runs and threads or, with `userId`, only one user's of those. */
export interface Scope {
  tenant: string;
  /** Null means those of no user. */
  userId?: string | null;
}

/** Who is acting. */
export interface Caller extends Scope {
  actor: Actor;
  /** The span that the action belongs under. */
  traceparent?: string | undefined;
}

export function isWithin({ tenant, userId }: Scope, row: Required<Scope>): boolean {
  return row.tenant === tenant && (userId === undefined || row.userId === userId);
}

const uuid = z.guid();

/** An id that we could never have made is as unknown as any other. */
export function checkedId(id: string, what: string): string {
  if (!uuid.safeParse(id).success) throw notFound(what);
  return id.toLowerCase();
}

export function found<Row>(row: Row | null | undefined, what: string): Row {
  if (row === null || row === undefined) throw notFound(what);
  return row;
}

export type RunRow = Omit<Run, 'input' | 'metadata' | 'reply' | 'error'>;

export async function findRun(sql: Sql, { tenant, userId }: Scope, id: string): Promise<RunRow> {
  const omit = { input: true, metadata: true, reply: true, error: true };
  return found(
    await sql.run.findFirst({ where: { id: checkedId(id, 'run'), tenant, userId, isPost: false }, omit }),
    'run',
  );
}

export async function findThread(sql: Sql, { tenant, userId }: Scope, id: string): Promise<Thread> {
  return found(await sql.thread.findFirst({ where: { id: checkedId(id, 'thread'), tenant, userId } }), 'thread');
}

export function agentOfThread({ agent }: Pick<Thread, 'agent'>): string {
  if (agent === null) throw conflict('THREAD_EMPTY', 'The thread has no agent, and so no state, until its first run.');
  return agent;
}

type Owned = 'runs' | 'threads' | 'approvals' | 'calls' | 'handoffs' | 'memories' | 'schedules' | 'audit_records';

/** A filter or a cursor that names someone else's row is refused. One whose row has been erased still marks a place. */
export async function refuseForeign(
  sql: Sql,
  { tenant, userId }: Scope,
  named: Partial<Record<Owned, (string | undefined)[]>>,
): Promise<void> {
  for (const [table, ids] of Object.entries(named)) {
    const type = Prisma.raw(table === 'audit_records' ? 'bigint' : 'uuid');
    const ofOtherUser = userId === undefined ? Prisma.empty : Prisma.sql`OR user_id IS DISTINCT FROM ${userId}`;
    for (const id of ids.filter(Boolean)) {
      const rows = await sql.$queryRaw<unknown[]>`
        SELECT 1 AS found FROM ${Prisma.raw(table)} WHERE id = ${id}::text::${type} AND (tenant <> ${tenant} ${ofOtherUser})`;
      if (rows.length > 0) throw notFound('place in this list');
    }
  }
}
