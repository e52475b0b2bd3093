/** Talks OpenID Connect to the company's identity provider. It is loaded only where one is set. */
import { createHash } from 'node:crypto';
import { EncryptJWT, jwtDecrypt } from 'jose';
import * as oidc from 'openid-client';
import { messageOf } from '../../graph/errors.ts';
import { groupName } from '../../sdk/approval-policy.ts';
import { STAFF_ROLES, type StaffRole } from './roles.ts';

const TIMEOUT_S = 5;
/** Each is asked for only if the provider lists it, since some refuse a scope that they do not know. */
const OPTIONAL_SCOPES = ['email', 'profile', 'groups', 'offline_access'];

export interface ProviderSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  redirectUri: string;
  roles: readonly (readonly [group: string, role: StaffRole])[];
  groupsClaim: string;
  /** Laid over those of the authorization request, as a query string. */
  parameters: string | undefined;
}

/** What a browser keeps while it is at the provider, to show that the answer is for the sign-in that it began. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Identity {
  issuer: string;
  subject: string;
  /** What they call themselves. Anyone may choose the same. */
  label: string;
  /** Only a verified one. */
  email: string | null;
  groups: string[];
  tokens: string;
}

/** What is left out, the provider did not say. `tokens` is null if it no longer honours them. */
export interface Recheck {
  tokens: string | null;
  groups?: string[] | undefined;
  email?: string | null | undefined;
  failure?: string;
}

type Claims = Record<string, unknown>;

type Tokens = {
  access: string;
  refresh: string | undefined;
  /** Providers leave out an empty claim, so "in no group" can be read only where the groups were before. */
  groupsIn: 'userInfo' | 'idToken';
};

export class IdentityProvider {
  readonly #key: Uint8Array;
  #discovered: Promise<oidc.Configuration> | undefined;

  constructor(private readonly settings: ProviderSettings) {
    this.#key = createHash('sha256').update(`tokens ${settings.issuer} ${settings.clientSecret}`).digest();
  }

  /** The highest that any of these groups gives. */
  roleOf(groups: readonly string[]): StaffRole | null {
    const given = this.settings.roles.filter(([group]) => groups.includes(group)).map(([, role]) => role);
    return STAFF_ROLES.findLast((role) => given.includes(role)) ?? null;
  }

  async begin(): Promise<{ url: URL; challenge: Challenge }> {
    const config = await this.#config();
    const supported = config.serverMetadata().scopes_supported ?? ['email', 'profile'];
    const challenge = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
    const url = oidc.buildAuthorizationUrl(config, {
      scope: ['openid', ...OPTIONAL_SCOPES.filter((scope) => supported.includes(scope))].join(' '),
      ...Object.fromEntries(new URLSearchParams(this.settings.parameters)),
      redirect_uri: this.settings.redirectUri,
      state: challenge.state,
      nonce: challenge.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(challenge.verifier),
      code_challenge_method: 'S256',
    });
    return { url, challenge };
  }

  /** `search` is the query with which the browser came back. */
  async finish(search: string, { state, nonce, verifier }: Challenge): Promise<Identity> {
    const config = await this.#config();
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const granted = await oidc.authorizationCodeGrant(config, new URL(search, this.settings.redirectUri), checks);
    const idToken = granted.claims();
    if (!idToken) throw new Error('The provider gave no ID token.');
    const userInfo = await userInfoOf(config, granted.access_token, idToken.sub);
    const sources = { idToken, userInfo };
    const groupsIn = this.#claimIn(userInfo) === undefined ? 'idToken' : 'userInfo';
    const { preferred_username: username, name } = { ...idToken, ...userInfo } as Claims;
    return {
      issuer: idToken.iss,
      subject: idToken.sub,
      label: [username, name].find((each) => typeof each === 'string') ?? idToken.sub,
      email: verifiedEmail(sources) ?? null,
      groups: this.#groupsIn(sources[groupsIn]) ?? [],
      tokens: await this.#seal({ access: granted.access_token, refresh: granted.refresh_token, groupsIn }),
    };
  }

  /** Asks about someone who signed in before. It does not throw, since a renewed token must be kept whatever follows. */
  async recheck(subject: string, sealed: string): Promise<Recheck> {
    const tokens = await jwtDecrypt<Tokens>(sealed, this.#key).then(
      ({ payload }) => payload,
      // The issuer or the client's secret has changed.
      () => undefined,
    );
    if (!tokens) return { tokens: null };
    try {
      const config = await this.#config();
      const renewed = tokens.refresh ? await oidc.refreshTokenGrant(config, tokens.refresh) : undefined;
      tokens.access = renewed?.access_token ?? tokens.access;
      tokens.refresh = renewed?.refresh_token ?? tokens.refresh;
      const idToken = renewed?.claims();
      if (idToken && idToken.sub !== subject) return { tokens: null };
      const sources = { idToken, userInfo: await userInfoOf(config, tokens.access, subject) };
      const groups = this.#groupsIn(sources[tokens.groupsIn]);
      return { tokens: await this.#seal(tokens), groups, email: verifiedEmail(sources) };
    } catch (error) {
      return isRefusal(error) ? { tokens: null } : { tokens: await this.#seal(tokens), failure: reasonOf(error) };
    }
  }

  /** A provider that is down does not stop the start, and is looked for again at the next use. */
  #config(): Promise<oidc.Configuration> {
    const { issuer, clientId, clientSecret } = this.settings;
    const authenticate: oidc.ClientAuth = (server, ...request) => {
      const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
      return (takesBasic ? oidc.ClientSecretBasic : oidc.ClientSecretPost)(clientSecret)(server, ...request);
    };
    // The settings allow plain HTTP only on loopback.
    const options = { timeout: TIMEOUT_S, execute: issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [] };
    return (this.#discovered ??= oidc
      .discovery(new URL(issuer), clientId, undefined, authenticate, options)
      .catch((error: unknown) => {
        this.#discovered = undefined;
        throw error;
      }));
  }

  #seal(tokens: Tokens): Promise<string> {
    return new EncryptJWT(tokens).setProtectedHeader({ alg: 'dir', enc: 'A256GCM' }).encrypt(this.#key);
  }

  /** A claim's name may hold dots, as a URL does. Failing that, they make a path, as in `realm_access.roles`. */
  #claimIn(claims: Claims | undefined): unknown {
    const { groupsClaim } = this.settings;
    const atPath = groupsClaim.split('.').reduce<unknown>((within, name) => Reflect.get(Object(within), name), claims);
    return claims?.[groupsClaim] ?? atPath;
  }

  #groupsIn(claims: Claims | undefined): string[] | undefined {
    return claims && [this.#claimIn(claims)].flat().flatMap((group) => groupName.safeParse(group).data ?? []);
  }
}

async function userInfoOf(
  config: oidc.Configuration,
  accessToken: string,
  subject: string,
): Promise<Claims | undefined> {
  return config.serverMetadata().userinfo_endpoint ? oidc.fetchUserInfo(config, accessToken, subject) : undefined;
}

/** Null for an address that nobody has verified, and nothing where none is given. Some providers send "true" as text. */
function verifiedEmail({
  idToken,
  userInfo,
}: Record<'idToken' | 'userInfo', Claims | undefined>): string | null | undefined {
  const naming = [userInfo, idToken].filter((claims) => typeof claims?.email === 'string');
  if (naming.length === 0) return undefined;
  // Microsoft Entra ID has a claim of its own, which says that the owner of the address's domain is verified.
  const verifying = naming.find((claims) => String(claims?.email_verified ?? claims?.xms_edov) === 'true');
  return verifying ? String(verifying.email).toLowerCase() : null;
}

/** The provider has said no. Any other failure says nothing about the person. */
function isRefusal(error: unknown): boolean {
  if (error instanceof oidc.ResponseBodyError) return error.error === 'invalid_grant';
  const { cause } = Object(error) as Error;
  const answer =
    error instanceof oidc.WWWAuthenticateChallengeError ? error : cause instanceof Response ? cause : undefined;
  return answer?.status === 401 || answer?.status === 403;
}

function reasonOf(error: unknown): string {
  return error instanceof oidc.ResponseBodyError ? `${error.error}: ${error.error_description}` : messageOf(error);
}
