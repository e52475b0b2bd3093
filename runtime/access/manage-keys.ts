import { z } from 'zod';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import { columnText } from '../../engine/text-fields.ts';
import { groupName } from '../../sdk/approval-policy.ts';
import { identifier } from '../../sdk/policies.ts';
import type { Actor } from '../audit/record.ts';
import type { ApiKey } from '../db/generated/client.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import { newestFirst, paging, toPage, type Page } from '../requests/paging.ts';
import { conflict, Refusal } from '../requests/refusal.ts';
import { givenTime, time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { createKey, revokeKey } from './key-rows.ts';
import { keepingAnAdmin } from './last-admin.ts';
import { checkedId, found, type Caller } from './ownership.ts';
import { roleSchema } from './roles.ts';
import { lockTenantSpelling } from './tenants.ts';

export const newKeySchema = z.strictObject({
  // Names are shown beside signatures, so one must be no more than what it looks like.
  name: z
    .string()
    .trim()
    .normalize('NFKC')
    .pipe(columnText(100).regex(/^\P{C}+$/u, 'must not contain invisible characters')),
  role: roleSchema,
  groups: z.array(z.string().trim().pipe(groupName)).max(100).optional().describe('For policies that name `groups`.'),
  expiresAt: givenTime.refine((at) => Date.parse(at) > Date.now(), 'must be in the future').optional(),
  tenant: identifier.optional().describe('The default is your own. Only admins of tenant `default` may name another.'),
});

export const keySchema = z.object({
  id: z.string(),
  tenant: z.string(),
  name: z.string().describe('Keys of one name in a tenant are one person, whatever its case, accents or spacing.'),
  role: roleSchema,
  groups: z.array(z.string()),
  createdBy: z.string(),
  createdAt: time,
  expiresAt: time.nullable(),
  revokedAt: time.nullable(),
});

export const keyFilterSchema = z.strictObject({ ...paging, tenant: identifier.optional() });

export type KeyView = z.infer<typeof keySchema>;
type KeyDependencies = Pick<Runtime, 'db' | 'writer' | 'identityProvider' | 'hasStandingAdmin'>;

/** The tenant that a request names or, for the operator's admins, who may reach any, nothing. */
export function tenantWithin({ tenant }: Caller, named: string | undefined): string | undefined {
  if (tenant === OPERATOR_TENANT) return named;
  if ((named ?? tenant) === tenant) return tenant;
  throw new Refusal(
    'forbidden',
    'FORBIDDEN',
    `Only admins of tenant "${OPERATOR_TENANT}" manage the keys and people of other tenants.`,
  );
}

/** In another tenant's records, the operator's admin must not pass for one of its own people. */
export function actorIn(tenant: string, { actor, tenant: own }: Caller): Actor {
  return tenant === own ? actor : (`${actor}@${own}` as Actor);
}

export async function issueKey(
  { db, writer, identityProvider }: KeyDependencies,
  caller: Caller & { ownAccountId?: string | undefined },
  request: z.infer<typeof newKeySchema>,
): Promise<KeyView & { key: string }> {
  const tenant = tenantWithin(caller, request.tenant) ?? caller.tenant;
  const made = await writer.transaction('upkeep', async (write) => {
    const spelling = (await lockTenantSpelling(write, tenant)) ?? tenant;
    if (spelling !== tenant) {
      const advice = `Write "${spelling}", or give a new tenant a name that differs by more than case, "-" and "_".`;
      throw conflict('TENANT_MISSPELT', `Tenant "${tenant}" is another spelling of "${spelling}". ${advice}`);
    }
    const accounts =
      identityProvider && request.role !== 'client'
        ? await write.sql.account.findMany({ where: { tenant }, orderBy: { signedInAt: 'desc' } })
        : [];
    const namesakes = accounts.filter(({ name }) => isSamePerson(name, request.name));
    const own = namesakes.find(({ id }) => id === caller.ownAccountId);
    const holder = { accountId: (own ?? namesakes[0])?.id, isOwn: own !== undefined };
    return createKey(write, { ...request, ...holder, tenant }, actorIn(tenant, caller));
  });
  const { id, key } = found(made, 'key');
  return { ...keyView(await db.apiKey.findUniqueOrThrow({ where: { id } })), key };
}

export async function listKeys(
  { db }: KeyDependencies,
  caller: Caller,
  filter: z.infer<typeof keyFilterSchema>,
): Promise<Page<KeyView>> {
  const { where, order } = newestFirst(filter);
  const rows = await db.apiKey.findMany({ where: { ...where, tenant: tenantWithin(caller, filter.tenant) }, ...order });
  return toPage(rows, filter.limit, ({ id }) => id, keyView);
}

export async function withdrawKey(runtime: KeyDependencies, caller: Caller, id: string): Promise<KeyView> {
  const { db } = runtime;
  const where = { id: checkedId(id, 'key'), tenant: tenantWithin(caller, undefined) };
  const key = found(await db.apiKey.findFirst({ where }), 'key');
  await keepingAnAdmin(runtime, caller, (write) => revokeKey(write, key, actorIn(key.tenant, caller)));
  return keyView(await db.apiKey.findFirstOrThrow({ where }));
}

export function keyView(row: ApiKey): KeyView {
  return viewOf(keySchema, row);
}
