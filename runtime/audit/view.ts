import { z } from 'zod';
import { columnText } from '../../engine/text-fields.ts';
import type { JsonObject } from '../../graph/json.ts';
import { refuseForeign, type Access } from '../access/ownership.ts';
import { allOf, instant, TRANSACTION, type Sql } from '../db/database.ts';
import { Prisma, type AuditRecord, type PrismaClient } from '../db/generated/client.ts';
import { cursorLike, MAX_PAGE, pageLimit, toPage, type Page } from '../requests/paging.ts';
import { moment, time, values } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { isMatch, type RunMatch } from '../search/run-match.ts';
import { searchRuns, searchText } from '../search/search-runs.ts';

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
  userId: z.string().nullable().describe('The user whom its run was for.'),
});

export const auditSearchSchema = z.strictObject({
  q: searchText.optional(),
  runId: z.guid().optional(),
  actor: columnText(512).optional().describe('As a record has it, or only a person’s name.'),
  action: columnText(256).optional(),
  tool: columnText(256).optional().describe('Its calls, and the decisions on them.'),
  from: moment.optional(),
  to: moment.optional().describe('Up to this time, and not including it.'),
  order: z.enum(['asc', 'desc']).default('asc').describe('`asc` is oldest first.'),
});

export const auditFilterSchema = auditSearchSchema.extend({
  limit: pageLimit(MAX_PAGE),
  cursor: cursorLike(/^\d{1,18}$/),
});

type AuditFilter = z.infer<typeof auditFilterSchema>;
type AuditSearch = z.infer<typeof auditSearchSchema>;
type Selection = AuditSearch & { cursor?: string | undefined; match: RunMatch | undefined };
export type AuditView = z.infer<typeof auditRecordSchema>;

export async function listAudit(runtime: Runtime, { tenant }: Access, filter: AuditFilter): Promise<Page<AuditView>> {
  const { db } = runtime.backend;
  await refuseForeign(db, { tenant }, { runs: [filter.runId], audit_records: [filter.cursor] });
  const match = await searchRuns(runtime, { tenant }, filter.q);
  return toPage(
    await selectAudit(db, tenant, { ...filter, match, limit: filter.limit + 1 }),
    filter.limit,
    ({ id }) => String(id),
    (row) => ({ ...row, id: String(row.id), at: row.at.toISOString(), detail: row.detail ?? {} }),
  );
}

export async function countAudit(runtime: Runtime, { tenant }: Access, search: AuditSearch): Promise<number> {
  const { db } = runtime.backend;
  await refuseForeign(db, { tenant }, { runs: [search.runId] });
  const match = await searchRuns(runtime, { tenant }, search.q);
  const [{ count }] = await plannedAfresh(
    db,
    (sql) => sql.$queryRaw<[{ count: number }]>`
      SELECT count(*)::float8 AS count FROM audit_records r WHERE ${conditions(tenant, { ...search, match })}`,
  );
  return count;
}

interface AuditRow extends Pick<AuditRecord, 'id' | 'at' | 'actor' | 'action' | 'runId' | 'stepId'> {
  detail: JsonObject | null;
  isPost: boolean;
  isErased: boolean;
  userId: string | null;
}

function selectAudit(db: PrismaClient, tenant: string, filter: Selection & AuditFilter): Promise<AuditRow[]> {
  return plannedAfresh(
    db,
    (sql) => sql.$queryRaw<AuditRow[]>`
      SELECT id, at, actor, action, run_id AS "runId", step_id AS "stepId", detail,
        (SELECT is_post FROM runs WHERE id = r.run_id) IS TRUE AS "isPost", salt IS NULL AS "isErased",
        (SELECT user_id FROM runs WHERE id = r.run_id) AS "userId"
      FROM audit_records r WHERE ${conditions(tenant, filter)}
      ORDER BY tenant ${Prisma.raw(filter.order)}, id ${Prisma.raw(filter.order)} LIMIT ${filter.limit}::int`,
  );
}

/** The best plan for a rare actor is the worst for a common one. */
function plannedAfresh<Rows>(db: PrismaClient, read: (sql: Sql) => Promise<Rows>): Promise<Rows> {
  return db.$transaction(async (sql) => {
    await sql.$executeRaw`SELECT set_config('plan_cache_mode', 'force_custom_plan', true)`;
    return read(sql);
  }, TRANSACTION);
}

/** Only a node finishes a step, and saying so lets the smaller index serve every other actor. */
function byActor(tenant: string, actor: string): Prisma.Sql {
  if (actor.startsWith('node:')) return Prisma.sql`actor = ${actor}`;
  return Prisma.sql`tenant = ${tenant} AND actor = ${actor} AND action <> 'step.succeeded'`;
}

function conditions(
  tenant: string,
  { match, runId, actor, action, tool, from, to, order, cursor }: Selection,
): Prisma.Sql {
  const { sql } = Prisma;
  return allOf([
    // With `=`, the primary key gives the order too, and the planner walks the table where it could filter within an index.
    sql`tenant BETWEEN ${tenant} AND ${tenant}`,
    match && isMatch(match, sql`r.run_id`),
    runId && sql`run_id = ${runId}::uuid`,
    actor && byActor(tenant, actor === 'system' || actor.includes(':') ? actor : `person:${actor}`),
    action && sql`action = ${action}`,
    tool && sql`run_id IN (SELECT run_id FROM audit_records WHERE ${byActor(tenant, `tool:${tool}`)})`,
    tool && concerns(tool),
    from && sql`at >= ${instant(Date.parse(from))}`,
    to && sql`at < ${instant(Date.parse(to))}`,
    cursor && (order === 'asc' ? sql`id > ${cursor}::bigint` : sql`id < ${cursor}::bigint`),
  ]);
}

/** What the tool did, and what others decided about its calls. `detail` is searched as text: `->>` fails on an escaped NUL. */
function concerns(tool: string): Prisma.Sql {
  return Prisma.sql`(actor = ${`tool:${tool}`} OR (detail IS NOT NULL AND actor NOT LIKE 'tool:%' AND actor NOT LIKE 'model:%' AND EXISTS (
    SELECT FROM calls c LEFT JOIN approvals a ON a.call_id = c.id
    WHERE c.run_id = r.run_id AND c.kind = 'tool' AND c.name = ${tool}
      AND (strpos(detail::text, c.id::text) > 0 OR strpos(detail::text, a.id::text) > 0))))`;
}
