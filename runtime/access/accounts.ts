/** People who sign in through the identity provider, and how what it says of them is kept fresh. */
import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { v7 as uuid } from 'uuid';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import { audit } from '../audit/record.ts';
import { lockName, type Sql, type Write } from '../db/database.ts';
import type { Account, Role } from '../db/generated/client.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import type { Runtime } from '../runtime.ts';
import type { Identity, IdentityProvider } from './identity-provider.ts';

/** Before an account is used, the provider is asked about it if it has not been for this long. */
const RECHECK_MS = 60_000;
/** How long its last answer stands while it is down, or gives no way to read a person's groups again. */
const CONFIRMED_FOR_MS = 15 * 60_000;
/** Outlasts the three requests of a recheck. */
const CHECK_LEASE_MS = 20_000;
const CHECK_POLL_MS = 50;

export type AccountDependencies = Pick<Runtime, 'db' | 'writer' | 'log' | 'identityProvider'>;
export type ConfirmedAccount = Account & { role: Role };

/** Someone is `refused` whose groups give them no role. */
export async function saveSignIn(
  write: Write,
  identity: Identity,
  role: Role | null,
): Promise<{ accountId: string } | 'refused' | 'removed'> {
  const { sql } = write;
  const { issuer, subject, email, groups, tokens } = identity;
  const tenant = OPERATOR_TENANT;
  await lockName(write, 'accounts');
  const known = await sql.account.findUnique({ where: { issuer_subject: { issuer, subject } } });
  const { id, name } = known ?? { id: uuid(), name: await nameFor(sql, identity) };
  if ((await sql.account.count({ where: { name, removedAt: { not: null } } })) > 0) return 'removed';
  const now = new Date();
  const said = { email, groups, role, tokens: role && tokens, checkedAt: now, confirmedAt: now, checkingUntil: null };
  if (known) await updateAccount(write, known, said);
  if (!role) return 'refused';
  await sql.account.upsert({
    where: { id },
    create: { id, tenant, issuer, subject, name, ...said, signedInAt: now },
    update: { signedInAt: now },
  });
  await adoptKeys(sql, { id, tenant, name });
  await audit(write, {
    tenant,
    actor: `person:${name}`,
    action: 'person.signed_in',
    detail: { issuer, subject, role },
  });
  return { accountId: id };
}

/** A key that bore the person's name before they signed in would otherwise outlast their role at the provider. */
async function adoptKeys(sql: Sql, { id, tenant, name }: Pick<Account, 'id' | 'tenant' | 'name'>): Promise<void> {
  const keys = await sql.apiKey.findMany({
    where: { tenant, accountId: null, role: { not: 'client' } },
    select: { id: true, name: true },
  });
  const theirs = keys.filter((key) => isSamePerson(key.name, name)).map((key) => key.id);
  if (theirs.length > 0) await sql.apiKey.updateMany({ where: { id: { in: theirs } }, data: { accountId: id } });
}

/**
 * A verified address is a name that nobody else can take, and two accounts with the same one are one approver. Any other
 * name is marked, as is an address that approvals would not tell from someone else's.
 */
async function nameFor(sql: Sql, { issuer, subject, email, label }: Identity): Promise<string> {
  const mark = createHash('sha256').update(`${issuer} ${subject}`).digest('hex').slice(0, 8);
  const others = await sql.account.findMany({ select: { name: true, email: true } });
  const twin = others.find((other) => email !== null && other.email === email);
  if (twin) return twin.name;
  if (email !== null && !others.some(({ name }) => isSamePerson(name, email))) return email;
  // Cut first, so that half a surrogate pair goes with the invisible characters.
  const shown = (email ?? label).normalize('NFKC').slice(0, 80).replaceAll(/\p{C}/gu, '').trim();
  return `${shown} (${mark})`;
}

/** The account, if the provider still admits its holder. It waits for the provider where a recheck is due. */
export async function confirmedAccount(
  runtime: AccountDependencies,
  id: string,
): Promise<ConfirmedAccount | undefined> {
  const { db, identityProvider } = runtime;
  for (;;) {
    const account = await db.account.findUnique({ where: { id } });
    if (!identityProvider || !account?.role || !account.tokens) return undefined;
    const now = Date.now();
    if (now - account.checkedAt.getTime() < RECHECK_MS)
      return now - account.confirmedAt.getTime() < CONFIRMED_FOR_MS ? { ...account, role: account.role } : undefined;
    const claimed = await db.account.updateMany({
      where: {
        id,
        checkedAt: account.checkedAt,
        OR: [{ checkingUntil: null }, { checkingUntil: { lt: new Date(now) } }],
      },
      data: { checkingUntil: new Date(now + CHECK_LEASE_MS) },
    });
    if (claimed.count === 1) await recheck(runtime, identityProvider, account, account.tokens);
    else await delay(CHECK_POLL_MS);
  }
}

async function recheck(
  { writer, log }: AccountDependencies,
  provider: IdentityProvider,
  account: Account,
  sealed: string,
): Promise<void> {
  const { tokens, groups, email, failure } = await provider.recheck(account.subject, sealed);
  if (failure) log.warn({ reason: failure }, 'The identity provider could not be asked about a person.');
  const checkedAt = new Date();
  const said = groups && { groups, role: provider.roleOf(groups), confirmedAt: checkedAt };
  await writer.transaction('upkeep', async (write) => {
    // A sign-in or a removal since the check began is the later word.
    const where = { id: account.id, checkedAt: account.checkedAt };
    if ((await write.sql.account.updateMany({ where, data: { checkedAt, checkingUntil: null } })).count === 1)
      await updateAccount(write, account, { tokens, ...(email !== undefined && { email }), ...said });
  });
}

async function updateAccount(write: Write, before: Account, data: Partial<Account>): Promise<void> {
  const { id, tenant, name, role, groups, tokens } = await write.sql.account.update({ where: { id: before.id }, data });
  if (!role || !tokens) await write.sql.session.deleteMany({ where: { accountId: id } });
  if (role !== before.role || !isDeepStrictEqual(groups.toSorted(), before.groups.toSorted()))
    await audit(write, { tenant, actor: 'system', action: 'person.changed', detail: { name, role, groups } });
}
