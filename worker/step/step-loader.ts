import { setTimeout as delay } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { AGENT_PAUSED } from '../../runtime/agents/pause-agent.ts';
import { batchedBy } from '../../runtime/db/batch.ts';
import { answerDeadlineMs } from '../../runtime/db/deadlines.ts';
import type { JobData } from '../../runtime/queue/step-queues.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { isOnFirstJob, loadSteps } from '../../runtime/steps/load-steps.ts';
import type { ReadyStep } from '../../runtime/steps/ready-step.ts';

/** A step is remembered only briefly, because the message that its run was cancelled can be lost. */
const KEPT = { max: 2000, ttl: 1000 };
const MAX_PAUSE_MS = 250;

/**
 * Finds the step of a job. A worker often gets the job of a step that its process has just opened, and then need not read it.
 * What it remembers may be stale, as may what it has read: the fence on every write covers both.
 */
export class StepLoader {
  /** By run. */
  readonly #opened = new LRUCache<string, ReadyStep>(KEPT);
  /** This worker's commits in flight, by the step that each opens. */
  readonly #opening = new Map<string, Promise<unknown>>();
  readonly #read: (id: string) => Promise<ReadyStep | undefined>;

  constructor(private readonly runtime: Runtime) {
    const { backend, stops, writer } = runtime;
    writer.onOpened = (step): unknown => this.#opened.set(step.runId, step);
    stops.listenToAll((runId) => this.#opened.delete(runId));
    stops.listen(AGENT_PAUSED, () => this.#opened.clear());
    this.#read = batchedBy('id', (ids) => loadSteps(backend.direct, ids));
  }

  expect(stepId: string, commit: Promise<unknown>): void {
    const forget = (): boolean => this.#opening.delete(stepId);
    this.#opening.set(stepId, commit.then(forget, forget));
  }

  async load({ stepId, runId, dispatch, after }: JobData): Promise<ReadyStep | undefined> {
    await this.#opening.get(stepId);
    const opened = this.#opened.get(runId);
    if (opened?.id === stepId && opened.dispatch === dispatch) return opened;
    return (await this.#read(stepId)) ?? (after === undefined ? undefined : this.#readOnceOpened(stepId, after));
  }

  /** The job has overtaken another worker's commit, which may never land. Should it land too late, the sweeper finds the step. */
  async #readOnceOpened(stepId: string, after: string): Promise<ReadyStep | undefined> {
    const { backend, leaseMs } = this.runtime;
    const deadline = performance.now() + answerDeadlineMs(leaseMs);
    for (let pauseMs = 1; ; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
      const mayCome = await isOnFirstJob(backend.direct, after);
      const step = await this.#read(stepId);
      if (step || !mayCome || performance.now() > deadline) return step;
      await delay(pauseMs);
    }
  }
}
