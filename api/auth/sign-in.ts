import { Router, type Request, type Response } from 'express';
import { z } from 'zod';
import { digestOfSecret } from '../../runtime/access/key-rows.ts';
import { parseRequest, Refusal } from '../../runtime/requests/refusal.ts';
import { readJson } from '../body.ts';
import { refuseCrossSite, SESSION_COOKIE, SESSION_MS, type Credentials } from './credentials.ts';

export function signInPath(link: string): string {
  return `/sign-in?token=${link}`;
}

/** How a browser gets its session: by a link that works once, or by a key that it does not keep. */
export function signInRoutes(credentials: Credentials): Router {
  async function startSession(request: Request, response: Response, keyDigest: string): Promise<void> {
    // The header is trusted from anyone: a false claim of HTTPS affects only the sender's own cookie.
    const secure = request.secure || request.get('x-forwarded-proto') === 'https';
    const secret = await credentials.issue(keyDigest, { isLink: false });
    response.cookie(SESSION_COOKIE, secret, { httpOnly: true, sameSite: 'lax', secure, maxAge: SESSION_MS });
  }

  return Router()
    .get('/sign-in', async (request, response) => {
      const { token } = request.query;
      // A HEAD, as a link preview sends, must not spend the link.
      const keyDigest =
        typeof token === 'string' && request.method === 'GET' ? await credentials.redeem(token) : undefined;
      if (keyDigest) await startSession(request, response, keyDigest);
      response.redirect(303, keyDigest ? '/' : '/?link=spent');
    })
    .post('/sign-in', async (request, response) => {
      refuseCrossSite(request);
      const { key } = parseRequest(z.strictObject({ key: z.string().trim() }), await readJson(request, response));
      if (!(await credentials.ownerOf(digestOfSecret(key))))
        throw new Refusal('unauthenticated', 'UNAUTHENTICATED', 'This key is not valid.');
      await startSession(request, response, digestOfSecret(key));
      response.status(204).end();
    })
    .post('/sign-out', async (request, response) => {
      refuseCrossSite(request);
      await credentials.signOut(request);
      response.clearCookie(SESSION_COOKIE).status(204).end();
    });
}
