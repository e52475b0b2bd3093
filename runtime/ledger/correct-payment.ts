import { callToCorrect } from '../../engine/calls/payment-report.ts';
import type { CheckedReport } from '../../engine/run-requests.ts';
import type { Caller } from '../access/ownership.ts';
import { giveBackAllowance } from '../allowances/allowance-rows.ts';
import { audit } from '../audit/record.ts';
import { CALL_DIGEST, callOf, WITH_APPROVAL } from '../calls/read-calls.ts';
import type { Write } from '../db/database.ts';

/**
 * Stores what a payment really came to, on its own call, so that it lasts as long as the ledger's line does. The result
 * stays as the other side first gave it. The report's run must be locked.
 */
export async function correctPayment(write: Write, { tenant, actor }: Caller, report: CheckedReport): Promise<void> {
  const { sql } = write;
  const { runId, paid } = report;
  const effects = await sql.call.findMany({ where: { runId, effect: { not: null } }, include: WITH_APPROVAL });
  const call = callToCorrect(effects.map(callOf), report);
  if (!call) return;
  const [{ digest }] = await sql.$queryRaw<[{ digest: string }]>`
    UPDATE calls c SET paid = ${paid}::float8::bigint WHERE id = ${call.id}::uuid RETURNING ${CALL_DIGEST} AS digest`;
  const detail = { callId: call.id, ...call.money, paid, digest };
  await audit(write, { tenant, runId, actor, action: 'effect.corrected', detail });
  await giveBackAllowance(write, call.id, paid);
}
