import { Router, type CookieOptions, type Request, type Response } from 'express';
import { z } from 'zod';
import { digestOfSecret } from '../../runtime/access/key-rows.ts';
import { parseRequest, Refusal } from '../../runtime/requests/refusal.ts';
import { readJson } from '../body.ts';
import { refuseCrossSite, SESSION_COOKIE, SESSION_MS, type Credentials, type SessionHolder } from './credentials.ts';

export function signInPath(link: string): string {
  return `/sign-in?token=${link}`;
}

export function cookieOptions(request: Request): CookieOptions {
  // The header is trusted from anyone: a false claim of HTTPS affects only the sender's own cookie.
  return { httpOnly: true, sameSite: 'lax', secure: request.secure || request.get('x-forwarded-proto') === 'https' };
}

export async function startSession(credentials: Credentials, response: Response, holder: SessionHolder): Promise<void> {
  const secret = await credentials.issue(holder, { isLink: false });
  response.cookie(SESSION_COOKIE, secret, { ...cookieOptions(response.req), maxAge: SESSION_MS });
}

/** How a browser gets its session: by a link that works once, or by a key that it does not keep. */
export function signInRoutes(credentials: Credentials): Router {
  return Router()
    .get('/sign-in', async (request, response) => {
      const { token } = request.query;
      // A HEAD, as a link preview sends, must not spend the link.
      const keyDigest =
        typeof token === 'string' && request.method === 'GET' ? await credentials.redeem(token) : undefined;
      if (keyDigest) await startSession(credentials, response, { keyDigest });
      response.redirect(303, keyDigest ? '/' : '/?link=spent');
    })
    .post('/sign-in', async (request, response) => {
      refuseCrossSite(request);
      const { key } = parseRequest(z.strictObject({ key: z.string().trim() }), await readJson(request, response));
      if (!(await credentials.ownerOf(digestOfSecret(key))))
        throw new Refusal('unauthenticated', 'UNAUTHENTICATED', 'This key is not valid.');
      await startSession(credentials, response, { keyDigest: digestOfSecret(key) });
      response.status(204).end();
    })
    .post('/sign-out', async (request, response) => {
      refuseCrossSite(request);
      await credentials.signOut(request);
      response.clearCookie(SESSION_COOKIE).status(204).end();
    });
}
