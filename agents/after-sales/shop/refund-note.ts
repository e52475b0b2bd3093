// A refund's note tells the shop's staff why it was made, and lets a later attempt know it by its idempotency key.
import { shorten } from '../shorten.ts';

const REASON_LENGTH = 160;

const markOf = (key: string): string => `(Holdpoint ${key})`;

/** The mark comes last, so that no reason can pass for one. A shop's database may be unable to store a control character. */
export function refundNote(reason: string, key: string): string {
  return `${shorten(reason.replaceAll(/[\p{Control}\p{Surrogate}]/gu, ' '), REASON_LENGTH)} ${markOf(key)}`.trim();
}

export const hasKey = ({ note }: { note: string | null }, key: string): boolean => note?.endsWith(markOf(key)) ?? false;
