import { audit } from '../audit/record.ts';
import type { Runtime } from '../runtime.ts';
import { isTenantInUse, lockTenantSpelling } from './tenants.ts';

/** The spelling under which a token's tenant is in use. A new tenant is recorded, which makes its spelling the one. */
export async function admitTenant({ db, writer }: Pick<Runtime, 'db' | 'writer'>, tenant: string): Promise<string> {
  if (await isTenantInUse(db, tenant)) return tenant;
  return writer.transaction('upkeep', async (write) => {
    const spelling = await lockTenantSpelling(write, tenant);
    if (spelling === undefined) await audit(write, { tenant, actor: 'system', action: 'tenant.created' });
    return spelling ?? tenant;
  });
}
