import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { jest } from '@jest/globals';
import type { Configuration } from 'oidc-provider';
import { clientOf } from './client.ts';
import { freePort } from './server-process.ts';

const HOUR_S = 3600;
const LOGIN_PAGE =
  '<!doctype html><link rel="icon" href="data:,"><form><input name="login" aria-label="Login"><button>Go</button></form>';

/** A real `oidc-provider` on loopback, and the settings of a Holdpoint that signs in through it. */
export async function startIdentityProvider(more: Configuration = {}) {
  const port = await freePort();
  const publicUrl = `http://127.0.0.1:${port}`;
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const directory = {
    /** Each person's claims, by subject. */
    people: new Map<string, Record<string, unknown>>(),
    isDown: false,
    givesRefreshTokens: true,
    issuer,
    env: {
      PORT: String(port),
      HOLDPOINT_PUBLIC_URL: publicUrl,
      HOLDPOINT_OIDC_ISSUER: issuer,
      HOLDPOINT_OIDC_CLIENT_ID: 'holdpoint',
      HOLDPOINT_OIDC_CLIENT_SECRET: 'a secret with/signs+in it',
      HOLDPOINT_OIDC_ROLES: 'auditors=viewer, support=approver, platform=admin',
    },
    /** Adds someone with a verified address, or changes their groups. */
    hire: (login: string, ...groups: string[]) =>
      void directory.people.set(login, { email: `${login}@example.com`, email_verified: true, groups }),
    close() {
      server.close().closeAllConnections();
    },
  };

  // It warns that its store is in memory.
  const warnings = jest.spyOn(console, 'warn').mockImplementation(() => {});
  const { default: Provider } = await import('oidc-provider');
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: 'holdpoint',
        client_secret: directory.env.HOLDPOINT_OIDC_CLIENT_SECRET,
        redirect_uris: [`${publicUrl}/auth/oidc/callback`],
        grant_types: ['authorization_code', 'refresh_token'],
      },
    ],
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['a key for cookies'] },
    claims: { email: ['email', 'email_verified', 'xms_edov'], profile: ['name'], groups: ['groups', 'realm'] },
    features: { devInteractions: { enabled: false } },
    ttl: Object.fromEntries(
      ['AccessToken', 'Grant', 'IdToken', 'Interaction', 'RefreshToken', 'Session'].map((kind) => [kind, HOUR_S]),
    ),
    issueRefreshToken: () => directory.givesRefreshTokens,
    rotateRefreshToken: true,
    findAccount(_context, sub) {
      const claims = directory.people.get(sub);
      return claims && { accountId: sub, claims: () => ({ ...claims, sub }) };
    },
    ...more,
  });
  warnings.mockRestore();

  const handle = provider.callback();
  async function serve(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams } = new URL(request.url!, issuer);
    if (directory.isDown) return response.writeHead(503).end();
    if (!pathname.startsWith('/interaction/')) return handle(request, response);
    const accountId = searchParams.get('login');
    if (!accountId) return response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);
    const grant = new provider.Grant({ accountId, clientId: 'holdpoint' });
    grant.addOIDCScope(String((await provider.interactionDetails(request, response)).params.scope));
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }
  server.on('request', (request, response) => void serve(request, response));
  return directory;
}

/** Goes through the sign-in as a browser would, and gives a client that carries its session. */
export async function signInAs(url: string, login: string, next = '/') {
  const jar = new Map<string, string>();
  const cookie = () => [...jar].map((pair) => pair.join('=')).join('; ');
  const visited: URL[] = [];
  let at = new URL(`/auth/oidc?next=${encodeURIComponent(next)}`, url);
  while (at.origin !== url || at.pathname.startsWith('/auth/')) {
    visited.push(at);
    if (at.pathname.startsWith('/interaction/')) at.searchParams.set('login', login);
    const response = await fetch(at, { redirect: 'manual', headers: { cookie: cookie() } });
    for (const set of response.headers.getSetCookie()) jar.set(...(set.split(/[=;]/, 2) as [string, string]));
    if (!response.headers.has('location')) throw new Error(`${at.href}: ${await response.text()}`);
    at = new URL(response.headers.get('location')!, at);
  }
  return { ...clientOf(url, { cookie: cookie(), origin: url }), landedAt: at.pathname + at.search, visited };
}
