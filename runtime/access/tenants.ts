/** A tenant has no row of its own. It is in use once a key, a thread or an audit record bears its name. */

import { audit } from '../audit/record.ts';
import { lockName, type Sql, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import type { Runtime } from '../runtime.ts';
import { isSameTenant } from './tenant-names.ts';

/** The spelling under which a token's tenant is in use. A new tenant is recorded, which makes its spelling the one. */
export async function admitTenant({ db, writer }: Pick<Runtime, 'db' | 'writer'>, tenant: string): Promise<string> {
  if (await isTenantInUse(db, tenant)) return tenant;
  return writer.transaction('upkeep', async (write) => {
    const spelling = await lockTenantSpelling(write, tenant);
    if (spelling === undefined) await audit(write, { tenant, actor: 'system', action: 'tenant.created' });
    return spelling ?? tenant;
  });
}

async function isTenantInUse(sql: Sql, tenant: string): Promise<boolean> {
  if (tenant === OPERATOR_TENANT) return true;
  const found = await sql.$queryRaw<unknown[]>`
    SELECT 1 AS found WHERE ${firstTenant('audit_records', Prisma.sql`>= ${tenant}`)} = ${tenant}
      OR ${firstTenant('threads', Prisma.sql`>= ${tenant}`)} = ${tenant} OR EXISTS (SELECT FROM api_keys WHERE tenant = ${tenant})`;
  return found.length > 0;
}

/**
 * The spelling under which this tenant is in use, if it is. Its own comes first, so two that are both in use both work.
 * For a new tenant it takes a lock, so that no other spelling comes into use before the caller's transaction ends.
 */
export async function lockTenantSpelling({ sql }: Write, tenant: string): Promise<string | undefined> {
  if (await isTenantInUse(sql, tenant)) return tenant;
  await lockName({ sql }, 'new tenant');
  // It hops through each index from one tenant to the next. DISTINCT would read every row.
  const rows = await sql.$queryRaw<{ name: string }[]>`
    WITH RECURSIVE audited (name) AS (
      SELECT ''::text UNION ALL SELECT ${firstTenant('audit_records', Prisma.sql`> name`)} FROM audited WHERE name IS NOT NULL
    ), threaded (name) AS (
      SELECT ''::text UNION ALL SELECT ${firstTenant('threads', Prisma.sql`> name`)} FROM threaded WHERE name IS NOT NULL
    )
    SELECT name FROM audited WHERE name <> '' UNION SELECT name FROM threaded WHERE name <> '' UNION SELECT tenant FROM api_keys`;
  const spellings = [OPERATOR_TENANT, ...rows.map(({ name }) => name)].filter((name) => isSameTenant(name, tenant));
  return spellings.includes(tenant) ? tenant : spellings[0];
}

/** Ordered, so that the index is used. For EXISTS the planner may read the table, expecting an early match. */
function firstTenant(table: 'audit_records' | 'threads', comparison: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(SELECT tenant FROM ${Prisma.raw(table)} WHERE tenant ${comparison} ORDER BY tenant LIMIT 1)`;
}
