import type { Failure } from '../../graph/errors.ts';
import { isSamePerson } from './person-names.ts';

export interface Eligibility {
  roles: readonly string[];
  /** The requester, where the policy does not let them approve. */
  barred: string | null;
}

/** Why the policy does not let this person decide so, if it does not. Whoever asked may always reject. */
export function whyIneligible(
  { name, role }: { name: string; role: string },
  { roles, barred }: Eligibility,
  isApproval: boolean,
): Failure | undefined {
  if (!roles.includes(role))
    return { code: 'ROLE_NOT_ALLOWED', message: `This call must be decided by: ${roles.join(' or ')}.` };
  if (isApproval && barred !== null && isSamePerson(name, barred))
    return { code: 'OWN_REQUEST', message: 'You asked for this, so someone else must approve it.' };
  return undefined;
}
