import { z } from 'holdpoint';
import type { Client } from './crm.ts';

export const Action = z.enum(['send_email', 'call', 'wait']);
export type Action = z.infer<typeof Action>;

/** A stage that is not here, such as `won` or `lost`, allows no contact. */
const CONTACT_BY_STAGE = new Map<string, Action[]>([
  ['lead', ['send_email']],
  ['qualified', ['send_email', 'call']],
  ['proposal', ['send_email', 'call']],
  ['negotiation', ['call']],
]);

/** One address, in any script. A list of them would be several recipients. */
export const Address = z.email({ pattern: /^[^\s@,;:<>"()]+@[^\s@,;:<>"()]+$/ });

/** The model proposes, and this decides. */
export function allowedActions({ stage, doNotContact, email }: Client): Action[] {
  const contact = doNotContact ? [] : (CONTACT_BY_STAGE.get(stage.trim().toLowerCase()) ?? []);
  return [...contact.filter((action) => action !== 'send_email' || Address.safeParse(email).success), 'wait'];
}
