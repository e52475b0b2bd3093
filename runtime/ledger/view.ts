/** The ledger is the calls that have sent a sum, or may have. It is read from them, so the two cannot disagree. */
import { z } from 'zod';
import { columnText } from '../../engine/text-fields.ts';
import { refuseForeign, type Access } from '../access/ownership.ts';
import { AMOUNT_PAID, IS_UNDONE } from '../calls/read-calls.ts';
import { allOf, instant } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { paging, timeCursor, timeCursorOf, toPage, type Page } from '../requests/paging.ts';
import { moment, money, time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { isMatch, type RunMatch } from '../search/run-match.ts';
import { searchRuns, searchText } from '../search/search-runs.ts';

const DAY_MS = 86_400_000;

const paymentStatus = z.enum(['paid', 'refused', 'unknown', 'undone']);

export const paymentSchema = z.object({
  at: time.describe('When it was first sent.'),
  tool: z.string(),
  ...money.shape,
  status: paymentStatus.describe('A payment that is on its way is `unknown` too.'),
  idempotencyKey: z.string().describe('Also the id of the call.'),
  approvedBy: z.array(z.string()).describe('Who signed what was sent.'),
  byAllowance: z.boolean(),
  undoes: z.string().nullable().describe('The key of the effect that it took back.'),
  agent: z.string(),
  runId: z.string(),
});

export const ledgerSearchSchema = z.strictObject({
  q: searchText.optional(),
  from: moment.optional(),
  to: moment.optional().describe('Up to this time, and not including it.'),
  tool: columnText(256).optional(),
  currency: columnText(32).toUpperCase().optional(),
  status: paymentStatus.optional(),
  runId: z.guid().optional(),
});

export const ledgerFilterSchema = ledgerSearchSchema.extend({ limit: paging.limit, cursor: timeCursor });

export const dayFilterSchema = ledgerSearchSchema.extend({
  timeZone: z.string().refine(isTimeZone, 'must be a time zone such as Europe/Paris').default('UTC'),
});

export const dayTotalSchema = z.object({
  day: z.iso.date(),
  currency: z.string(),
  tool: z.string(),
  status: paymentStatus,
  count: z.int(),
  amount: z.number().describe('In the smallest unit.'),
});

export type Payment = z.infer<typeof paymentSchema>;
export type DayTotal = z.infer<typeof dayTotalSchema>;
type Search = z.infer<typeof ledgerSearchSchema>;

/** A call that is `pending` here was refused, and its run has been retried since. */
const STATUS = Prisma.sql`CASE WHEN c.status IN ('started', 'unknown') THEN 'unknown'
  WHEN c.status <> 'succeeded' OR c.paid = 0 THEN 'refused' WHEN ${IS_UNDONE} THEN 'undone' ELSE 'paid' END`;

function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
}

function conditions(tenant: string, search: Search, match: RunMatch | undefined): Prisma.Sql {
  const { from, to, tool, currency, status, runId } = search;
  const { sql } = Prisma;
  return allOf([
    sql`c.tenant = ${tenant} AND c.sent_at IS NOT NULL`,
    match && isMatch(match, sql`c.run_id`),
    from && sql`c.sent_at >= ${instant(Date.parse(from))}`,
    to && sql`c.sent_at < ${instant(Date.parse(to))}`,
    tool && sql`c.name = ${tool}`,
    currency && sql`c.currency = ${currency}`,
    status && sql`${STATUS} = ${status}`,
    runId && sql`c.run_id = ${runId}::uuid`,
  ]);
}

/** The newest is first. */
export async function listPayments(
  runtime: Runtime,
  { tenant }: Access,
  { cursor, limit, ...search }: z.infer<typeof ledgerFilterSchema>,
): Promise<Page<Payment>> {
  const [ms, id] = cursor?.split('_') ?? [];
  await refuseForeign(runtime.db, { tenant }, { calls: [id], runs: [search.runId] });
  const after = id ? Prisma.sql`AND (c.sent_at, c.id) < (${instant(Number(ms))}, ${id}::uuid)` : Prisma.empty;
  const match = await searchRuns(runtime, { tenant }, search.q);
  const rows = await runtime.db.$queryRaw<(Omit<Payment, 'at'> & { at: Date })[]>`
    SELECT sent_at AS at /* never null: at */, name AS tool, ${AMOUNT_PAID} AS amount, currency /* never null: currency */, ${STATUS} AS status,
      id AS "idempotencyKey", by_allowance AS "byAllowance", undoes, agent, run_id AS "runId",
      ARRAY(SELECT d.by FROM approvals a JOIN decisions d ON d.approval_id = a.id AND d.revision = a.revision
            WHERE a.call_id = c.id AND a.status = 'approved' AND a.superseded_args IS NULL ORDER BY d.at) AS "approvedBy"
    FROM calls c WHERE ${conditions(tenant, search, match)} ${after} ORDER BY sent_at DESC, id DESC LIMIT ${limit + 1}::int`;
  return toPage(
    rows,
    limit,
    (row) => timeCursorOf(row.at, row.idempotencyKey),
    (row) => viewOf(paymentSchema, row),
  );
}

/** The latest day is first. Tools are kept apart, since one may pay out what another takes in. */
export async function totalsByDay(
  runtime: Runtime,
  { tenant }: Access,
  { timeZone, ...search }: z.infer<typeof dayFilterSchema>,
): Promise<DayTotal[]> {
  await refuseForeign(runtime.db, { tenant }, { runs: [search.runId] });
  // A bare date is a day of this zone, which begins within a day of UTC's.
  const [fromDay, toDay] = [search.from, search.to].map((given) => (given?.includes('T') ? undefined : given));
  const shifted = (day: string, ms: number): string => new Date(Date.parse(day) + ms).toISOString();
  const span = {
    ...search,
    ...(fromDay && { from: shifted(fromDay, -DAY_MS) }),
    ...(toDay && { to: shifted(toDay, DAY_MS) }),
  };
  const match = await searchRuns(runtime, { tenant }, search.q);
  // Every zone's day begins on a quarter of an hour. The database may not know the zone by the name that a browser gives.
  const quarters = await runtime.db.$queryRaw<(Omit<DayTotal, 'day'> & { at: Date })[]>`
    SELECT date_bin('15 minutes', sent_at, 'epoch') AS at, currency /* never null: currency */, name AS tool,
      ${STATUS} AS status, count(*)::int AS count, sum(${AMOUNT_PAID}) AS amount
    FROM calls c WHERE ${conditions(tenant, span, match)} GROUP BY 1, 2, 3, 4 ORDER BY 2, 3, 4`;
  // Swedish writes a date as ISO 8601 does.
  const days = new Intl.DateTimeFormat('sv', { timeZone });
  const totals = new Map<string, DayTotal>();
  for (const { at, count, amount, ...kind } of quarters) {
    const day = days.format(at);
    if ((fromDay && day < fromDay) || (toDay && day >= toDay)) continue;
    const key = JSON.stringify([day, kind]);
    const total = totals.get(key) ?? { day, ...kind, count: 0, amount: 0 };
    totals.set(key, { ...total, count: total.count + count, amount: total.amount + amount });
  }
  return [...totals.values()].toSorted((a, b) => b.day.localeCompare(a.day));
}
