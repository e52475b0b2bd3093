/** What an allowance has let through is the sum of its uses within its period. Whoever adds one, or suspends it, holds its lock. */
import { digestOf } from '../../engine/digest.ts';
import type { AllowanceClaim, Call } from '../../engine/journal.ts';
import type { Caller } from '../access/ownership.ts';
import { audit } from '../audit/record.ts';
import { saveCall, type CallOwner } from '../calls/save-calls.ts';
import { json, lockName, type Sql, type Write } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { keepFromErasure } from '../runs/lock-run.ts';
import { lockStep } from '../steps/claims.ts';

/** A use outlives its period, since a deploy, or another agent's tool of that name, may count over a longer one. */
const KEPT_MS = 366 * 86_400_000;

/** By the clock, since a transaction may have waited for the lock. */
export function periodStart(perMs: number): Prisma.Sql {
  return Prisma.sql`clock_timestamp() - ${perMs}::float8 * interval '1 millisecond'`;
}

/** Why an allowance lets nothing through, or null. A restore may have lost some of its uses, so it waits for a period or for staff. */
export function suspensionOf(tenant: string, tool: string, perMs: number): Prisma.Sql {
  return Prisma.sql`(
    SELECT CASE WHEN is_suspended THEN 'staff'
                WHEN (SELECT max(at) FROM restores) > greatest(switch.at, ${periodStart(perMs)}) THEN 'restore' END
    FROM (SELECT) AS one LEFT JOIN allowance_switches switch ON tenant = ${tenant} AND tool = ${tool})`;
}

export async function isAllowed(sql: Sql, tenant: string, claim: AllowanceClaim): Promise<boolean> {
  const { tool, key, currency, amount, total, perMs } = claim;
  const [{ used, suspension }] = await sql.$queryRaw<[{ used: number; suspension: string | null }]>`
    SELECT coalesce(sum(amount), 0)::float8 AS used, ${suspensionOf(tenant, tool, perMs)} AS suspension FROM allowance_uses
    WHERE tenant = ${tenant} AND tool = ${tool} AND key_digest = ${digestOf(key)} AND currency = ${currency}
      AND at > (SELECT ${periodStart(perMs)})`;
  return suspension === null && used + amount <= total;
}

function lockAllowance(write: Write, tenant: string, tool: string): Promise<void> {
  return lockName(write, JSON.stringify(['allowance', tenant, tool]));
}

/** Reserves a call's sum and stores the call as started, or does neither. It must be called in a transaction. */
export async function startWithinAllowance(
  write: Write,
  owner: CallOwner,
  claim: AllowanceClaim,
  call: Call,
): Promise<'started' | 'refused' | 'not-allowed'> {
  const { sql } = write;
  const { tenant, runId, stepId } = owner;
  const { tool, key, currency, amount, perMs } = claim;
  await keepFromErasure(write, runId);
  await lockStep(write, owner);
  await lockAllowance(write, tenant, tool);
  // This write may have committed before, with its answer lost.
  if (await sql.allowanceUse.count({ where: { callId: call.id } })) return 'started';
  if (!(await isAllowed(sql, tenant, claim))) return 'not-allowed';
  if (!(await saveCall(write, { owner, call, isFirstSend: true }))) return 'refused';
  await sql.$executeRaw`
    INSERT INTO allowance_uses (call_id, run_id, tenant, tool, key_digest, key, currency, amount, at, expires_at)
    VALUES (${call.id}::uuid, ${runId}::uuid, ${tenant}, ${tool}, ${digestOf(key)}, ${json(key)}, ${currency}, ${amount}::float8::bigint,
            clock_timestamp(), ${periodStart(-Math.max(perMs, KEPT_MS))})`;
  const detail = { callId: call.id, amount, currency, key };
  await audit(write, { tenant, runId, stepId, actor: `tool:${tool}`, action: 'allowance.used', detail });
  return 'started';
}

/** For a call that is known not to have been carried out, or to have paid only `kept`. */
export async function giveBackAllowance({ sql }: Write, callId: string, kept = 0): Promise<void> {
  const part = Prisma.sql`${kept}::float8::bigint`;
  await sql.$executeRaw`
    WITH used AS (SELECT * FROM allowance_uses WHERE call_id = ${callId}::uuid FOR UPDATE),
    lowered AS (UPDATE allowance_uses SET amount = ${part} WHERE call_id = (SELECT call_id FROM used) AND ${part} > 0),
    dropped AS (DELETE FROM allowance_uses WHERE call_id = (SELECT call_id FROM used) AND ${part} = 0)
    INSERT INTO audit_records (tenant, run_id, actor, action, detail)
    SELECT tenant, run_id, 'tool:' || tool, 'allowance.returned',
      json_build_object('callId', call_id, 'amount', amount - ${part}, 'currency', currency)
    FROM used`;
}

/** Once this has committed, no call starts within the allowance. */
export async function setSuspended(
  write: Write,
  { tenant, actor }: Caller,
  tool: string,
  isSuspended: boolean,
): Promise<void> {
  await lockAllowance(write, tenant, tool);
  await write.sql.$executeRaw`
    INSERT INTO allowance_switches (tenant, tool, is_suspended, at) VALUES (${tenant}, ${tool}, ${isSuspended}::boolean, clock_timestamp())
    ON CONFLICT (tenant, tool) DO UPDATE SET is_suspended = excluded.is_suspended, at = excluded.at`;
  const action = isSuspended ? 'allowance.suspended' : 'allowance.resumed';
  await audit(write, { tenant, actor, action, detail: { tool } });
}

export function dropExpiredUses({ sql }: Write, limit: number): Promise<number> {
  return sql.$executeRaw`
    DELETE FROM allowance_uses WHERE call_id = ANY(ARRAY(
      SELECT call_id FROM allowance_uses WHERE expires_at <= now() ORDER BY expires_at LIMIT ${limit}::int FOR UPDATE SKIP LOCKED))`;
}
