import { parseCookie } from 'cookie';
import { Router, type Response } from 'express';
import { z } from 'zod';
import { messageOf } from '../../graph/errors.ts';
import { saveSignIn } from '../../runtime/access/accounts.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Credentials } from './credentials.ts';
import { cookieOptions, startSession } from './sign-in.ts';

const START_PATH = '/auth/oidc';
export const CALLBACK_PATH = '/auth/oidc/callback';
/** Time for a password and a second factor. */
const CHALLENGE_MS = 15 * 60_000;

/** A page of our own. To a browser, `//host` and `/\host` are another site. */
const ownPage = z
  .string()
  .max(1000)
  .regex(/^\/(?![/\\])[!-~]*$/)
  .catch('/');

/** One for each sign-in, so that two tabs can be at the provider at once. */
const cookieFor = (state: string): string => `holdpoint_oidc_${state}`;

/** Sign-in through the identity provider. A failure leads back to the sign-in page, which says why in the reader's language. */
export function companySignInRoutes(runtime: Runtime, credentials: Credentials): Router {
  const { identityProvider: provider, publicUrl, writer, log } = runtime;
  // The address is whole, since the challenge's cookie must be set on the host to which the provider sends the browser back.
  const router = Router().get('/auth/methods', (_request, response) => {
    response.json({ oidc: provider ? `${publicUrl}${START_PATH}` : null });
  });
  if (!provider) return router;

  function turnAway(
    response: Response,
    page: string,
    outcome: 'unavailable' | 'failed' | 'refused' | 'removed',
    about: object,
  ): void {
    log.warn(about, `A sign-in through the identity provider ended as "${outcome}".`);
    const url = new URL(page, publicUrl);
    url.searchParams.set('signIn', outcome);
    response.redirect(303, url.href);
  }

  return router
    .get(START_PATH, async (request, response) => {
      const next = ownPage.parse(request.query.next);
      try {
        const { url, challenge } = await provider.begin();
        const options = { ...cookieOptions(request), path: START_PATH, maxAge: CHALLENGE_MS };
        response.cookie(cookieFor(challenge.state), [challenge.nonce, challenge.verifier, next].join(' '), options);
        response.set('cache-control', 'no-store').redirect(303, url.href);
      } catch (error) {
        turnAway(response, next, 'unavailable', reasonsOf(error));
      }
    })
    .get(CALLBACK_PATH, async (request, response) => {
      const { search, searchParams } = new URL(request.originalUrl, publicUrl);
      const state = searchParams.get('state')?.match(/^[\w-]+$/)?.[0] ?? '';
      const [nonce, verifier, page] = parseCookie(request.get('cookie') ?? '')[cookieFor(state)]?.split(' ') ?? [];
      const next = ownPage.parse(page);
      if (!nonce || !verifier)
        return turnAway(response, next, 'failed', { reason: 'This browser did not begin it, or took too long.' });
      response.clearCookie(cookieFor(state), { path: START_PATH });
      const identity = await provider.finish(search, { state, nonce, verifier }).catch((error: unknown) => {
        turnAway(
          response,
          next,
          searchParams.get('error') === 'access_denied' ? 'refused' : 'failed',
          reasonsOf(error),
        );
      });
      if (!identity) return;
      // Whoever was signed in here before is not the person at the keyboard.
      await credentials.signOut(request);
      const { subject, groups } = identity;
      const holder = await writer.transaction('upkeep', (write) =>
        saveSignIn(write, identity, provider.roleOf(groups)),
      );
      if (holder === 'removed') return turnAway(response, next, holder, { subject });
      if (holder === 'refused')
        return turnAway(response, next, 'refused', { subject, groups, reason: 'None of these groups has a role.' });
      await startSession(credentials, response, holder);
      response.redirect(303, next);
    });
}

/** An OAuth error keeps the provider's own words apart from its message. */
function reasonsOf(thrown: unknown): object {
  const { error, error_description: description, cause } = Object(thrown) as Record<string, unknown>;
  return { reason: messageOf(thrown), error, description, cause: cause instanceof Error ? cause.message : undefined };
}
