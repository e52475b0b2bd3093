/** When a webhook is tried again: by itself after an attempt that failed, or at once when an admin resends it. */
import type { Caller } from '../access/ownership.ts';
import { audit } from '../audit/record.ts';
import { fromNow } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import type { Runtime } from '../runtime.ts';
import type { DeliveryAttempt, AttemptResult } from './deliveries.ts';
import { IS_FAILING, readDelivery, readWebhook, type DeliveryView } from './view.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** The pause after the first attempt, the second, and so on. Together they outlast a weekend. */
const BACKOFF_MS = [SECOND, 5 * SECOND, 30 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 8 * HOUR, 24 * HOUR, 36 * HOUR];
const JITTER = 0.2;

const RESEND = Prisma.sql`status = 'pending', due_at = now(), resent_after = attempts`;

/**
 * Stores how an attempt ended. A failure is due again after its pause, or at once if a shutdown cut it short, and is
 * given up after the last pause. Nothing is stored if a later attempt has begun, and no failure if it was resent meanwhile.
 */
export async function finishAttempt(
  { db, log }: Runtime,
  { id, attempt, resentAfter }: DeliveryAttempt,
  { status, error }: AttemptResult,
  wasCutShort: boolean,
): Promise<void> {
  const pauseMs = wasCutShort ? 0 : BACKOFF_MS[attempt - resentAfter - 1];
  const outcome = error === null ? 'succeeded' : pauseMs === undefined ? 'failed' : 'pending';
  await db.$executeRaw`
    UPDATE deliveries SET status = ${outcome}::delivery_status, last_status = ${status}::int, last_error = ${error},
      due_at = CASE WHEN ${outcome === 'pending'}::boolean THEN ${fromNow((pauseMs ?? 0) * (1 + JITTER * Math.random()))} END
    WHERE id = ${id}::uuid AND attempts = ${attempt}::int AND (resent_after < attempts OR ${error === null}::boolean)`;
  if (outcome === 'failed') log.warn({ deliveryId: id, reason: error }, 'Gave up on a webhook delivery.');
}

/** An attempt that met a rate limit does not count, or a burst would push deliveries out to the long pauses. */
export async function postponeAttempt(
  { db }: Runtime,
  { id, attempt }: DeliveryAttempt,
  seconds: number,
): Promise<void> {
  await db.$executeRaw`
    UPDATE deliveries SET attempts = attempts - 1, due_at = ${fromNow(Math.max(seconds, 1) * SECOND)}
    WHERE id = ${id}::uuid AND attempts = ${attempt}::int AND status = 'pending' AND resent_after < attempts`;
}

export async function resendDelivery(runtime: Runtime, caller: Caller, deliveryId: string): Promise<DeliveryView> {
  const { tenant, actor } = caller;
  const { id, webhookId } = await readDelivery(runtime, caller, deliveryId);
  await runtime.writer.transaction('upkeep', async (write) => {
    await write.sql.$executeRaw`UPDATE deliveries SET ${RESEND} WHERE id = ${id}::uuid`;
    await audit(write, { tenant, actor, action: 'delivery.resent', detail: { webhookId, deliveryId: id } });
  });
  return readDelivery(runtime, caller, id);
}

/** Resends each delivery whose last attempt failed, given up or not. Returns how many there were. */
export async function resendFailing(runtime: Runtime, caller: Caller, id: string): Promise<number> {
  const { tenant, actor } = caller;
  const { id: webhookId } = await readWebhook(runtime, caller, id);
  return runtime.writer.transaction('upkeep', async (write) => {
    const count = await write.sql.$executeRaw`
      UPDATE deliveries SET ${RESEND} WHERE webhook_id = ${webhookId}::uuid AND ${IS_FAILING}`;
    if (count > 0) await audit(write, { tenant, actor, action: 'delivery.resent', detail: { webhookId, count } });
    return count;
  });
}
