import { z } from 'zod';
import { time } from '../requests/shared-schemas.ts';

/** What a webhook hears of unless it names its events. */
export const DEFAULT_EVENTS = [
  'approval.requested',
  'approval.overdue',
  'approval.settled',
  'handoff.opened',
  'effect.unknown',
  'run.finished',
] as const;

export const eventType = z.enum([...DEFAULT_EVENTS, 'approval.changed', 'handoff.released', 'effect.resolved']);

export type WebhookEventType = z.infer<typeof eventType>;

/** By the action of the audit record that it tells of. */
export const EVENT_TYPES: Readonly<Record<string, WebhookEventType>> = {
  'approval.requested': 'approval.requested',
  'approval.reminded': 'approval.overdue',
  'approval.escalated': 'approval.overdue',
  // An edit always comes with a signature.
  'approval.signed': 'approval.changed',
  'approval.unsigned': 'approval.changed',
  'approval.extended': 'approval.changed',
  'approval.approved': 'approval.settled',
  'approval.rejected': 'approval.settled',
  'approval.expired': 'approval.settled',
  'approval.withdrawn': 'approval.settled',
  'handoff.opened': 'handoff.opened',
  'handoff.released': 'handoff.released',
  'tool.unknown': 'effect.unknown',
  'effect.resolved': 'effect.resolved',
  'run.succeeded': 'run.finished',
  'run.failed': 'run.finished',
  'run.cancelled': 'run.finished',
};

/** It holds ids and names, and nothing that a user wrote: what has been sent cannot be erased. */
export const eventSchema = z.object({
  type: eventType,
  timestamp: time,
  data: z.object({
    action: z.string().describe('Of the audit record, such as `approval.rejected` or `run.failed`.'),
    recordId: z.string(),
    tenant: z.string(),
    agent: z.string(),
    threadId: z.string(),
    runId: z.string(),
    approvalId: z.string().optional(),
    callId: z.string().optional(),
    handoffId: z.string().optional(),
  }),
});

export type WebhookEvent = z.infer<typeof eventSchema>;
