import { z } from 'zod';
import type { Allowance } from '../../sdk/money.ts';
import { found, type Access } from '../access/ownership.ts';
import type { Sql } from '../db/database.ts';
import type { Runtime } from '../runtime.ts';
import { periodStart, suspensionOf } from './allowance-rows.ts';

const KEYS_SHOWN = 10;

const sums = z.record(z.string(), z.int()).describe('By currency, in its smallest unit.');

export const allowanceSchema = z.object({
  tool: z.string(),
  each: sums,
  total: sums,
  perMs: z.number(),
  isKeyed: z.boolean().describe('Each key has a `total` of its own.'),
  used: sums.describe('By currency, what it has let through within the last `perMs`, over all keys.'),
  topKeys: z
    .array(z.object({ key: z.string().nullable(), currency: z.string(), used: z.int() }))
    .describe(`For each currency, the ${KEYS_SHOWN} keys that have used the most. An erased key is null.`),
  suspendedBy: z.enum(['staff', 'restore']).nullable().describe('While it is set, every call asks as usual.'),
});

export type AllowanceView = z.infer<typeof allowanceSchema>;

/** Tools of one name share an allowance. The terms shown are those of the highest version. */
function declared({ agents }: Runtime): Map<string, Allowance<unknown>> {
  const tools = agents.all.toReversed().flatMap((agent) => [...agent.tools.values()]);
  return new Map(tools.flatMap(({ name, definition: { allowance } }) => (allowance ? [[name, allowance]] : [])));
}

export function listAllowances(runtime: Runtime, { tenant }: Access): Promise<AllowanceView[]> {
  const sorted = [...declared(runtime)].toSorted(([a], [b]) => a.localeCompare(b));
  return Promise.all(sorted.map(([tool, allowance]) => view(runtime.db, tenant, tool, allowance)));
}

export function readAllowance(runtime: Runtime, { tenant }: Access, tool: string): Promise<AllowanceView> {
  return view(runtime.db, tenant, tool, found(declared(runtime).get(tool), 'allowance'));
}

async function view(sql: Sql, tenant: string, tool: string, allowance: Allowance<unknown>): Promise<AllowanceView> {
  const { each, total, perMs } = allowance;
  const [{ suspendedBy }] = await sql.$queryRaw<[Pick<AllowanceView, 'suspendedBy'>]>`
    SELECT ${suspensionOf(tenant, tool, perMs)} AS "suspendedBy"`;
  const rows = await sql.$queryRaw<{ key: string | null; currency: string; used: number; usedByAll: number }[]>`
    SELECT key, currency, used, "usedByAll" FROM (
      SELECT max(key::text)::json AS key, currency, sum(amount)::float8 AS used,
             (sum(sum(amount)) OVER (PARTITION BY currency))::float8 AS "usedByAll",
             row_number() OVER (PARTITION BY currency ORDER BY sum(amount) DESC, key_digest) AS place
      FROM allowance_uses WHERE tenant = ${tenant} AND tool = ${tool} AND at > (SELECT ${periodStart(perMs)}) GROUP BY key_digest, currency
    ) AS ranked WHERE place <= ${KEYS_SHOWN}::int ORDER BY currency, place`;
  const isKeyed = allowance.key !== undefined;
  const used = Object.fromEntries([
    ...Object.keys(total).map((currency) => [currency, 0] as const),
    ...rows.map(({ currency, usedByAll }) => [currency, usedByAll] as const),
  ]);
  const topKeys = isKeyed ? rows.map(({ usedByAll: _all, ...ofKey }) => ofKey) : [];
  return { tool, each, total, perMs, isKeyed, used, topKeys, suspendedBy };
}
