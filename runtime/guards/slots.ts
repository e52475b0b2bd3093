/**
 * Semaphores and locks. A slot belongs to a step and lives as long as that step's lease does: when a worker dies, the
 * step is run again, finds its slot, and frees it when done. A freed slot is granted to the longest waiter, which is woken.
 */
import type { SlotRequest } from '../../engine/guards/admit.ts';
import type { Sql, Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

async function lockNames({ sql }: Write, names: string[]): Promise<void> {
  await sql.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(name, 0)) FROM unnest(${names.toSorted()}::text[]) AS name`;
}

async function grant({ sql, after }: Write, name: string, capacity: number, exceptTo?: string): Promise<void> {
  const granted = await sql.$queryRaw<{ stepId: string; holderId: string }[]>`
    UPDATE slots SET state = 'granted' WHERE name = ${name} AND holder_id = ANY(ARRAY(
      SELECT holder_id FROM slots WHERE name = ${name} AND state = 'queued' ORDER BY ticket
      LIMIT greatest(0, ${capacity}::int - (SELECT count(*) FROM slots WHERE name = ${name} AND state IN ('granted', 'held')))))
    RETURNING step_id AS "stepId", holder_id AS "holderId"`;
  after.granted.push(...granted.filter(({ holderId }) => holderId !== exceptTo).map(({ stepId }) => stepId));
}

export async function takeSlot(
  write: Write,
  { name, capacity, isLock, holderId, stepId }: SlotRequest,
): Promise<boolean> {
  const { sql } = write;
  await lockNames(write, [name]);
  await sql.$executeRaw`
    INSERT INTO slots (holder_id, name, step_id, is_lock, capacity, state)
    VALUES (${holderId}::uuid, ${name}, ${stepId}::uuid, ${isLock}::boolean, ${capacity}::int, 'queued') ON CONFLICT DO NOTHING`;
  await grant(write, name, capacity, holderId);
  const held = await sql.$executeRaw`
    UPDATE slots SET state = 'held' WHERE holder_id = ${holderId}::uuid AND name = ${name} AND state <> 'queued'`;
  return held === 1;
}

export interface Release {
  stepIds: string[];
  /** Only this call's. */
  holderId?: string;
  /** These holders are not done, and keep the locks that they hold. */
  unfinished?: string[];
  /** These wait for a slot, and keep their places. Any other waiter is dropped, or it would be granted a slot and never use it. */
  queued?: string[];
}

/** The caller has locked the steps. The lock of an effect whose outcome is not yet known is never released. */
export async function releaseSlots(
  write: Write,
  { stepIds, holderId, unfinished = [], queued = [] }: Release,
): Promise<void> {
  const released = Prisma.sql`
    step_id = ANY(${stepIds}::uuid[]) AND holder_id = coalesce(${holderId ?? null}::uuid, holder_id)
    AND NOT CASE WHEN state = 'held' THEN is_lock AND holder_id = ANY(${unfinished}::uuid[]) ELSE holder_id = ANY(${queued}::uuid[]) END
    AND NOT (is_lock AND state = 'held' AND EXISTS (
      SELECT FROM calls WHERE id = holder_id AND effect IS NOT NULL AND status IN ('started', 'unknown')))`;
  const freed = await write.sql.$queryRaw<{ name: string; capacity: number }[]>`
    SELECT name, min(capacity) AS capacity FROM slots WHERE ${released} GROUP BY name`;
  if (freed.length === 0) return;
  await lockNames(
    write,
    freed.map(({ name }) => name),
  );
  await write.sql.$executeRaw`DELETE FROM slots WHERE ${released}`;
  for (const { name, capacity } of freed) await grant(write, name, capacity);
}

export async function hasGrant({ sql }: Write, stepId: string): Promise<boolean> {
  return (await sql.slot.count({ where: { stepId, state: 'granted' } })) > 0;
}

export async function slotHoldersOf(sql: Sql, stepId: string): Promise<string[]> {
  return (await sql.slot.findMany({ where: { stepId }, select: { holderId: true } })).map(({ holderId }) => holderId);
}

export function busySemaphores(
  sql: Sql,
  limit: number,
): Promise<{ name: string; capacity: number; held: number; waiting: number }[]> {
  return sql.$queryRaw`
    SELECT substring(name FROM ':(.*)') AS name, min(capacity) AS capacity, count(*) FILTER (WHERE state <> 'queued')::int AS held,
      count(*) FILTER (WHERE state = 'queued')::int AS waiting
    FROM slots WHERE NOT is_lock GROUP BY slots.name ORDER BY waiting DESC, name LIMIT ${limit}::int`;
}
