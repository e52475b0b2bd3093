import type { Guards } from '../../sdk/policies.ts';
import { digestOf } from '../digest.ts';
import type { Admission, Call } from '../journal.ts';
import { afterPassing, refusedUntil, type Breaker } from './breaker.ts';
import { requestAdmission, type Rate } from './rate-limit.ts';

export interface GuardState {
  breaker: Breaker;
  rate: Rate;
  now: number;
}

export interface Slot {
  name: string;
  capacity: number;
  isLock: boolean;
}

export interface SlotRequest extends Slot {
  holderId: string;
  stepId: string;
}

/** Where the state of breakers, rate limits, locks and semaphores is kept. */
export interface GuardStore {
  read(name: string): Promise<GuardState>;
  /** Reads, and keeps others from changing it until the admission is over. */
  lock(name: string): Promise<GuardState>;
  save(name: string, state: GuardState): Promise<void>;
  /** Takes a slot, or a place in the line for one. Asking again keeps the slot or the place. */
  takeSlot(request: SlotRequest): Promise<boolean>;
}

export interface Applicant {
  /** A call, a step or a run. */
  id: string;
  stepId: string;
  tenant: string;
  /** Whether the rate limit has told it to wait before. */
  hasWaited?: boolean;
  /** How long it may take to report, if it becomes the breaker's probe. */
  probeMs?: number;
}

export function applicantOf({ id, notBefore, error }: Call, timeoutMs: number): Omit<Applicant, 'stepId' | 'tenant'> {
  // A rate limit's wait is the only one that is stored with no error.
  return { id, hasWaited: notBefore !== null && error === null, probeMs: 2 * timeoutMs };
}

/** The locks and then the semaphore that an attempt needs. */
export function slotsOf({ name, locks = [], semaphore }: Guards, tenant: string): Slot[] {
  const slots = locks.map((lock) => ({ name: `lock:${digestOf([tenant, lock])}`, capacity: 1, isLock: true }));
  if (!semaphore) return slots;
  const suffix = semaphore.key === undefined ? '' : `:${digestOf([tenant, semaphore.key])}`;
  return [...slots, { name: `semaphore:${name}${suffix}`, capacity: semaphore.limit, isLock: false }];
}

/** Passes an attempt through its breaker, locks, semaphore and rate limit, in that order. */
export async function admit(store: GuardStore, guards: Guards, applicant: Applicant): Promise<Admission> {
  const { name, rateLimit, breaker: policy } = guards;
  const { id, stepId, tenant, hasWaited = false, probeMs = policy?.cooldownMs ?? 0 } = applicant;
  const refusal = ({ breaker, now }: GuardState): Admission | undefined => {
    const until = policy && refusedUntil(breaker, policy, id, now);
    return until === undefined ? undefined : { verdict: 'breaker-open', until };
  };
  // A closed breaker is only read, so that it does not make all calls queue on one row.
  const seen = policy && (await store.read(name));
  const early = seen && refusal(seen);
  if (early) return early;

  for (const slot of slotsOf(guards, tenant)) {
    if (!(await store.takeSlot({ ...slot, holderId: id, stepId }))) return { verdict: 'wait', slot: slot.name };
  }
  if (!rateLimit && seen?.breaker.openUntil === undefined) return { verdict: 'admitted' };

  const state = await store.lock(name);
  const late = refusal(state);
  if (late) return late;
  const { rate, until } = rateLimit
    ? requestAdmission(state.rate, rateLimit, hasWaited, state.now)
    : { ...state, until: undefined };
  const breaker = until === undefined ? afterPassing(state.breaker, id, state.now, probeMs) : state.breaker;
  await store.save(name, { ...state, breaker, rate });
  return until === undefined ? { verdict: 'admitted' } : { verdict: 'wait', until };
}
