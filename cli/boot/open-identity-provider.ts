import { CALLBACK_PATH } from '../../api/auth/company-sign-in.ts';
import type { IdentityProvider } from '../../runtime/access/identity-provider.ts';
import type { Settings } from './settings.ts';

export async function openIdentityProvider(settings: Settings): Promise<IdentityProvider | undefined> {
  const {
    HOLDPOINT_OIDC_ISSUER: issuer,
    HOLDPOINT_OIDC_CLIENT_ID: clientId,
    HOLDPOINT_OIDC_CLIENT_SECRET: clientSecret,
    HOLDPOINT_OIDC_ROLES: roles,
  } = settings;
  if (!issuer || !clientId || !clientSecret || !roles) return undefined;
  const loaded = await import('../../runtime/access/identity-provider.ts');
  return new loaded.IdentityProvider({
    issuer,
    clientId,
    clientSecret,
    roles,
    redirectUri: `${settings.HOLDPOINT_PUBLIC_URL}${CALLBACK_PATH}`,
    groupsClaim: settings.HOLDPOINT_OIDC_GROUPS_CLAIM,
    parameters: settings.HOLDPOINT_OIDC_PARAMETERS,
  });
}
