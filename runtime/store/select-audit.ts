import type { JsonObject } from '../../graph/json.ts';
import { instant, type Sql } from './database.ts';
import { Prisma } from './generated/client.ts';

export interface AuditFilter {
  runId?: string | undefined;
  actor?: string | undefined;
  action?: string | undefined;
  tool?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
  order: 'asc' | 'desc';
  cursor?: string | undefined;
  limit: number;
}

export interface AuditRow {
  id: bigint;
  at: Date;
  actor: string;
  action: string;
  runId: string | null;
  stepId: string | null;
  detail: JsonObject | null;
  isErased: boolean;
}

export function selectAudit(sql: Sql, tenant: string, filter: AuditFilter): Promise<AuditRow[]> {
  return sql.$queryRaw`
    SELECT id, at, actor, action, run_id AS "runId", step_id AS "stepId", detail, salt IS NULL AS "isErased"
    FROM audit_records r WHERE ${Prisma.join(conditions(tenant, filter), ' AND ')}
    ORDER BY tenant ${Prisma.raw(filter.order)}, id ${Prisma.raw(filter.order)} LIMIT ${filter.limit}::int`;
}

function conditions(
  tenant: string,
  { runId, actor, action, tool, from, to, order, cursor }: AuditFilter,
): Prisma.Sql[] {
  const { sql } = Prisma;
  return [
    // With `=`, the primary key gives the order too, and the planner walks the table where it could filter within an index.
    sql`tenant BETWEEN ${tenant} AND ${tenant}`,
    runId && sql`run_id = ${runId}::uuid`,
    actor && sql`actor = ${actor}`,
    action && sql`action = ${action}`,
    tool && concerns(tool),
    from && sql`at >= ${instant(Date.parse(from))}`,
    to && sql`at < ${instant(Date.parse(to))}`,
    cursor && (order === 'asc' ? sql`id > ${cursor}::bigint` : sql`id < ${cursor}::bigint`),
  ].filter((condition) => typeof condition === 'object');
}

/** What the tool did, and what others decided about its calls. `detail` is searched as text: `->>` fails on an escaped NUL. */
function concerns(tool: string): Prisma.Sql {
  return Prisma.sql`(actor = ${`tool:${tool}`} OR (detail IS NOT NULL AND actor NOT LIKE 'tool:%' AND actor NOT LIKE 'model:%' AND EXISTS (
    SELECT FROM calls c LEFT JOIN approvals a ON a.call_id = c.id
    WHERE c.run_id = r.run_id AND c.kind = 'tool' AND c.name = ${tool}
      AND (strpos(detail::text, c.id::text) > 0 OR strpos(detail::text, a.id::text) > 0))))`;
}
