/** What became of an approved call. An approval is only leave to try: the tool, or the other side, may still refuse. */
import { z } from 'zod';
import type { Failure } from '../../graph/errors.ts';
import type { Json } from '../../graph/json.ts';
import { isUnconfirmed } from '../../graph/unconfirmed.ts';
import { IS_UNDONE } from '../calls/read-calls.ts';
import { listOf, type Sql } from '../db/database.ts';
import { failure, money } from '../requests/shared-schemas.ts';

export const outcomeSchema = z.object({
  status: z.enum(['under_way', 'accepted', 'done', 'partly_done', 'not_done', 'unknown', 'undone']),
  callId: z.string(),
  paid: money.nullable().describe('What stands as paid, where the tool declares `money`.'),
  result: z.unknown().describe('As the tool returned it at the time.'),
  error: failure.nullable(),
});

export type Outcome = z.infer<typeof outcomeSchema>;

interface Row extends Pick<Outcome, 'status' | 'callId'> {
  id: string;
  result: Json;
  amount: number | null;
  paid: number | null;
  currency: string | null;
  error: Failure | null;
}

/** By the id of each of these approvals that was approved. */
export async function outcomesOf(sql: Sql, approvalIds: string[]): Promise<Map<string, Outcome>> {
  if (approvalIds.length === 0) return new Map();
  const rows = await sql.$queryRaw<Row[]>`
    SELECT a.id, c.id AS "callId", coalesce(c.paid * sign(c.amount), c.amount)::float8 AS amount, c.paid::float8 AS paid,
      c.currency, c.result, c.error, CASE
        WHEN a.superseded_args IS NOT NULL OR c.status = 'failed' OR c.paid = 0 THEN 'not_done'
        WHEN c.status = 'unknown' THEN 'unknown'
        WHEN c.status <> 'succeeded' AND r.finished_at IS NULL THEN 'under_way'
        WHEN c.status = 'started' THEN 'unknown'
        WHEN c.status = 'pending' THEN 'not_done'
        WHEN ${IS_UNDONE} THEN 'undone'
        WHEN c.paid < abs(c.amount) THEN 'partly_done'
        ELSE 'done' END AS status
    FROM approvals a JOIN calls c ON c.id = a.call_id JOIN runs r ON r.id = a.run_id
    WHERE a.id = ANY(${listOf(approvalIds, 'uuid')}) AND a.status = 'approved'`;
  return new Map(rows.map((row) => [row.id, outcomeIn(row)]));
}

function outcomeIn(row: Row): Outcome {
  const { status, callId, amount, currency, result, error } = row;
  if (status === 'done' && isUnconfirmed(row)) return { status: 'accepted', callId, paid: null, result, error: null };
  const stands = status === 'done' || status === 'partly_done';
  return {
    status,
    callId,
    paid: stands && amount !== null && currency !== null ? { amount, currency } : null,
    result: stands ? result : null,
    error: error && !stands ? { code: error.code, message: error.message } : null,
  };
}
