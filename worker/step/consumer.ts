import { UnrecoverableError } from 'bullmq';
import type { StepJob } from '../../runtime/db/database.ts';
import type { Agent } from '../../sdk/agent.ts';
import type { WorkerDependencies } from '../dependencies.ts';
import { JobSource, type TakenJob } from './job-source.ts';
import type { Share } from './seats.ts';
import { takeJob } from './take-job.ts';

/** Each job that a seat adds or takes wakes whoever waits on its queue. So a busy consumer waits only this often. */
const REST_MS = 5;

/** Takes the jobs of one version of an agent, each only when the worker has a seat for it. */
export class Consumer implements Share {
  seated = 0;
  wanted = 0;
  readonly #source: JobSource;
  /** Jobs whose step is under way. One that has passed its seat on may still be committing. */
  #working = 0;
  #isWaiting = false;
  #rest: NodeJS.Timeout | undefined;
  #onDrained: (() => void) | undefined;

  constructor(
    private readonly worker: WorkerDependencies,
    agent: Agent,
  ) {
    this.#source = new JobSource(worker, agent);
    worker.seats.want(this, 1);
  }

  fill(): void {
    void this.#sit();
  }

  async close(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onDrained = resolve;
      this.worker.seats.want(this, 0);
      this.#review();
    });
    await this.#source.close();
  }

  async #sit(): Promise<void> {
    const since = performance.now();
    let job = await this.#source.take();
    // Up to two more for each that is found, so that a long queue fills the seats in a few round trips.
    if (job) this.#want(this.wanted + Math.min(this.seated, 2));
    else this.#want(0);
    while (job) job = await this.#work(job, since);
    this.worker.seats.leave(this);
    this.#review();
  }

  /** Resolves to the next job of the seat, which this queue has had `since` then. */
  #work(job: TakenJob, since: number): Promise<TakenJob | undefined> {
    const { worker } = this;
    const source = this.#source;
    return new Promise((resolve) => {
      let isFinished = false;
      const finish = (error?: Error): void => {
        if (isFinished) return;
        isFinished = true;
        resolve(source.finish(job, error, !this.#onDrained && worker.seats.mayKeep(this, performance.now() - since)));
      };
      // It has stalled, and BullMQ leaves it to the next worker to say so.
      if (job.deferredFailure) return finish(new UnrecoverableError(job.deferredFailure));

      function passOn(next: StepJob): void {
        if (!isFinished) source.add(next);
        finish();
      }
      const done = (error?: Error): void => {
        finish(error);
        this.#working--;
        if (this.#onDrained) this.#review();
      };
      this.#working++;
      takeJob(worker, source.agent, { data: job.data, passOn }).then(() => done(), done);
    });
  }

  #want(count: number): void {
    if (!this.#onDrained) this.worker.seats.want(this, count);
  }

  /** Waits for a job, unless one is known of already. So a full worker leaves the news of further jobs to the others. */
  #review(): void {
    if (this.#onDrained || this.seated === 0) {
      clearTimeout(this.#rest);
      this.#rest = undefined;
    }
    if (this.#onDrained) return this.seated + this.#working === 0 ? this.#onDrained() : undefined;
    if (this.wanted > 0 || this.#isWaiting) return;
    if (this.seated === 0) void this.#wait();
    else this.#rest ??= setTimeout(() => void this.#wait(), REST_MS);
  }

  async #wait(): Promise<void> {
    this.#rest = undefined;
    this.#isWaiting = true;
    const wasTold = await this.#source.waitForJob();
    this.#isWaiting = false;
    this.#want(Math.max(this.wanted, 1));
    const hasNoSeat = this.wanted > 0 || this.#onDrained !== undefined;
    if (wasTold && hasNoSeat) this.#source.tellAnotherWorker();
  }
}
