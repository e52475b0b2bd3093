/** The audit trail is the webhooks' outbox: a record's deliveries are stored in the transaction that seals it. */
import { v7 as uuid } from 'uuid';
import { fromNow, rowsOf, type Sql } from '../db/database.ts';
import { EVENT_TYPES, type WebhookEvent, type WebhookEventType } from './events.ts';

type EventData = WebhookEvent['data'];
type Subject = Pick<EventData, 'approvalId' | 'callId' | 'handoffId'>;
type Match = Omit<EventData, keyof Subject> & {
  webhookId: string;
  type: WebhookEventType;
  at: Date;
  detail: Subject | null;
};

export async function queueDeliveries(sql: Sql, afterId: number, lastId: number): Promise<void> {
  const matches = await sql.$queryRaw<Match[]>`
    SELECT w.id AS "webhookId", event.type, a.at, a.detail, a.action, a.id::text AS "recordId", a.tenant, r.agent,
           r.thread_id AS "threadId", r.id AS "runId"
    FROM webhooks w JOIN json_each_text(${JSON.stringify(EVENT_TYPES)}::text::json) AS event(action, type) ON event.type = ANY(w.events)
    JOIN audit_records a ON a.tenant = w.tenant AND a.action = event.action AND a.at >= w.created_at
    JOIN runs r ON r.id = a.run_id AND NOT r.is_post
    WHERE a.id > ${afterId}::bigint AND a.id <= ${lastId}::bigint ORDER BY a.id`;
  if (matches.length === 0) return;
  const deliveries = matches.map(({ webhookId, type, at, detail, ...data }) => {
    const { approvalId, callId, handoffId } = detail ?? {};
    const payload: WebhookEvent = {
      type,
      timestamp: at.toISOString(),
      data: { ...data, approvalId, callId, handoffId },
    };
    return { id: uuid(), webhook_id: webhookId, record_id: data.recordId, run_id: data.runId, payload };
  });
  await sql.$executeRaw`
    INSERT INTO deliveries (id, webhook_id, record_id, run_id, payload)
    SELECT * FROM ${rowsOf(deliveries, 'id uuid, webhook_id uuid, record_id bigint, run_id uuid, payload json')}
    ON CONFLICT DO NOTHING`;
}

export async function webhooksWithWork(sql: Sql): Promise<string[]> {
  const rows = await sql.$queryRaw<{ id: string }[]>`
    SELECT id FROM webhooks w WHERE (SELECT min(due_at) FROM deliveries WHERE webhook_id = w.id) <= now()`;
  return rows.map(({ id }) => id);
}

export interface DeliveryAttempt {
  id: string;
  /** Counts from 1. */
  attempt: number;
  /** The attempts before it was last resent, which do not count toward giving up. */
  resentAfter: number;
  url: string;
  secret: string;
  body: string;
}

/** Begins an attempt of each. If its result is not stored within `holdMs`, the delivery falls due again. */
export function takeDueDeliveries(
  sql: Sql,
  webhookId: string,
  limit: number,
  holdMs: number,
): Promise<DeliveryAttempt[]> {
  return sql.$queryRaw`
    WITH due AS (
      SELECT id FROM deliveries WHERE webhook_id = ${webhookId}::uuid AND due_at <= now()
      ORDER BY due_at, id LIMIT ${limit}::int FOR NO KEY UPDATE SKIP LOCKED
    )
    UPDATE deliveries d SET attempts = attempts + 1, last_attempt_at = now(), due_at = ${fromNow(holdMs)}
    FROM due, webhooks w WHERE d.id = due.id AND w.id = d.webhook_id
    RETURNING d.id, d.attempts AS attempt, d.resent_after AS "resentAfter", w.url, w.secret, d.payload::text AS body`;
}

export interface AttemptResult {
  /** The HTTP status. Null if no answer came. */
  status: number | null;
  /** Null for a success. */
  error: string | null;
  /** The receiver is up, and has asked for this pause. */
  retryAfterSeconds?: number | undefined;
}

export function deleteOldDeliveries(sql: Sql, keptMs: number, limit: number): Promise<number> {
  return sql.$executeRaw`
    DELETE FROM deliveries WHERE id = ANY(ARRAY(
      SELECT id FROM deliveries WHERE status <> 'pending' AND last_attempt_at < ${fromNow(-keptMs)} LIMIT ${limit}::int))`;
}
