/** A person has no row: they are the keys and the accounts of a tenant that bear one name. */
import { z } from 'zod';
import { comparePeople, isSamePerson } from '../../engine/calls/person-names.ts';
import { identifier } from '../../sdk/policies.ts';
import { audit } from '../audit/record.ts';
import { lockName } from '../db/database.ts';
import type { Account, ApiKey, Session } from '../db/generated/client.ts';
import { offsetPaging, sliceOf, type Page } from '../requests/paging.ts';
import { notFound } from '../requests/refusal.ts';
import { time } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { liveKeys, revokeKey } from './key-rows.ts';
import { keepingAnAdmin } from './last-admin.ts';
import { actorIn, keySchema, keyView, tenantWithin } from './manage-keys.ts';
import type { Caller } from './ownership.ts';
import { roleSchema, STAFF_ROLES } from './roles.ts';

export const personSchema = z.object({
  name: z.string(),
  tenant: z.string(),
  role: roleSchema.describe('The highest that they hold.'),
  groups: z.array(z.string()),
  email: z.string().nullable().describe('As the identity provider has verified it.'),
  signedInAt: time.nullable().describe('When they last signed in through the identity provider.'),
  keys: z.array(keySchema).describe('Those that are neither revoked nor expired.'),
  sessions: z.array(
    z.object({ keyId: z.string().nullable().describe('Null for the identity provider.'), expiresAt: time }),
  ),
});

export const tenantQuerySchema = z.strictObject({
  tenant: identifier.optional().describe('The default is your own. Only admins of tenant `default` may name another.'),
});
export const peopleFilterSchema = offsetPaging.extend(tenantQuerySchema.shape);
export const removalSchema = z.object({ name: z.string(), revokedKeys: z.int(), endedSessions: z.int() });

export type PersonView = z.infer<typeof personSchema>;

/** By name. A name that has only `client` keys is a program's, and is left out. */
export async function listPeople(
  { db, identityProvider }: Runtime,
  caller: Caller,
  filter: z.infer<typeof peopleFilterSchema>,
): Promise<Page<PersonView>> {
  const tenant = tenantWithin(caller, filter.tenant) ?? caller.tenant;
  const accounts = identityProvider ? await db.account.findMany({ where: { tenant, role: { not: null } } }) : [];
  const keys = await db.apiKey.findMany({ where: { tenant, ...liveKeys() }, orderBy: { id: 'asc' } });
  const people: [Account | ApiKey, ...(Account | ApiKey)[]][] = [];
  for (const row of [...accounts, ...keys].toSorted((one, other) => comparePeople(one.name, other.name))) {
    const last = people.at(-1);
    if (last && isSamePerson(last[0].name, row.name)) last.push(row);
    else people.push([row]);
  }
  const { data, nextCursor } = sliceOf(
    people.filter((rows) => rows.some(({ role }) => role !== 'client')),
    filter,
  );
  const sessions = await db.session.findMany({ where: sessionsOf(data.flat()), orderBy: { expiresAt: 'desc' } });
  return { data: data.map((rows) => personView(rows, sessions)), nextCursor };
}

const isKey = (row: Account | ApiKey): row is ApiKey => 'digest' in row;

function sessionsOf(rows: (Account | ApiKey)[]): object {
  const byKey = { keyDigest: { in: rows.filter(isKey).map(({ digest }) => digest) } };
  return { OR: [byKey, { accountId: { in: rows.map(({ id }) => id) } }], isLink: false, expiresAt: { gt: new Date() } };
}

function personView(rows: [Account | ApiKey, ...(Account | ApiKey)[]], sessions: Session[]): PersonView {
  const [{ name, tenant }] = rows;
  const keys = rows.filter(isKey);
  const account = rows.find((row): row is Account => !isKey(row));
  // A key that follows an account gives no more than the account does.
  const sources = rows.filter((row) => !isKey(row) || row.accountId === null);
  return {
    name,
    tenant,
    role:
      STAFF_ROLES.findLast((role) => (sources.length > 0 ? sources : rows).some((row) => row.role === role)) ??
      'client',
    groups: [...new Set(sources.flatMap(({ groups }) => groups))],
    email: account?.email ?? null,
    signedInAt: account?.signedInAt.toISOString() ?? null,
    keys: keys.map(keyView),
    sessions: sessions.flatMap(({ keyDigest, accountId, expiresAt }) => {
      const key = keys.find(({ digest }) => digest === keyDigest);
      return key || rows.some(({ id }) => id === accountId)
        ? { keyId: key?.id ?? null, expiresAt: expiresAt.toISOString() }
        : [];
    }),
  };
}

/**
 * Ends every key and session that bears any spelling of the name, and closes its accounts to sign-in. A repeat ends nothing
 * more, and is no error.
 */
export function removePerson(
  runtime: Runtime,
  caller: Caller,
  name: string,
  named: string | undefined,
): Promise<z.infer<typeof removalSchema>> {
  const tenant = tenantWithin(caller, named) ?? caller.tenant;
  const actor = actorIn(tenant, caller);
  return keepingAnAdmin(runtime, caller, async (write) => {
    const { sql } = write;
    // A sign-in that is under way must not undo this.
    await lockName(write, 'accounts');
    const isTheirs = (row: { name: string }): boolean => isSamePerson(row.name, name);
    const keys = (await sql.apiKey.findMany({ where: { tenant }, orderBy: { id: 'asc' } })).filter(isTheirs);
    const accounts = (await sql.account.findMany({ where: { tenant } })).filter(isTheirs);
    if (keys.length + accounts.length === 0) throw notFound('person');
    const unrevoked = keys.filter(({ revokedAt }) => revokedAt === null);
    for (const key of unrevoked) await revokeKey(write, key, actor);
    const closed = await sql.account.updateMany({
      where: { id: { in: accounts.map(({ id }) => id) }, removedAt: null },
      data: { role: null, tokens: null, checkedAt: new Date(), removedAt: new Date() },
    });
    const ended = await sql.session.deleteMany({ where: sessionsOf([...unrevoked, ...accounts]) });
    const removal = { name, revokedKeys: unrevoked.length, endedSessions: ended.count };
    if (unrevoked.length + closed.count > 0)
      await audit(write, { tenant, actor, action: 'person.removed', detail: removal });
    return removal;
  });
}
