/** A clock for each trial. Agents read `Date` for return windows and the like, and trials run side by side. */
import { AsyncLocalStorage } from 'node:async_hooks';

export interface Clock {
  aheadMs: number;
}

const clocks = new AsyncLocalStorage<Clock>();
const RealDate = Date;
const now = (): number => RealDate.now() + (clocks.getStore()?.aheadMs ?? 0);

/** Outside a trial it tells the real time, so it can stay in place. */
const TrialDate = new Proxy(RealDate, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [now()], newTarget) as Date,
  get: (target, key) => (key === 'now' ? now : (Reflect.get(target, key) as unknown)),
});

export function withClock<Value>(start: string | undefined, work: (clock: Clock) => Value): Value {
  globalThis.Date = TrialDate;
  const clock = { aheadMs: start === undefined ? 0 : RealDate.parse(start) - RealDate.now() };
  return clocks.run(clock, work, clock);
}

export function withRealClock<Value>(work: () => Value): Value {
  return clocks.run({ aheadMs: 0 }, work);
}
