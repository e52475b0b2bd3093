/** What a CRM sends and takes. docs/more-agents.md has its routes. */
import { z } from 'holdpoint';

export const ClientId = z.string().trim().min(1).max(128);

export const Client = z.object({
  id: ClientId,
  name: z.string(),
  company: z.string(),
  stage: z.string(),
  email: z.string().trim().nullable().default(null),
  language: z.string().nullable().default(null),
  doNotContact: z.boolean(),
  notes: z.string().nullable().default(null),
  lastReplyAt: z.iso.datetime({ offset: true }).nullable().default(null),
});
export type Client = z.infer<typeof Client>;

export const Headlines = z.array(z.object({ title: z.string(), publishedAt: z.string() }));

export const Outcome = z.enum(['emailed', 'not_sent', 'call_planned', 'waited', 'replied', 'no_reply']);

export const Task = z.object({ clientId: ClientId, title: z.string(), note: z.string() });
export const Activity = z.object({ clientId: ClientId, outcome: Outcome, note: z.string(), runId: z.string() });
