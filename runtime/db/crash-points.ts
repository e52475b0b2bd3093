import { channel } from 'node:diagnostics_channel';

/** Every kind of write that a run depends on. */
export const WRITES = [
  'run.submit',
  'run.cancel',
  'run.watch',
  'run.retry',
  'run.fork',
  'turn.begin',
  'step.claim',
  'step.commit',
  'step.finish',
  'step.park',
  'step.wake',
  'step.fail',
  'step.close',
  'step.recover',
  'step.strand',
  'step.rescue',
  'call.admit',
  'call.save',
  'call.revise',
  'effect.start',
  'effect.finish',
  'effect.resolve',
  'approval.decide',
  'approval.expire',
  'interrupt.answer',
  'event.send',
  'event.watch',
  'event.take',
  'handoff.open',
  'upkeep',
] as const;

export type WriteName = (typeof WRITES)[number];
export type CrashPoint = `${WriteName}:${'before' | 'after'}-${'commit' | 'enqueue'}`;

/** The fault tests listen here, and end the process at a chosen point. With no listener it costs nothing. */
export const CRASH_POINTS_CHANNEL = 'holdpoint:point';
const crashPoints = channel(CRASH_POINTS_CHANNEL);

export function reachCrashPoint(point: CrashPoint): void {
  crashPoints.publish(point);
}
