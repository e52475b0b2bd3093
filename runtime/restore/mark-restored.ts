/**
 * A database that comes from a backup has forgotten what its runs did after that backup. Each run that could have gone
 * further is marked, and its effects are from then on taken to have perhaps been sent.
 */
import { audit, type Actor } from '../audit/record.ts';
import { instant, type Write } from '../db/database.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import { endAllLeases } from '../steps/recover-steps.ts';

/** Before this migration, an effect's idempotency key was random. */
const FIRST_WITH_STABLE_KEYS = '0002_sent_arguments';

export interface Restored {
  /** The last moment at which the database is known to have been in use. */
  backupAt: Date;
  runs: number;
  schedules: number;
}

export async function markRestored(write: Write, actor: Actor): Promise<Restored> {
  const { sql } = write;
  const [{ ms }] = await sql.$queryRaw<[{ ms: number }]>`
    SELECT extract(epoch FROM coalesce(greatest(
      (SELECT at FROM audit_records ORDER BY id DESC LIMIT 1), (SELECT max(seen_at) FROM workers)), now()))::float8 * 1000 AS ms`;
  const [{ hadRandomKeys }] = await sql.$queryRaw<[{ hadRandomKeys: boolean }]>`
    SELECT finished_at > ${instant(ms)} AS "hadRandomKeys" FROM _prisma_migrations
    WHERE migration_name = ${FIRST_WITH_STABLE_KEYS} AND finished_at IS NOT NULL`;
  // Keys that cannot be made again are as good as keys that the other side has long forgotten: a person must look.
  const backupAt = instant(hadRandomKeys ? 0 : ms);
  // A failed run may have been retried. One that only sleeps, and is not yet due, cannot have moved.
  const runs = await sql.$executeRaw`
    UPDATE runs r SET restored_from = least(restored_from, ${backupAt})
    WHERE NOT is_post AND (status = 'failed' OR (finished_at IS NULL AND EXISTS (
      SELECT FROM steps WHERE run_id = r.id AND status NOT IN ('succeeded', 'failed', 'cancelled')
        AND NOT (status = 'waiting' AND coalesce(due_at > now(), false)
          AND NOT EXISTS (SELECT FROM json_array_elements(waits) AS wait WHERE wait->>'kind' <> 'timer')))))`;
  // That an effect had not happened by the time of the backup says nothing of the time since.
  await sql.$executeRaw`
    UPDATE calls SET is_resolved = false
    WHERE is_resolved AND status <> 'succeeded' AND run_id IN (SELECT id FROM runs WHERE restored_from IS NOT NULL)`;
  const schedules = await sql.$executeRaw`
    UPDATE schedules SET restored_from = least(restored_from, ${backupAt}) WHERE due_at <= now()`;
  await sql.$executeRaw`INSERT INTO restores (at) VALUES (clock_timestamp()) ON CONFLICT DO NOTHING`;
  await endAllLeases(write);
  await sql.$executeRaw`DELETE FROM workers`;

  const restored = { backupAt: new Date(ms), runs, schedules };
  const detail = { ...restored, backupAt: restored.backupAt.toISOString() };
  await audit(write, { tenant: OPERATOR_TENANT, actor, action: 'database.restored', detail });
  return restored;
}
