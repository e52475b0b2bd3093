/** Turns recorded times into stretches of queueing, work and waiting, and places them on one axis. */

export const PHASES = ['queue', 'work', 'wait'] as const;
export type Phase = (typeof PHASES)[number];

export interface Period {
  from: number;
  to: number;
}

export interface Stretch extends Period {
  phase: Phase;
}

function lasting<Each extends Period>(periods: Each[]): Each[] {
  return periods.filter(({ from, to }) => to > from);
}

/** It queues until `started`, and then works whenever it does not wait. */
export function stretchesOf(whole: Period, started: number, waits: Period[]): Stretch[] {
  const stretches: Stretch[] = [{ phase: 'queue', from: whole.from, to: started }];
  let reached = Math.max(started, whole.from);
  for (const wait of lasting(waits).toSorted((one, other) => one.from - other.from)) {
    const from = Math.min(Math.max(wait.from, reached), whole.to);
    const to = Math.max(Math.min(wait.to, whole.to), from);
    stretches.push({ phase: 'work', from: reached, to: from }, { phase: 'wait', from, to });
    reached = to;
  }
  return lasting([...stretches, { phase: 'work', from: reached, to: whole.to }]);
}

/** The parts of the stretches that lie in the period: with their own phases, or all with the one given. */
export function within(stretches: Stretch[], { from, to }: Period, phase?: Phase): Stretch[] {
  return lasting(
    stretches.map((each) => ({
      phase: phase ?? each.phase,
      from: Math.max(each.from, from),
      to: Math.min(each.to, to),
    })),
  );
}

export function timeIn(stretches: Stretch[], phase?: Phase): number {
  return stretches.reduce((sum, each) => sum + (phase && each.phase !== phase ? 0 : each.to - each.from), 0);
}

/**
 * The place of each stretch's ends, from 0 to 1. A wait of days would leave no room for work of milliseconds, so a time
 * in which no step works or queues is drawn no longer than half of the rest.
 */
export function axisOf(ofSteps: Stretch[], ofCalls: Stretch[]): Map<number, number> {
  const change = new Map(
    [...ofSteps, ...ofCalls].flatMap(({ from, to }) => [
      [from, 0],
      [to, 0],
    ]),
  );
  for (const { from, to } of ofSteps.filter(({ phase }) => phase !== 'wait')) {
    change.set(from, change.get(from)! + 1).set(to, change.get(to)! - 1);
  }
  const times = [...change.keys()].toSorted((one, other) => one - other);
  let busy = 0;
  const gaps = times.map((time, index) => {
    const gap = { time, length: time - (times[index - 1] ?? time), isIdle: busy === 0 };
    busy += change.get(time)!;
    return gap;
  });
  const longestIdle = gaps.reduce((sum, { length, isIdle }) => sum + (isIdle ? 0 : length), 1) / 2;
  let reached = 0;
  const places = gaps.map(
    ({ time, length, isIdle }) => [time, (reached += isIdle ? Math.min(length, longestIdle) : length)] as const,
  );
  return new Map(places.map(([time, place]) => [time, place / reached]));
}
