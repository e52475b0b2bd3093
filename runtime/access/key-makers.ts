import { isSamePerson } from '../../engine/calls/person-names.ts';
import type { Sql } from '../db/database.ts';

/**
 * The people with an account who could have acted under this name: whoever made a key that bears it has seen the secret,
 * and so on back through keys that made keys. Revoked keys count, or revoking one would clear its maker.
 */
export async function keyMakersOf(sql: Sql, tenant: string, name: string): Promise<string[]> {
  const accounts = await sql.account.findMany({ where: { tenant }, select: { name: true } });
  if (accounts.length === 0) return [];
  const keys = await sql.apiKey.findMany({
    // No other role can submit a run or make a key.
    where: { tenant, role: { in: ['admin', 'client'] } },
    select: { name: true, createdBy: true },
  });
  const names = new Set([name]);
  // A Set's iteration also reaches what is added on the way.
  for (const holder of names)
    for (const key of keys) if (isSamePerson(key.name, holder)) names.add(key.createdBy.replace(/^person:/, ''));
  return [...names].slice(1).filter((maker) => accounts.some((account) => isSamePerson(account.name, maker)));
}
