/**
 * Submits the ticks that are due. Every worker does, and a tick stays due until its outcome is stored, so one may be
 * submitted many times. Its idempotency key makes those one run.
 */
import type { Submission } from '../../engine/run-requests.ts';
import { messageOf } from '../../graph/errors.ts';
import { conflict, Refusal } from '../../runtime/requests/refusal.ts';
import { submitRun } from '../../runtime/runs/submit-run.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import {
  dueTicks,
  holdTick,
  queuedRunOf,
  settleTick,
  type Tick,
  type TickOutcome,
} from '../../runtime/schedules/schedule-rows.ts';
import type { Chore } from './chore.ts';

const BATCH = 100;
/** Ticks are a minute apart or more, so an idle worker need not look as often as it sweeps. */
const MAX_PAUSE_MS = 5000;

/** The schedule has been paused or deleted, or another worker has settled the tick. */
class NoLongerDue extends Error {}

export function schedulerChore(runtime: Runtime): Chore {
  const { db, agents, leaseMs } = runtime;
  const names = agents.all.map(({ name }) => name);
  async function run(): Promise<boolean> {
    const ticks = await dueTicks(db, names, leaseMs, BATCH);
    for (const tick of ticks) await fire(runtime, tick);
    return ticks.filter(({ isRetry }) => !isRetry).length === BATCH;
  }
  return { name: 'fire schedules', everyMs: Math.min(MAX_PAUSE_MS, leaseMs / 6), run };
}

export async function fire(runtime: Runtime, tick: Tick): Promise<void> {
  let outcome: TickOutcome;
  try {
    outcome = { runId: await submitTick(runtime, tick) };
  } catch (error) {
    if (error instanceof NoLongerDue) return;
    outcome = outcomeOf(error);
    const entry = { scheduleId: tick.scheduleId, reason: messageOf(error) };
    if (!tick.isRetry) runtime.log.warn(entry, 'Could not submit the run of a schedule.');
  }
  await runtime.writer.statement('upkeep', (write) => settleTick(write, tick, outcome));
}

function submitTick(runtime: Runtime, tick: Tick): Promise<string> {
  const { scheduleId, tenant, actor } = tick;
  const run = tick.submission as Submission;
  const scheduledFor = tick.at.toISOString();
  const submission = { ...run, metadata: { ...run.metadata, scheduleId, scheduledFor } };
  // It runs in its author's name, so a policy that bars the requester from approving bars them.
  return submitRun(runtime, { tenant, actor }, submission, {
    // No header can hold a line break, so no caller can use this key up.
    idempotencyKey: `${scheduleId}\n${scheduledFor}`,
    isScheduled: true,
    restoredFrom: tick.restoredFrom,
    async fence(write) {
      if (!(await holdTick(write, tick))) throw new NoLongerDue();
      // Runs would otherwise pile up for as long as none can begin. One that replaces the last adds nothing to the pile.
      const queued = run.threadKey && run.onBusy === 'replace' ? undefined : await queuedRunOf(write, tick);
      if (queued) throw conflict('RUN_QUEUED', `Run ${queued}, of an earlier tick, has yet to begin.`);
    },
  });
}

/** A refusal would only be repeated, unless it is for an agent that another worker may have. */
function outcomeOf(error: unknown): TickOutcome {
  if (error instanceof Refusal)
    return { error: { code: error.code, message: error.message }, staysDue: error.kind === 'missing' };
  const message = 'The run could not be submitted, and will be tried again. The log of the worker has the cause.';
  return { error: { code: 'INTERNAL', message }, staysDue: true };
}
