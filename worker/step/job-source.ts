import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { Job, type JobJson, type Worker } from 'bullmq';
import { messageOf } from '../../graph/errors.ts';
import { reachCrashPoint } from '../../runtime/db/crash-points.ts';
import type { StepJob } from '../../runtime/db/database.ts';
import { asBullJob, queueName, type JobData } from '../../runtime/queue/step-queues.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Agent } from '../../sdk/agent.ts';

const PAUSE_AFTER_ERROR_MS = 250;

export type TakenJob = Job<JobData>;

/**
 * A worker's end of one queue. BullMQ's own loop is not run, since it takes jobs whether or not there is a seat for them.
 * Nothing here rejects: a job that cannot be finished stalls, and the sweeper gives its step another.
 */
export class JobSource {
  readonly #worker: Worker<JobData>;
  readonly #held = new Set<string>();
  readonly #renewals: NodeJS.Timeout;

  constructor(
    private readonly runtime: Runtime,
    readonly agent: Agent,
  ) {
    const { backend, leaseMs } = runtime;
    this.#worker = backend
      .openWorker<JobData>(queueName({ agent: agent.name, version: agent.version }), {
        // Bull Board shows it with each job.
        name: `${hostname()}:${process.pid}`,
        lockDuration: leaseMs,
        stalledInterval: Math.ceil(leaseMs / 4),
        // A stalled job fails, so that the sweeper counts the crash.
        maxStalledCount: 0,
        removeOnFail: backend.keptJobs,
      })
      .on('error', this.#report);
    this.#worker.startStalledCheckTimer().catch(this.#report);
    this.#renewals = setInterval(() => this.#renewLocks(), leaseMs / 4).unref();
  }

  /** Resolves to true when the queue says that it has a job, which it tells only one worker. Gives up after a few seconds. */
  async waitForJob(): Promise<boolean> {
    const { backend, opts } = this.#worker;
    try {
      return (await backend.waitForJob(opts.drainDelay ?? 1)) !== null;
    } catch (error) {
      await this.#backOff(error);
      if (!this.#worker.closing) await backend.reconnectBlocking().catch(this.#report);
      return false;
    }
  }

  /** For a worker that was told of a job, and has no seat for it. */
  tellAnotherWorker(): void {
    this.runtime.backend.wakeWorker(this.#worker);
  }

  take(): Promise<TakenJob | undefined> {
    const { backend, id: token, opts } = this.#worker;
    return backend.moveToActive(token, opts.name).then(this.#hold, this.#backOff);
  }

  /** On the worker's own connection, so that a `finish` in the same turn shares the round trip, and can take this very job. */
  add(step: StepJob): void {
    const { name, data, opts } = asBullJob(step);
    const job = new Job(this.#worker, name, data, opts, opts.jobId).asJSON();
    reachCrashPoint('step.commit:before-enqueue');
    this.#worker.backend.addJob(job, job.id).then(
      () => reachCrashPoint('step.commit:after-enqueue'),
      (error: unknown) =>
        this.runtime.log.warn(
          { runId: step.runId, reason: messageOf(error) },
          'Could not pass work on. The sweeper will.',
        ),
    );
  }

  /** With `takesNext`, the same script takes the queue's next job. */
  finish(job: TakenJob, error: Error | undefined, takesNext: boolean): Promise<TakenJob | undefined> {
    const { backend, id: token } = this.#worker;
    this.#held.delete(job.id ?? '');
    if (error) return job.moveToFailed(error, token, takesNext).then(this.#hold, this.#report);
    const completed = backend.moveToCompleted(job, null, this.runtime.backend.keptJobs, token, takesNext);
    return completed.then(({ result }) => this.#hold(result), this.#report);
  }

  close(): Promise<void> {
    clearInterval(this.#renewals);
    // Forced, or it would wait for the end of `waitForJob`.
    return this.#worker.close(true);
  }

  readonly #hold = (answer: unknown[] | void): TakenJob | undefined => {
    const [json, id] = (Array.isArray(answer) ? answer : []) as [JobJson?, string?];
    if (!json || !id) return undefined;
    this.#held.add(id);
    return Job.fromJSON<JobData>(this.#worker, json, id);
  };

  #renewLocks(): void {
    const ids = [...this.#held];
    const tokens = ids.map(() => this.#worker.id);
    if (ids.length > 0) this.#worker.extendJobLocks(ids, tokens, this.runtime.leaseMs).catch(this.#report);
  }

  readonly #report = (error: unknown): undefined => {
    this.runtime.log.debug({ queue: this.#worker.name, reason: messageOf(error) }, 'The queue reported an error.');
  };

  readonly #backOff = (error: unknown): Promise<undefined> =>
    delay(PAUSE_AFTER_ERROR_MS, this.#report(error), { ref: false });
}
