import { ADMIN, Credentials, SCRAPER } from '../../api/auth/credentials.ts';
import { tokenVerifier } from '../../api/auth/end-users.ts';
import type { Principal } from '../../api/auth/principal.ts';
import { Limits } from '../../api/limits.ts';
import type { RouteDependencies } from '../../api/route.ts';
import { digestOfSecret } from '../../runtime/access/key-rows.ts';
import { admitTenant } from '../../runtime/access/tenants.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Settings } from './settings.ts';

export type Lifecycle = Pick<RouteDependencies, 'closing' | 'worker'>;

/** What routes need. `adminDigest` is that of an admin key that is not in the database. */
export function routeDependencies(
  settings: Settings,
  runtime: Runtime,
  adminDigest: string | undefined,
  { closing, worker }: Lifecycle,
): RouteDependencies {
  const verifyToken = tokenVerifier(
    {
      secret: settings.HOLDPOINT_JWT_SECRET,
      jwksUrl: settings.HOLDPOINT_JWT_JWKS_URL,
      issuer: settings.HOLDPOINT_JWT_ISSUER,
      audience: settings.HOLDPOINT_JWT_AUDIENCE,
    },
    (tenant) => admitTenant(runtime, tenant),
  );
  const limits = new Limits(runtime.db, {
    requestsPerMinute: settings.HOLDPOINT_REQUESTS_PER_MINUTE,
    userRequestsPerMinute: settings.HOLDPOINT_USER_REQUESTS_PER_MINUTE,
    streams: settings.HOLDPOINT_MAX_STREAMS,
    queuedRuns: settings.HOLDPOINT_MAX_QUEUED_RUNS,
  });
  const given = new Map<string, Principal>();
  if (settings.HOLDPOINT_METRICS_TOKEN) given.set(digestOfSecret(settings.HOLDPOINT_METRICS_TOKEN), SCRAPER);
  if (adminDigest) given.set(adminDigest, ADMIN);
  return { runtime, limits, closing, worker, credentials: new Credentials(runtime, given, verifyToken) };
}
