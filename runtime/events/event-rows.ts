/**
 * An event is a row, kept for a while under its topic: its tenant, name and key. A run that waits has a watch on that topic.
 * Storing an event and waking the watchers, and finding no event and leaving a watch, are done under the topic's lock, so
 * neither can miss the other. That lock is taken before any other.
 */
import { digestOf } from '../../engine/digest.ts';
import type { EventTopic } from '../../engine/events.ts';
import type { Json } from '../../graph/json.ts';
import { lockName, OPEN_STEP, type Write } from '../db/database.ts';
import { lockStep, type Fence } from '../steps/claims.ts';

export async function lockTopic(write: Write, tenant: string, { name, key }: EventTopic): Promise<string> {
  const topic = digestOf([tenant, name, key]);
  await lockName(write, `event ${topic}`);
  return topic;
}

/**
 * Gives a call the oldest event of its topic that its run has not had, of those that were kept at some time during its wait.
 * Asked again, it gives the same one.
 */
export async function takeEvent(
  write: Write,
  owner: Fence & { tenant: string },
  callId: string,
  awaited: EventTopic,
): Promise<{ eventId: string; data: Json } | undefined> {
  const topic = await lockTopic(write, owner.tenant, awaited);
  await lockStep(write, owner);
  const [event] = await write.sql.$queryRaw<{ eventId: string; data: Json }[]>`
    WITH given AS (
      SELECT e.seq FROM watches w JOIN events e ON e.seq = w.event_seq AND e.topic IS NOT NULL WHERE call_id = ${callId}::uuid
    ), oldest AS (
      SELECT e.seq FROM events e, calls c
      WHERE c.id = ${callId}::uuid AND e.topic = ${topic} AND e.expires_at > c.created_at AND coalesce(e.received_at <= c.not_before, true)
        AND e.seq > coalesce((SELECT max(event_seq) FROM watches WHERE run_id = ${owner.runId}::uuid AND topic = ${topic}), 0)
      ORDER BY e.seq LIMIT 1
    ), watched AS (
      INSERT INTO watches (call_id, run_id, topic, event_seq)
      VALUES (${callId}::uuid, ${owner.runId}::uuid, ${topic}, coalesce((SELECT seq FROM given), (SELECT seq FROM oldest)))
      ON CONFLICT (call_id) DO UPDATE SET event_seq = excluded.event_seq RETURNING event_seq
    )
    SELECT id AS "eventId", data FROM events WHERE seq = (SELECT event_seq FROM watched)`;
  return event;
}

/** The steps that wait for an event of this topic. The watches of calls that have given up are deleted on the way. */
export async function watchersOf({ sql }: Write, topic: string): Promise<string[]> {
  const rows = await sql.$queryRaw<{ stepId: string }[]>`
    WITH watching AS (
      SELECT call_id, step_id, c.status = 'pending' AND s.status IN ${OPEN_STEP} AS is_open
      FROM watches w JOIN calls c ON c.id = call_id JOIN steps s ON s.id = c.step_id WHERE topic = ${topic} AND event_seq IS NULL
    ), dropped AS (
      DELETE FROM watches WHERE call_id = ANY(ARRAY(SELECT call_id FROM watching WHERE NOT is_open))
    )
    SELECT DISTINCT step_id AS "stepId" FROM watching WHERE is_open`;
  return rows.map(({ stepId }) => stepId);
}

/** An event stays past its time while a run that waited for it has yet to be given a worker. */
export function dropExpiredEvents({ sql }: Write, limit: number): Promise<number> {
  return sql.$executeRaw`
    DELETE FROM events WHERE seq = ANY(ARRAY(
      SELECT seq FROM events e WHERE expires_at <= now() AND NOT EXISTS (
        SELECT FROM watches w JOIN calls c ON c.id = call_id JOIN steps s ON s.id = c.step_id
        WHERE w.topic = e.topic AND c.status = 'pending' AND s.status IN ${OPEN_STEP} AND c.created_at < e.expires_at)
      ORDER BY expires_at LIMIT ${limit}::int FOR UPDATE SKIP LOCKED))`;
}

/** Erases the events that these runs, and no others, have waited for. Their idempotency keys stay used. */
export async function eraseEventsOf({ sql }: Write, runIds: string[]): Promise<void> {
  await sql.$executeRaw`
    UPDATE events SET topic = NULL, data = NULL, body_digest = NULL WHERE topic = ANY(ARRAY(
      SELECT topic FROM watches own WHERE run_id = ANY(${runIds}::uuid[])
        AND NOT EXISTS (SELECT FROM watches WHERE topic = own.topic AND run_id <> ALL(${runIds}::uuid[]))))`;
}
