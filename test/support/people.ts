import { SignJWT } from 'jose';
import { clientOf, type Client } from './client.ts';

export const JWT_SECRET = 'a-secret-of-at-least-thirty-two-characters';

/** A client with a new key. */
export async function personWith(admin: Client, role: string, name = role, tenant?: string, more = {}) {
  const { id, key } = await admin.post<{ id: string; key: string }>('/v1/keys', { name, role, tenant, ...more });
  return { ...clientOf(admin.url, key), keyId: id };
}

export function tokenFor(claims: Record<string, unknown>, secret = JWT_SECRET) {
  const inAnHour = Math.floor(Date.now() / 1000) + 3600;
  return new SignJWT({ exp: inAnHour, ...claims })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(new TextEncoder().encode(secret));
}

/** A client with an end user's token. */
export async function endUser({ url }: Client, sub: string, tenant?: string) {
  return clientOf(url, await tokenFor({ sub, tenant }));
}
