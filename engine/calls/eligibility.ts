import type { Failure } from '../../graph/errors.ts';
import { isSamePerson } from './person-names.ts';

export interface Person {
  name: string;
  role: string;
  groups?: readonly string[] | undefined;
  /** People here sign in, and this one came with a key that someone else could have made under that name. */
  isUnverified?: boolean | undefined;
}

export interface Eligibility {
  required: number;
  roles: readonly string[];
  /** Empty where membership does not matter. */
  groups: readonly string[];
  /** The requester, where the policy does not let them approve. */
  barred: string | null;
  /** Barred with them: the people who could hold the key with which they asked. */
  keyMakers?: readonly string[];
}

export const SIGN_IN_REQUIRED: Failure = {
  code: 'SIGN_IN_REQUIRED',
  message:
    'It matters who decides this call, and this key does not prove who you are. Sign in with your company account.',
};

/** Why the policy does not let this person decide so, if it does not. Whoever asked may always reject. */
export function whyIneligible(
  { name, role, groups: memberships = [], isUnverified }: Person,
  { required, roles, groups, barred, keyMakers = [] }: Eligibility,
  isApproval: boolean,
): Failure | undefined {
  if (!roles.includes(role))
    return { code: 'ROLE_NOT_ALLOWED', message: `This call must be decided by: ${roles.join(' or ')}.` };
  if (isUnverified && (groups.length > 0 || (isApproval && (required > 1 || barred !== null)))) return SIGN_IN_REQUIRED;
  if (groups.length > 0 && !groups.some((group) => memberships.includes(group)))
    return { code: 'GROUP_NOT_ALLOWED', message: `This call must be decided by a member of: ${groups.join(' or ')}.` };
  if (isApproval && barred !== null && isSamePerson(name, barred))
    return { code: 'OWN_REQUEST', message: 'You asked for this, so someone else must approve it.' };
  if (isApproval && keyMakers.some((maker) => isSamePerson(name, maker)))
    return {
      code: 'OWN_REQUEST',
      message: `You made a key for ${barred}, who asked for this, so someone else must approve it.`,
    };
  return undefined;
}
