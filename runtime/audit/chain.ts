/**
 * The chain runs through all records in the order of their ids: each link is the SHA-256 of the link before it and one
 * record's text. The secret only signs the last link of each seal, which vouches for all that came before. So a secret can
 * be set late, changed or lost without a break in the chain.
 */
import { createHmac, hash } from 'node:crypto';

export const FIRST_LINK = '0'.repeat(64);
/** In hex digits. A mark only says where a change is. That there is one, the seal's whole hash says. */
export const MARK_LENGTH = 16;

export function nextLink(link: string, text: string): string {
  return hash('sha256', `${link} ${text}`);
}

export function markOf(link: string): string {
  return link.slice(0, MARK_LENGTH);
}

export function signatureOf(link: string, secret: string | undefined): string | null {
  return secret === undefined ? null : createHmac('sha256', secret).update(`holdpoint audit ${link}`).digest('hex');
}

export function idOf(text: string): number {
  return Number.parseInt(text, 10);
}

/** The tenant follows a record's id and time. */
export function isOfTenant(text: string, tenant: string): boolean {
  return text.startsWith(`${JSON.stringify(tenant)} `, text.indexOf(' ', text.indexOf(' ') + 1) + 1);
}
