import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { MAX_EVENTS_KEPT, TOO_MANY_EVENTS, type eventSchema } from '../../engine/events.ts';
import type { Caller } from '../access/ownership.ts';
import { audit } from '../audit/record.ts';
import { json, type Write } from '../db/database.ts';
import { conflict } from '../requests/refusal.ts';
import { time, viewOf } from '../requests/shared-schemas.ts';
import { checkRepeat, keyUse, type KeyUse } from '../runs/idempotency.ts';
import type { Runtime } from '../runtime.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import { lockTopic, watchersOf } from './event-rows.ts';

export const receiptSchema = z.object({
  id: z.string(),
  name: z.string(),
  key: z.string(),
  receivedAt: time,
  expiresAt: time.describe('A run that begins to wait before this time still gets it.'),
});

export type EventReceipt = z.infer<typeof receiptSchema>;

interface Stored {
  id: string;
  receivedAt: Date;
  expiresAt: Date;
}

/** Stores an event, once for each idempotency key, and wakes the runs that wait for it. */
export function sendEvent(
  { writer, eventRetentionMs }: Runtime,
  { tenant, actor }: Caller,
  { name, key, data = null }: z.output<typeof eventSchema>,
  idempotencyKey: string | undefined,
): Promise<EventReceipt> {
  const once = idempotencyKey === undefined ? undefined : keyUse([tenant, idempotencyKey], { name, key, data });
  return writer.transaction('event.send', async (write) => {
    const topic = await lockTopic(write, tenant, { name, key });
    const [stored] = await write.sql.$queryRaw<Stored[]>`
      INSERT INTO events (id, topic, data, key_digest, body_digest, received_at, expires_at)
      VALUES (${uuid()}::uuid, ${topic}, ${json(data)}, ${once?.keyDigest ?? null}, ${once?.bodyDigest ?? null},
              date_trunc('milliseconds', clock_timestamp()), clock_timestamp() + ${eventRetentionMs}::float8 * interval '1 millisecond')
      ON CONFLICT (key_digest) DO NOTHING RETURNING id, received_at AS "receivedAt", expires_at AS "expiresAt"`;
    if (!stored) return viewOf(receiptSchema, { ...(await firstOf(write, once as KeyUse)), name, key });

    const kept = await write.sql.event.count({ where: { topic, expiresAt: { gt: stored.receivedAt } } });
    if (kept > MAX_EVENTS_KEPT) throw conflict('TOO_MANY_EVENTS', TOO_MANY_EVENTS);
    // It belongs to no run, so it could not be erased, and must not hold the key.
    await audit(write, { tenant, actor, action: 'event.received', detail: { eventId: stored.id, name } });
    await wakeSteps(write, await watchersOf(write, topic));
    return viewOf(receiptSchema, { ...stored, name, key });
  });
}

async function firstOf({ sql }: Write, { keyDigest, bodyDigest }: KeyUse): Promise<Stored> {
  const first = await sql.event.findUniqueOrThrow({ where: { keyDigest }, omit: { data: true } });
  // What was erased cannot be compared. Its sender need only hear that it arrived.
  checkRepeat(first.bodyDigest ?? bodyDigest, bodyDigest);
  return first;
}
