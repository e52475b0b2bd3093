import type { GuardState, GuardStore } from '../../engine/guards/admit.ts';
import { afterReport, CLOSED, stateOf, type Breaker } from '../../engine/guards/breaker.ts';
import { UNUSED, type Rate } from '../../engine/guards/rate-limit.ts';
import type { BreakerPolicy } from '../../sdk/policies.ts';
import { audit, type Actor } from '../audit/record.ts';
import type { Sql, Write } from '../db/database.ts';
import { takeSlot } from './slots.ts';

/** Breakers span tenants, so their changes are recorded under the operator's. */
export const OPERATOR_TENANT = 'default';

export async function readGuard(sql: Sql, name: string): Promise<GuardState> {
  const [row] = await sql.$queryRaw<[{ breaker: Breaker | null; rate: Rate | null; now: number }]>`
    SELECT breaker, rate, floor(extract(epoch FROM clock_timestamp()) * 1000)::float8 AS now
    FROM (SELECT ${name}::text AS name) AS wanted LEFT JOIN guards USING (name)`;
  return { breaker: row.breaker ?? CLOSED, rate: row.rate ?? UNUSED, now: row.now };
}

async function lockGuard({ sql }: Write, name: string): Promise<GuardState> {
  await sql.$executeRaw`INSERT INTO guards (name) VALUES (${name}) ON CONFLICT (name) DO UPDATE SET rate = guards.rate`;
  return readGuard(sql, name);
}

async function saveGuard({ sql }: Write, name: string, { breaker, rate }: GuardState): Promise<void> {
  await sql.guard.updateMany({ where: { name }, data: { breaker, rate } });
}

export function guardStore(write: Write): GuardStore {
  return {
    read: (name) => readGuard(write.sql, name),
    lock: (name) => lockGuard(write, name),
    save: (name, state) => saveGuard(write, name, state),
    takeSlot: (request) => takeSlot(write, request),
  };
}

export async function reportHealth(
  write: Write,
  name: string,
  policy: BreakerPolicy,
  callerId: string,
  healthy: boolean,
): Promise<void> {
  const next = ({ breaker, now }: GuardState): Breaker => afterReport(breaker, policy, callerId, healthy, now);
  const seen = await readGuard(write.sql, name);
  if (next(seen) !== seen.breaker) await changeBreaker(write, name, 'system', next);
}

export async function changeBreaker(
  write: Write,
  name: string,
  actor: Actor,
  change: (state: GuardState) => Breaker,
): Promise<void> {
  const state = await lockGuard(write, name);
  const breaker = change(state);
  await saveGuard(write, name, { ...state, breaker });
  const [before, after] = [stateOf(state.breaker, state.now), stateOf(breaker, state.now)];
  if (before === after && actor === 'system') return;
  await audit(write, {
    tenant: OPERATOR_TENANT,
    actor,
    action: after === 'closed' ? 'breaker.closed' : 'breaker.opened',
    detail: { name },
  });
}
