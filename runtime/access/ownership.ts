import { z } from 'zod';
import type { Actor } from '../audit/record.ts';
import type { Sql } from '../db/database.ts';
import type { Run, Thread } from '../db/generated/client.ts';
import { conflict, notFound } from '../requests/refusal.ts';

/** What someone may reach: one tenant's runs and threads or, with `userId`, only one user's of those. */
export interface Access {
  tenant: string;
  /** Null means those of no user. */
  userId?: string | null;
}

/** Who is acting. */
export interface Caller extends Access {
  actor: Actor;
  /** The span that the action belongs under. */
  traceparent?: string | undefined;
}

export function isWithin({ tenant, userId }: Access, row: Access): boolean {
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

export async function findRun(sql: Sql, { tenant, userId }: Access, id: string): Promise<RunRow> {
  const omit = { input: true, metadata: true, reply: true, error: true };
  return found(
    await sql.run.findFirst({ where: { id: checkedId(id, 'run'), tenant, userId, isPost: false }, omit }),
    'run',
  );
}

export async function findThread(sql: Sql, { tenant, userId }: Access, id: string): Promise<Thread> {
  return found(await sql.thread.findFirst({ where: { id: checkedId(id, 'thread'), tenant, userId } }), 'thread');
}

export function agentOfThread({ agent }: Pick<Thread, 'agent'>): string {
  if (agent === null) throw conflict('THREAD_EMPTY', 'The thread has no agent, and so no state, until its first run.');
  return agent;
}

const TENANT = { tenant: true } as const;
const TENANT_AND_USER = { tenant: true, userId: true } as const;

const FIND_OWNER = {
  runs: (sql, id) => sql.run.findUnique({ where: { id }, select: TENANT_AND_USER }),
  threads: (sql, id) => sql.thread.findUnique({ where: { id }, select: TENANT_AND_USER }),
  memories: (sql, id) => sql.memory.findUnique({ where: { id }, select: TENANT_AND_USER }),
  schedules: (sql, id) => sql.schedule.findUnique({ where: { id }, select: TENANT_AND_USER }),
  approvals: (sql, id) => sql.approval.findUnique({ where: { id }, select: TENANT }),
  calls: (sql, id) => sql.call.findUnique({ where: { id }, select: TENANT }),
  handoffs: (sql, id) => sql.handoff.findUnique({ where: { id }, select: TENANT }),
  audit_records: (sql, id) => sql.auditRecord.findUnique({ where: { id: BigInt(id) }, select: TENANT }),
} satisfies Record<string, (sql: Sql, id: string) => Promise<Access | null>>;

type Table = keyof typeof FIND_OWNER;

/** A filter or a cursor that names someone else's row is refused. One whose row has been erased still marks a place. */
export async function refuseForeign(
  sql: Sql,
  access: Access,
  named: Partial<Record<Table, (string | undefined)[]>>,
): Promise<void> {
  for (const [table, ids] of Object.entries(named)) {
    for (const id of ids) {
      const owner = id && (await FIND_OWNER[table as Table](sql, id));
      if (owner && !isWithin(access, owner)) throw notFound('place in this list');
    }
  }
}
