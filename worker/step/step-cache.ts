import { LRUCache } from 'lru-cache';
import { AGENT_PAUSED } from '../../runtime/agents/pause-agent.ts';
import { batched, batchedBy } from '../../runtime/db/batch.ts';
import type { JobData } from '../../runtime/queue/step-queues.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { commitSteps, type Commit } from '../../runtime/steps/commit-steps.ts';
import { loadSteps, type ReadyStep } from '../../runtime/steps/load-steps.ts';
import type { Checkpoint } from '../../runtime/threads/state-cache.ts';

/** A step is remembered only briefly, because the message that its run was cancelled can be lost. */
const KEPT = { max: 2000, ttl: 1000 };

export type Closing = Commit & { checkpoint: Checkpoint };

/**
 * Commits steps and loads them, in groups. A worker often gets the job of a step that it has just opened, and then need not
 * read it. What it remembers may be stale, as may what it has read: the fence on every write covers both.
 */
export class StepCache {
  /** By run. */
  readonly #opened = new LRUCache<string, ReadyStep>(KEPT);
  readonly #read: (id: string) => Promise<ReadyStep | undefined>;
  /** Resolves to false if the step needs its run's lock, or is no longer ours. */
  readonly commit: (closing: Closing) => Promise<boolean>;

  constructor({ db, writer, states, stops }: Runtime) {
    stops.listenToAll((runId) => this.#opened.delete(runId));
    stops.listen(AGENT_PAUSED, () => this.#opened.clear());
    this.#read = batchedBy('id', (ids) => loadSteps(db, ids));
    this.commit = batched((closings: Closing[]) =>
      writer.statement('step.commit', async (write) => {
        const results = await commitSteps(write, closings);
        return closings.map(({ step, checkpoint }, n) => {
          const result = results[n];
          // Before the next job is added, which may be taken at once.
          if (result) states.remember(step.threadId, checkpoint);
          if (result?.next) this.#opened.set(step.runId, result.next);
          return result !== undefined;
        });
      }),
    );
  }

  async load({ stepId, runId, dispatch }: JobData): Promise<ReadyStep | undefined> {
    const opened = this.#opened.get(runId);
    this.#opened.delete(runId);
    return opened?.id === stepId && opened.dispatch === dispatch ? opened : this.#read(stepId);
  }
}
