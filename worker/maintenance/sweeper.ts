/** The chores that find what a crash, a lost job or the passing of time has left to do. Every worker runs them, and each is safe twice. */
import { batched } from '../../runtime/db/batch.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { mayNeedSweeping } from '../../runtime/steps/due-work.ts';
import type { Heartbeat } from '../heartbeat.ts';
import { advanceBacklogs } from './advance-backlogs.ts';
import { beginTurns } from './begin-turns.ts';
import { sweepPause, type Chore } from './chore.ts';
import { expireApprovals } from './expire-approvals.ts';
import { followAwaitedRuns } from './follow-awaited-runs.ts';
import { recoverSteps } from './recover-steps.ts';
import { rescueStrandedSteps } from './rescue-stranded-steps.ts';
import { wakeDueSteps } from './wake-due-steps.ts';

export function sweeperChores(runtime: Runtime, heartbeat: Heartbeat): Chore[] {
  const everyMs = sweepPause(runtime);
  // An idle worker asks this one question for all its sweeps.
  const isAnyDue = batched(async (names: string[]) => {
    const isDue = await mayNeedSweeping(runtime.db);
    return names.map(() => isDue);
  });
  const sweep = (name: string, run: (runtime: Runtime, heartbeat: Heartbeat) => Promise<boolean | void>): Chore => ({
    name,
    everyMs,
    run: async () => (await isAnyDue(name)) && run(runtime, heartbeat),
  });
  return [
    sweep('wake steps', wakeDueSteps),
    sweep('age approvals', expireApprovals),
    sweep('begin turns', beginTurns),
    sweep('follow awaited runs', followAwaitedRuns),
    sweep('advance backlogs', advanceBacklogs),
    sweep('recover steps', recoverSteps),
    sweep('rescue steps', rescueStrandedSteps),
  ];
}
