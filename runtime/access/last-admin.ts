import { lockName, type Sql, type Write } from '../db/database.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import { conflict } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { liveKeys } from './key-rows.ts';
import type { Caller } from './ownership.ts';

type Dependencies = Pick<Runtime, 'writer' | 'identityProvider' | 'hasStandingAdmin'>;

/** Takes access away in one transaction, which is refused if it would lock the caller's own tenant out, now or later. */
export function keepingAnAdmin<Result>(
  { writer, identityProvider, hasStandingAdmin }: Dependencies,
  { tenant }: Caller,
  revoke: (write: Write) => Promise<Result>,
): Promise<Result> {
  return writer.transaction('upkeep', async (write) => {
    if (tenant === OPERATOR_TENANT && hasStandingAdmin) return revoke(write);
    // Two admins may be removing each other.
    await lockName(write, `admins:${tenant}`);
    const before = await adminAccess(write.sql, tenant, identityProvider !== undefined);
    const result = await revoke(write);
    if ((await adminAccess(write.sql, tenant, identityProvider !== undefined)) >= before) return result;
    const advice = 'First give someone an admin key that does not expire.';
    throw conflict('LAST_ADMIN', `This would leave tenant "${tenant}" with no lasting admin. ${advice}`);
  });
}

/** 2 if some admin's access has no end, 1 if that of all expires, and 0 if there is no admin. */
async function adminAccess(sql: Sql, tenant: string, hasSignIn: boolean): Promise<number> {
  const admins = { tenant, role: 'admin' } as const;
  if (hasSignIn && (await sql.account.count({ where: admins })) > 0) return 2;
  const keys = await sql.apiKey.findMany({
    where: { ...admins, ...liveKeys(), accountId: null },
    select: { expiresAt: true },
  });
  return keys.some(({ expiresAt }) => expiresAt === null) ? 2 : Math.min(keys.length, 1);
}
