import type { Request, Response } from 'express';
import { decodeJwt } from 'jose';
import { Refusal } from '../../runtime/requests/refusal.ts';
import type { Principal } from './principal.ts';

/** How soon an open stream or wait notices that its key was revoked, or its token has expired. */
const RECHECK_MS = 2000;

interface Holder {
  /** Any one of the requests that carry the credential. */
  request: Request;
  responses: Set<Response>;
  /** A token cannot be revoked, so it needs no check before it expires. */
  validUntil: number;
}

/** Cuts off streams and waits whose credential has lapsed. All are checked together, and each credential once. */
export class OpenRequests {
  readonly #holders = new Map<string, Holder>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly authenticate: (request: Request) => Promise<unknown>) {}

  endIfRevoked(request: Request, response: Response, { role }: Principal): void {
    if (response.closed) return;
    const header = request.get('authorization');
    const credential = JSON.stringify([header, header === undefined && request.get('cookie')]);
    const holder = this.#holders.get(credential) ?? {
      request,
      responses: new Set(),
      validUntil: role === 'user' && header ? 1000 * (decodeJwt(header.replace(/^bearer +/i, '')).exp ?? 0) : 0,
    };
    this.#holders.set(credential, holder);
    holder.responses.add(response);
    this.#timer ??= setInterval(() => this.#check(), RECHECK_MS).unref();
    response.once('close', () => {
      if (holder.responses.delete(response) && holder.responses.size === 0) this.#holders.delete(credential);
      if (this.#holders.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    });
  }

  #check(): void {
    for (const { request, responses, validUntil } of this.#holders.values()) {
      if (Date.now() < validUntil) continue;
      this.authenticate(request).catch((error: unknown) => {
        if (error instanceof Refusal && error.kind === 'unauthenticated') for (const open of responses) open.destroy();
      });
    }
  }
}
