import type { z } from 'zod';
import type { roleSchema } from '../../runtime/access/roles.ts';
import { OPERATOR_TENANT } from '../../runtime/guards/admit.ts';
import { Refusal } from '../../runtime/requests/refusal.ts';

export type Role = z.infer<typeof roleSchema>;

/** Who a request is from. Keys of one name in a tenant are one person. */
export interface Principal {
  /** Tells keys and end users apart, for their limits. */
  id: string;
  tenant: string;
  name: string;
  /** An end user has no permissions, and reaches only the routes that declare `forUser`. */
  role: Role | 'user' | 'scraper';
  groups?: readonly string[];
  /** Where they have proved to be this account's holder: by signing in, or by a key that they made themselves. */
  ownAccountId?: string | undefined;
  /** Their tenant's people sign in, and they have not. */
  isUnverified?: boolean;
  userId?: string;
}

const GRANTS = {
  /** Runs, threads and agents. */
  read: ['admin', 'approver', 'viewer', 'client'],
  /** Submit, cancel and retry. */
  submit: ['admin', 'client'],
  answer: ['admin', 'approver', 'client'],
  /** Approvals, effects, handoffs, schedules and the audit trail. */
  inspect: ['admin', 'approver', 'viewer'],
  decide: ['admin', 'approver'],
  /** Forks and keys. */
  administer: ['admin'],
  /** See what spans tenants, read-only. */
  observe: ['admin', 'approver', 'viewer'],
  /** See and change what spans tenants. */
  operate: ['admin'],
  /** Metrics, which span tenants too. */
  scrape: ['admin', 'scraper'],
} satisfies Record<string, Principal['role'][]>;

export type Permission = keyof typeof GRANTS;

export function permissionsOf({ role, tenant }: Principal): Permission[] {
  const spansTenants = (permission: Permission): boolean => ['observe', 'operate', 'scrape'].includes(permission);
  const granted = (Object.keys(GRANTS) as Permission[]).filter((permission) =>
    GRANTS[permission].some((each) => each === role),
  );
  return granted.filter((permission) => tenant === OPERATOR_TENANT || !spansTenants(permission));
}

export function requirePermission(principal: Principal, permission: Permission): void {
  if (permissionsOf(principal).includes(permission)) return;
  const { role, tenant } = principal;
  throw new Refusal(
    'forbidden',
    'FORBIDDEN',
    `The role "${role}" of tenant "${tenant}" lacks the permission "${permission}".`,
  );
}
