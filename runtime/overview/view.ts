import { z } from 'zod';
import type { Access } from '../access/ownership.ts';
import { databaseTime } from '../db/database.ts';
import { time, usage } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { liveWorkers } from '../workers/heartbeats.ts';
import { approvalFigures, openWork, runFigures, spending, type Spending } from './statistics.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const range = z.enum(['1h', '24h', '7d', '30d']);

const RANGES: Record<z.infer<typeof range>, { bucketMs: number; length: number }> = {
  '1h': { bucketMs: MINUTE, length: 60 },
  '24h': { bucketMs: HOUR / 2, length: 48 },
  '7d': { bucketMs: 3 * HOUR, length: 56 },
  '30d': { bucketMs: 12 * HOUR, length: 60 },
};

const percentiles = z.object({ p50: z.number(), p95: z.number() }).nullable();

const figures = z.object({
  succeeded: z.int(),
  failed: z.int().describe('Each time that a run failed, whatever became of it afterwards.'),
  retried: z.int().describe('Those of the failures whose run has since been retried.'),
  cancelled: z.int(),
  latencyMs: percentiles.describe('From submission to success or failure, waits included. Null with no such run.'),
  approvalsDecided: z.int(),
  approvalWaitMs: percentiles.describe('From the request to the deciding signature. Null with no decision.'),
});

const spent = usage.extend({
  calls: z.int().describe('Model calls that were answered.'),
  unpricedCalls: z.int().describe('Those of unknown price. With any, `costUsd` is null.'),
  knownCostUsd: z.number().describe('What the others cost: a lower bound.'),
});

export const overviewSchema = z.object({
  range,
  bucketMs: z.int(),
  buckets: z
    .array(figures.extend({ at: time }))
    .describe('What ended in the `bucketMs` from `at`. Oldest first, with no gaps; the last is still filling.'),
  totals: figures,
  open: z
    .object({ queued: z.int(), running: z.int(), waiting: z.int(), pendingApprovals: z.int() })
    .describe('As of now, whatever the range.'),
  usage: z
    .object({
      total: spent,
      byAgent: z.array(spent.extend({ agent: z.string() })),
      byNode: z.array(spent.extend({ agent: z.string(), node: z.string() })),
      byModel: z.array(spent.extend({ model: z.string() })),
    })
    .describe('Each list has the most tokens first.'),
  workersAlive: z.int(),
});

export const overviewQuerySchema = z.strictObject({ range: range.default('24h') });

export type Overview = z.infer<typeof overviewSchema>;
type Spent = z.infer<typeof spent>;

export async function readOverview(
  { db, leaseMs }: Runtime,
  { tenant }: Access,
  query: z.infer<typeof overviewQuerySchema>,
): Promise<Overview> {
  const { bucketMs, length } = RANGES[query.range];
  const start = (Math.floor((await databaseTime(db)) / bucketMs) - length + 1) * bucketMs;
  const period = { tenant, start, bucketMs };
  const [runs, approvals, spendings, open, workers] = await Promise.all([
    runFigures(db, period),
    approvalFigures(db, period),
    spending(db, period),
    openWork(db, tenant),
    liveWorkers(db, leaseMs),
  ]);

  function figuresOf(bucket: number | null): z.infer<typeof figures> {
    const ended = runs.find((row) => row.bucket === bucket);
    const settled = approvals.find((row) => row.bucket === bucket);
    return {
      succeeded: ended?.succeeded ?? 0,
      failed: ended?.failed ?? 0,
      retried: ended?.retried ?? 0,
      cancelled: ended?.cancelled ?? 0,
      latencyMs: percentilesOf(ended?.ms),
      approvalsDecided: settled?.decided ?? 0,
      approvalWaitMs: percentilesOf(settled?.ms),
    };
  }

  return {
    range: query.range,
    bucketMs,
    buckets: Array.from({ length }, (_, bucket) => ({
      at: new Date(start + bucket * bucketMs).toISOString(),
      ...figuresOf(bucket),
    })),
    totals: figuresOf(null),
    open,
    usage: {
      total: sumOf(spendings),
      byAgent: sumsBy(spendings, ({ agent }) => ({ agent })),
      byNode: sumsBy(spendings, ({ agent, node }) => ({ agent, node })),
      byModel: sumsBy(spendings, ({ model }) => ({ model })),
    },
    workersAlive: workers.length,
  };
}

function percentilesOf(ms: [number, number] | null | undefined): z.infer<typeof percentiles> {
  return ms ? { p50: ms[0], p95: ms[1] } : null;
}

function sumOf(rows: Spending[]): Spent {
  const sum = (field: keyof Spent & keyof Spending): number => rows.reduce((total, row) => total + row[field], 0);
  return {
    calls: sum('calls'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    costUsd: sum('unpricedCalls') > 0 ? null : sum('knownCostUsd'),
    unpricedCalls: sum('unpricedCalls'),
    knownCostUsd: sum('knownCostUsd'),
  };
}

function sumsBy<Key extends object>(rows: Spending[], keyOf: (row: Spending) => Key): (Key & Spent)[] {
  const groups = new Map<string, { key: Key; members: Spending[] }>();
  for (const row of rows) {
    const key = keyOf(row);
    const group = groups.get(JSON.stringify(key)) ?? { key, members: [] };
    group.members.push(row);
    groups.set(JSON.stringify(key), group);
  }
  return [...groups.values()]
    .map(({ key, members }) => ({ ...key, ...sumOf(members) }))
    .toSorted((a, b) => b.inputTokens + b.outputTokens - a.inputTokens - a.outputTokens);
}
