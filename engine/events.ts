/** What an event is, for whoever sends one and whoever waits for one. */
import { z } from 'zod';
import { columnText } from './text-fields.ts';

/** Each run that takes an event keeps a copy of its data. */
const MAX_DATA_BYTES = 256 * 2 ** 10;
/** Of one name and key, at any time. */
export const MAX_EVENTS_KEPT = 10_000;
export const DEFAULT_EVENT_RETENTION_MS = 7 * 86_400_000;
export const TOO_MANY_EVENTS = `At most ${MAX_EVENTS_KEPT} events of one name and key are kept. Give each subject a key of its own.`;

export const topicSchema = z.strictObject({
  name: columnText(128),
  // One system sends an order's id as a number, and another as text.
  key: z.union([columnText(512), z.int().transform(String)], 'must be text of 1 to 512 characters, or a whole number'),
});

export type EventTopic = z.output<typeof topicSchema>;

export const eventSchema = topicSchema.extend({
  data: z
    .unknown()
    .refine(
      (data) => Buffer.byteLength(JSON.stringify(data) ?? '') <= MAX_DATA_BYTES,
      `may be ${MAX_DATA_BYTES} bytes of JSON. Send an id, and let the run read the rest`,
    )
    .optional()
    .describe('What `ctx.waitForEvent` returns. The default is null.'),
});

export type SentEvent = z.input<typeof eventSchema>;
