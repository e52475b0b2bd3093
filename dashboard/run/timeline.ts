/** Turns the times of steps and calls into stretches of queueing, work and waiting, and places them on one axis. */
import type { CallView } from '../../api/types.ts';
import type { Step } from '../../client/index.ts';

export const PHASES = ['queue', 'work', 'wait'] as const;
export type Phase = (typeof PHASES)[number];

export interface Stretch {
  phase: Phase;
  from: number;
  to: number;
}

const timeOr = (at: string | null, otherwise: number): number => (at ? Date.parse(at) : otherwise);
const lasting = (stretches: Stretch[]): Stretch[] => stretches.filter(({ from, to }) => to > from);

function isWait({ kind, name }: CallView): boolean {
  return ['interrupt', 'sleep', 'event'].includes(kind) || (kind === 'run' && name === 'waitForRun');
}

/** `end` is when its step ended, or now. */
export function stretchesOfCall(call: CallView, end: number): Stretch[] {
  const from = Date.parse(call.createdAt);
  const to = timeOr(call.finishedAt, end);
  if (isWait(call) || call.status === 'unknown') return lasting([{ phase: 'wait', from, to }]);
  const sent = call.approvalId ? timeOr(call.startedAt, to) : from;
  return lasting([
    { phase: 'wait', from, to: sent },
    { phase: 'work', from: sent, to },
  ]);
}

export function stretchesOfStep(step: Step, now: number): Stretch[] {
  const end = timeOr(step.finishedAt, now);
  let reached = timeOr(step.startedAt, end);
  const stretches: Stretch[] = [{ phase: 'queue', from: Date.parse(step.createdAt), to: reached }];
  const waits = step.calls.flatMap((call) => stretchesOfCall(call, end)).filter(({ phase }) => phase === 'wait');
  for (const wait of waits.toSorted((one, other) => one.from - other.from)) {
    const from = Math.max(wait.from, reached);
    const to = Math.max(Math.min(wait.to, end), from);
    stretches.push({ phase: 'work', from: reached, to: from }, { phase: 'wait', from, to });
    reached = to;
  }
  return lasting([...stretches, { phase: 'work', from: reached, to: end }]);
}

export function timeIn(stretches: Stretch[], phase?: Phase): number {
  return stretches.reduce((sum, each) => sum + (phase && each.phase !== phase ? 0 : each.to - each.from), 0);
}

/**
 * The place of each stretch's ends, from 0 to 1. A wait of days would leave no room for work of milliseconds, so a time
 * in which all steps wait is drawn no longer than half of the rest.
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
