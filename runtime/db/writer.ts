import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';
import { advanceBacklog } from '../queue/backlog.ts';
import type { Bus } from '../queue/bus.ts';
import type { StepQueues } from '../queue/step-queues.ts';
import { wakeWatchers } from '../runs/awaited-runs.ts';
import { cancelChild } from '../runs/end-run.ts';
import type { ReadyStep } from '../steps/ready-step.ts';
import { wakeSteps } from '../steps/wake-steps.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { beginNextTurn } from '../threads/turns.ts';
import { batched } from './batch.ts';
import { reachCrashPoint, type WriteName } from './crash-points.ts';
import { Followups, TRANSACTION, type RawSql, type RunSignal, type Write } from './database.ts';
import { idleDeadlineMs, lockDeadlineMs } from './deadlines.ts';
import type { ChildCancel, PrismaClient } from './generated/client.ts';
import { TableStatistics } from './table-statistics.ts';

/** Waits this short are timed here, to the millisecond. The sweeper sees to the rest, and to these if this process dies. */
const MAX_LOCAL_TIMER_MS = 60_000;

interface Parts {
  db: PrismaClient;
  direct: RawSql;
  leaseMs: number;
  queues: StepQueues;
  signals: Bus<RunSignal>;
  stops: Bus<null>;
  metrics: Metrics;
  log: Logger;
}

export type Work<Value> = (write: Write) => Promise<Value>;

/** Commits a write, and then does what must follow it. A follow-up that fails is only logged: the sweeper repeats it. */
export class Writer {
  /** For a worker in this process. It is told before the step's job is added. */
  onOpened: ((step: ReadyStep) => void) | undefined;
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #statistics: TableStatistics;

  /** Calls that come together share one look at each backlog. */
  readonly advanceBacklog = batched(async (backlogs: string[]) => {
    for (const backlog of new Set(backlogs))
      await this.statement('step.wake', (write) => advanceBacklog(write, backlog));
    return backlogs;
  });

  /** Runs that end together wake their watchers in one transaction. */
  readonly wakeWatchers = batched(async (runIds: string[]) => {
    await this.transaction('step.wake', (write) => wakeWatchers(write, runIds));
    return runIds;
  });

  readonly #wakeStep = batched(async (stepIds: string[]) => {
    await this.#wake(stepIds);
    return stepIds;
  });

  constructor(private readonly parts: Parts) {
    this.#statistics = new TableStatistics(parts.db, parts.log);
  }

  /** For work that is one statement, or whose statements each stand alone. */
  async statement<Value>(name: WriteName, work: Work<Value>): Promise<Value> {
    const { db, direct, leaseMs } = this.parts;
    const after = new Followups();
    reachCrashPoint(`${name}:before-commit`);
    const value = await work({ sql: db, direct, leaseMs, after });
    await this.#follow(name, after);
    return value;
  }

  /** `work` must use only the `sql` that it is given: the embedded database has no second connection. */
  async transaction<Value>(name: WriteName, work: Work<Value>): Promise<Value> {
    const { db, leaseMs } = this.parts;
    const after = new Followups();
    const value = await db.$transaction(async (sql) => {
      // Set for each transaction, since a pooler drops what a session has set.
      await sql.$executeRaw`
        SELECT set_config('idle_in_transaction_session_timeout', ${String(idleDeadlineMs(leaseMs))}, true),
          set_config('lock_timeout', ${String(lockDeadlineMs(leaseMs))}, true)`;
      const result = await work({ sql, direct: sql, leaseMs, after });
      reachCrashPoint(`${name}:before-commit`);
      return result;
    }, TRANSACTION);
    await this.#follow(name, after);
    return value;
  }

  /** The latest goes first, so that no run gets its turn on a thread only to be cancelled. */
  async cancelChildren(marks: ChildCancel[]): Promise<void> {
    for (const mark of marks.toSorted((a, b) => b.runId.localeCompare(a.runId)))
      await this.transaction('run.cancel', (write) => cancelChild(write, mark));
  }

  close(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  async #follow(name: WriteName, after: Followups): Promise<void> {
    reachCrashPoint(`${name}:after-commit`);
    this.#statistics.refreshIfDue();
    const { signals, stops, metrics } = this.parts;
    for (const step of after.opened) this.onOpened?.(step);
    for (const run of after.ended) metrics.runsEnded.inc(run);
    for (const { runId, signal } of after.signals) signals.publish(runId, signal, { canWait: signal.type === 'step' });
    for (const runId of after.stopped) stops.publish(runId, null);
    for (const { stepId, inMs } of after.timers) if (inMs < MAX_LOCAL_TIMER_MS) this.#wakeLater(stepId, inMs);
    // Not awaited, since the next group of commits would wait for it.
    for (const backlog of after.backlogs) void this.#attempt(this.advanceBacklog(backlog));
    for (const runId of after.awaited) void this.#attempt(this.wakeWatchers(runId));
    await Promise.all([
      after.childCancels.length > 0 && this.#attempt(this.cancelChildren(after.childCancels)),
      after.jobs.length > 0 && this.#attempt(this.#dispatch(name, after)),
      after.granted.length > 0 && this.#wake(after.granted),
      ...after.threads.map((id) => this.#attempt(this.transaction('turn.begin', (write) => beginNextTurn(write, id)))),
    ]);
  }

  async #dispatch(name: WriteName, { jobs }: Followups): Promise<void> {
    reachCrashPoint(`${name}:before-enqueue`);
    await this.parts.queues.dispatch(jobs);
    reachCrashPoint(`${name}:after-enqueue`);
  }

  #wake(stepIds: string[]): Promise<void> {
    return this.#attempt(this.statement('step.wake', (write) => wakeSteps(write, stepIds)));
  }

  #wakeLater(stepId: string, inMs: number): void {
    const wake = (): void => {
      this.#timers.delete(timer);
      void this.#wakeStep(stepId);
    };
    // A timer can fire a millisecond early, and the step would only park again.
    const timer = setTimeout(wake, Math.max(inMs, 0) + 2).unref();
    this.#timers.add(timer);
  }

  async #attempt(followup: Promise<unknown>): Promise<void> {
    await followup.catch((error: unknown) =>
      this.parts.log.warn({ reason: messageOf(error) }, 'Could not pass work on. The sweeper will.'),
    );
  }
}
