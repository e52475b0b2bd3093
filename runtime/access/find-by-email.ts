import type { Person } from '../../engine/calls/eligibility.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import { confirmedAccount, type AccountDependencies } from './accounts.ts';
import { liveKeys } from './key-rows.ts';

/**
 * Each standing that the holder of a verified address has in the operator's tenant: that of their account or, if they have
 * none, of each key that is named for the address. Only case is ignored, since `a.nn@` and `ann@` are two mailboxes.
 */
export async function findByEmail(runtime: AccountDependencies, address: string): Promise<Person[]> {
  const { db, identityProvider } = runtime;
  const [tenant, email] = [OPERATOR_TENANT, address.toLowerCase()];
  const accounts = identityProvider ? await db.account.findMany({ where: { tenant, email } }) : [];
  if (accounts.length > 0) {
    const confirmed = await Promise.all(accounts.map(({ id }) => confirmedAccount(runtime, id)));
    return confirmed.flatMap((account) =>
      account?.email === email ? { name: account.name, role: account.role, groups: account.groups } : [],
    );
  }
  const keys = await db.apiKey.findMany({ where: { tenant, accountId: null, role: { not: 'client' }, ...liveKeys() } });
  return keys
    .filter(({ name }) => name.toLowerCase() === email)
    .map(({ name, role, groups }) => ({ name, role, groups, isUnverified: identityProvider !== undefined }));
}
