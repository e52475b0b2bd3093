import { createRemoteJWKSet, errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { userIdText } from '../../engine/text-fields.ts';
import { describeIssues, messageOf } from '../../graph/errors.ts';
import { OPERATOR_TENANT } from '../../runtime/guards/admit.ts';
import { Refusal } from '../../runtime/requests/refusal.ts';
import { identifier } from '../../sdk/policies.ts';
import type { Principal } from './principal.ts';

const CLOCK_TOLERANCE_S = 5;
/** Beyond this many tenants, a token costs one more query. */
const MAX_KNOWN_TENANTS = 10_000;

export interface TokenSettings {
  secret?: string | undefined;
  jwksUrl?: string | undefined;
  issuer?: string | undefined;
  audience?: string | undefined;
}

export type VerifyToken = (token: string) => Promise<Principal>;

const claimsSchema = z.object({ sub: userIdText, tenant: identifier.default(OPERATOR_TENANT) });

export function isToken(bearer: string): boolean {
  return /^[\w-]+\.[\w-]+\.[\w-]*$/.test(bearer);
}

/** Verifies the JWTs of end users, if the settings say how. A token can never carry a role. */
export function tokenVerifier(
  { secret, jwksUrl, issuer, audience }: TokenSettings,
  admitTenant: (tenant: string) => Promise<string>,
): VerifyToken | undefined {
  if (!secret && !jwksUrl) return undefined;
  const key = jwksUrl ? remoteKeys(jwksUrl) : (): Uint8Array => new TextEncoder().encode(secret);
  const algorithms = jwksUrl ? undefined : ['HS256', 'HS384', 'HS512'];
  const options = { issuer, audience, algorithms, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_S };
  const invalid = (why: string): Refusal =>
    new Refusal('unauthenticated', 'UNAUTHENTICATED', `This token is not valid: ${why}.`);
  const spellings = new LRUCache<string, string>({ max: MAX_KNOWN_TENANTS });

  return async (token) => {
    const { payload } = await jwtVerify(token, key, options).catch((error: unknown) => {
      throw error instanceof Refusal ? error : invalid(messageOf(error));
    });
    const claims = claimsSchema.safeParse(payload);
    if (!claims.success) throw invalid(describeIssues(claims.error));
    const { sub, tenant } = claims.data;
    const spelling = spellings.get(tenant) ?? (await admitTenant(tenant));
    spellings.set(tenant, spelling);
    if (spelling !== tenant) throw invalid(`its tenant "${tenant}" is another spelling of "${spelling}"`);
    return { id: `${tenant}:${sub}`, tenant, name: sub, role: 'user', userId: sub };
  };
}

/** A key server that is down says nothing about the token, and must not sign its holder out. */
function remoteKeys(url: string): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url));
  const blamesToken = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return (header, token) =>
    keys(header, token).catch((error: unknown) => {
      if (blamesToken.some((kind) => error instanceof kind)) throw error;
      throw new Refusal('unavailable', 'KEYS_UNAVAILABLE', 'The keys that sign tokens cannot be fetched just now.', 5);
    });
}
