import { parseCookie } from 'cookie';
import type { Request } from 'express';
import { NIL } from 'uuid';
import { confirmedAccount, type AccountDependencies } from '../../runtime/access/accounts.ts';
import { digestOfSecret, newSecret, validKeys } from '../../runtime/access/key-rows.ts';
import { STAFF_ROLES } from '../../runtime/access/roles.ts';
import { batchedBy } from '../../runtime/db/batch.ts';
import type { Sql } from '../../runtime/db/database.ts';
import type { Session } from '../../runtime/db/generated/client.ts';
import { OPERATOR_TENANT } from '../../runtime/guards/admit.ts';
import { Refusal } from '../../runtime/requests/refusal.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { isToken, type VerifyToken } from './end-users.ts';
import { OpenRequests } from './open-requests.ts';
import type { Principal } from './principal.ts';

export const SESSION_COOKIE = 'holdpoint_session';
export const SESSION_MS = 12 * 3_600_000;
const LINK_MS = 3_600_000;

export const ADMIN = { id: NIL, tenant: OPERATOR_TENANT, name: 'admin', role: 'admin' } as const satisfies Principal;

export const SCRAPER: Principal = { id: 'metrics', tenant: OPERATOR_TENANT, name: 'metrics', role: 'scraper' };

export type SessionHolder = { keyDigest: string } | { accountId: string };

/** Turns keys and browser sessions into principals. Each request reads the database, so a revocation holds at once. */
export class Credentials {
  private readonly db: Sql;
  readonly open = new OpenRequests((request) => this.authenticate(request));
  readonly #stored = batchedBy('digest', (digests) => validKeys(this.runtime.backend.direct, digests));

  constructor(
    private readonly runtime: AccountDependencies & Pick<Runtime, 'backend'>,
    /** The keys from the settings, which are not stored, by their digests. */
    private readonly given: ReadonlyMap<string | undefined, Principal>,
    private readonly verifyToken?: VerifyToken,
  ) {
    this.db = runtime.db;
  }

  async authenticate(request: Request): Promise<Principal> {
    const header = request.get('authorization');
    const bearer = header?.replace(/^bearer +/i, '');
    const session = bearer === undefined ? await this.#sessionOf(request) : undefined;
    const digest = bearer === undefined ? (session?.keyDigest ?? undefined) : digestOfSecret(bearer);
    if (bearer && this.verifyToken && !this.given.has(digest) && isToken(bearer)) return this.verifyToken(bearer);
    const principal = session?.accountId
      ? await this.#holderOf(session.accountId)
      : digest && (await this.ownerOf(digest));
    if (principal) return principal;
    const why =
      header === undefined ? 'Send a key as "Authorization: Bearer <key>", or sign in.' : 'This key is not valid.';
    throw new Refusal('unauthenticated', 'UNAUTHENTICATED', why);
  }

  async ownerOf(digest: string): Promise<Principal | null> {
    const given = this.given.get(digest);
    const isUnverified = this.runtime.identityProvider !== undefined;
    if (given) return { ...given, isUnverified };
    const key = await this.#stored(digest);
    if (!key) return null;
    const { id, tenant, name, role, groups, accountId, isOwn } = key;
    if (!accountId) return { id, tenant, name, role, groups, isUnverified: isUnverified && tenant === OPERATOR_TENANT };
    const holder = await this.#holderOf(accountId);
    if (!holder) {
      const why = `This key works only while the identity provider admits ${name}. They may need to sign in again.`;
      throw new Refusal('unauthenticated', 'UNAUTHENTICATED', why);
    }
    const lower = STAFF_ROLES.find((each) => each === role || each === holder.role) ?? 'viewer';
    return { ...holder, id, role: lower, ownAccountId: isOwn ? accountId : undefined, isUnverified: !isOwn };
  }

  async #holderOf(accountId: string): Promise<Principal | null> {
    const account = await confirmedAccount(this.runtime, accountId);
    if (!account) return null;
    const { id, tenant, name, role, groups } = account;
    return { id, tenant, name, role, groups, ownAccountId: id };
  }

  /** Returns the secret of a new session, or of a link that can be traded for one. */
  async issue(holder: SessionHolder, { isLink }: { isLink: boolean }): Promise<string> {
    const secret = newSecret();
    const expiresAt = new Date(Date.now() + (isLink ? LINK_MS : SESSION_MS));
    await this.db.session.deleteMany({ where: { expiresAt: { lt: new Date() } } });
    await this.db.session.createMany({ data: { digest: digestOfSecret(secret), ...holder, isLink, expiresAt } });
    return secret;
  }

  /** Uses up a sign-in link, and returns the digest of the key that it was issued for. */
  async redeem(link: string): Promise<string | null> {
    const where = { digest: digestOfSecret(link), isLink: true, expiresAt: { gt: new Date() } };
    const found = await this.db.session.findFirst({ where });
    // Of two requests with the same link, only one deletes the row.
    return found && (await this.db.session.deleteMany({ where })).count > 0 ? found.keyDigest : null;
  }

  async signOut(request: Request): Promise<void> {
    await this.db.session.deleteMany({ where: { digest: digestOfSecret(sessionOf(request) ?? '') } });
  }

  async #sessionOf(request: Request): Promise<Session | null> {
    const secret = sessionOf(request);
    if (secret === undefined) return null;
    refuseCrossSite(request);
    const where = { digest: digestOfSecret(secret), isLink: false, expiresAt: { gt: new Date() } };
    return this.db.session.findFirst({ where });
  }
}

function sessionOf(request: Request): string | undefined {
  return parseCookie(request.get('cookie') ?? '')[SESSION_COOKIE];
}

/** A browser sends its cookie for any page that asks, so a change must show that one of our own pages asked. */
export function refuseCrossSite(request: Request): void {
  if (request.method === 'GET' || request.method === 'HEAD') return;
  const site = request.get('sec-fetch-site');
  // Browsers send Sec-Fetch-Site only to HTTPS and loopback addresses.
  const isOwn =
    site === undefined ? URL.parse(request.get('origin') ?? '')?.host === request.get('host') : site === 'same-origin';
  if (!isOwn)
    throw new Refusal(
      'forbidden',
      'CROSS_SITE_REQUEST',
      "A session works only from Holdpoint's own pages. Send a key instead.",
    );
}
