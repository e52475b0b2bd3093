/**
 * An event is a row, kept for a while under its topic: its tenant, name and key. A run that waits has a watch on that topic.
 * Storing an event and waking the watchers, and leaving a watch, are done under the topic's lock. So a run that looks after it
 * has left its watch either finds the event or is woken by it. That lock is taken before any other.
 */
import { digestOf } from '../../engine/digest.ts';
import type { EventTopic } from '../../engine/events.ts';
import type { Json } from '../../graph/json.ts';
import type { Access } from '../access/ownership.ts';
import { listOf, lockName, OPEN_STEP, type Sql, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { lockStep, type Fence } from '../steps/claims.ts';

/** Of a row `w` of watches: the last event of its topic that its run has had. */
const LAST_TAKEN = Prisma.sql`coalesce((SELECT max(event_seq) FROM watches WHERE run_id = w.run_id AND topic = w.topic), 0)`;

export async function lockTopic(write: Write, tenant: string, { name, key }: EventTopic): Promise<string> {
  const topic = digestOf([tenant, name, key]);
  await lockName(write, `event ${topic}`);
  return topic;
}

/**
 * The event of a row `w` of watches: the one that it was given, or else the oldest that its run has not had, of those that
 * were kept at some time during its wait. With `onlyNew`, those from before its run are passed over.
 */
const ITS_EVENT = Prisma.sql`coalesce(
  (SELECT seq FROM events WHERE seq = w.event_seq AND topic IS NOT NULL),
  (SELECT e.seq FROM events e, calls c
   WHERE c.id = w.call_id AND e.topic = w.topic AND e.seq > ${LAST_TAKEN} AND e.expires_at > c.created_at
     AND coalesce(e.received_at <= c.not_before, true)
     AND (c.args->'onlyNew' IS NULL OR e.received_at >= (SELECT created_at FROM runs WHERE id = w.run_id))
   ORDER BY e.seq LIMIT 1))`;

export async function watchTopic(
  write: Write,
  owner: Fence & Access,
  callId: string,
  awaited: EventTopic,
): Promise<void> {
  const topic = await lockTopic(write, owner.tenant, awaited);
  await lockStep(write, owner);
  await write.sql.watch.createMany({ data: { callId, runId: owner.runId, topic }, skipDuplicates: true });
}

/** Those of the calls that have a watch, each with the time at which its event came, if it has. */
export function watchesOnEvents(sql: Sql, callIds: string[]): Promise<{ callId: string; at: Date | null }[]> {
  return sql.$queryRaw`
    SELECT call_id AS "callId", (SELECT received_at FROM events WHERE seq = ${ITS_EVENT}) AS at
    FROM watches w WHERE call_id = ANY(${listOf(callIds, 'uuid')})`;
}

/** Gives a watching call its event. Asked again, it gives the same one. */
export async function takeEvent(
  write: Write,
  owner: Fence & Access,
  callId: string,
  awaited: EventTopic,
): Promise<{ eventId: string; data: Json } | undefined> {
  // Two branches of the run may be after the same event.
  await lockTopic(write, owner.tenant, awaited);
  await lockStep(write, owner);
  const [event] = await write.sql.$queryRaw<{ eventId: string; data: Json }[]>`
    WITH taken AS (UPDATE watches w SET event_seq = ${ITS_EVENT} WHERE call_id = ${callId}::uuid RETURNING event_seq)
    SELECT id AS "eventId", data FROM events WHERE seq = (SELECT event_seq FROM taken)`;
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
        WHERE w.topic = e.topic AND c.status = 'pending' AND s.status IN ${OPEN_STEP} AND c.created_at < e.expires_at
          AND (w.event_seq = e.seq OR e.seq > ${LAST_TAKEN}))
      ORDER BY expires_at LIMIT ${limit}::int FOR UPDATE SKIP LOCKED))`;
}

/**
 * Erases the events that these ended runs, and no others, have waited for. One that came after their end may be meant for a
 * run that has yet to wait, so it is left to expire. Their idempotency keys stay used.
 */
export async function eraseEventsOf({ sql }: Write, runIds: string[]): Promise<void> {
  await sql.$executeRaw`
    UPDATE events SET topic = NULL, data = NULL, body_digest = NULL WHERE seq = ANY(ARRAY(
      SELECT e.seq FROM watches own JOIN runs r ON r.id = own.run_id
      JOIN events e ON e.topic = own.topic AND (e.seq = own.event_seq OR e.received_at <= r.finished_at)
      WHERE own.run_id = ANY(${runIds}::uuid[]) AND NOT EXISTS (
        SELECT FROM watches WHERE topic = own.topic AND coalesce(event_seq = e.seq, true) AND run_id <> ALL(${runIds}::uuid[]))))`;
}
