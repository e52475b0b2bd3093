import { digestOf } from '../../engine/digest.ts';
import type { Admission } from '../../engine/journal.ts';
import type { BreakerPolicy, Guards } from '../../sdk/policies.ts';
import { audit, type Actor } from '../audit/record.ts';
import { type Sql, type Write } from '../db/database.ts';
import { afterPassing, afterReport, CLOSED, refusedUntil, stateOf, type Breaker } from './breaker.ts';
import { requestAdmission, UNUSED, type Rate } from './rate-limit.ts';
import { takeSlot } from './slots.ts';

/** Breakers span tenants, so their changes are recorded under the operator's. */
export const OPERATOR_TENANT = 'default';

interface GuardState {
  breaker: Breaker;
  rate: Rate;
  now: number;
}

export interface AdmissionRequest {
  /** A call, a step or a run. */
  id: string;
  stepId: string;
  tenant: string;
  /** Whether the rate limit has told it to wait before. */
  hasWaited: boolean;
  /** How long it may take to report, if it becomes the breaker's probe. */
  probeMs: number;
}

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

/** Passes an attempt through its breaker, locks, semaphore and rate limit, in that order. */
export async function admit(write: Write, guards: Guards, caller: AdmissionRequest): Promise<Admission> {
  const { name, locks = [], semaphore, rateLimit, breaker: policy } = guards;
  const { id, stepId, tenant } = caller;
  const refusal = ({ breaker, now }: GuardState): Admission | undefined => {
    const until = policy && refusedUntil(breaker, policy, id, now);
    return until === undefined ? undefined : { verdict: 'breaker-open', until };
  };
  // A closed breaker is only read, so that it does not make all calls queue on one row.
  const seen = policy && (await readGuard(write.sql, name));
  const early = seen && refusal(seen);
  if (early) return early;

  const holder = { holderId: id, stepId };
  for (const lock of locks) {
    const request = { ...holder, name: `lock:${digestOf([tenant, lock])}`, capacity: 1, isLock: true };
    if (!(await takeSlot(write, request))) return { verdict: 'wait' };
  }
  if (semaphore) {
    const suffix = semaphore.key === undefined ? '' : `:${digestOf([tenant, semaphore.key])}`;
    const request = { ...holder, name: `semaphore:${name}${suffix}`, capacity: semaphore.limit, isLock: false };
    if (!(await takeSlot(write, request))) return { verdict: 'wait' };
  }
  if (!rateLimit && seen?.breaker.openUntil === undefined) return { verdict: 'admitted' };

  const state = await lockGuard(write, name);
  const late = refusal(state);
  if (late) return late;
  const { rate, until } = rateLimit
    ? requestAdmission(state.rate, rateLimit, caller.hasWaited, state.now)
    : { ...state, until: undefined };
  const breaker = until === undefined ? afterPassing(state.breaker, id, state.now, caller.probeMs) : state.breaker;
  await saveGuard(write, name, { ...state, breaker, rate });
  return until === undefined ? { verdict: 'admitted' } : { verdict: 'wait', until };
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
