import { randomUUID } from 'node:crypto';
import { batched } from '../../runtime/db/batch.ts';
import { quickId, type StepJob, type Write } from '../../runtime/db/database.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { TakenStep } from '../../runtime/steps/claims.ts';
import { commitSteps, type Commit } from '../../runtime/steps/commit-steps.ts';
import type { Checkpoint } from '../../runtime/threads/state-cache.ts';
import type { StepLoader } from './step-loader.ts';

/** In a larger group the worker is busy, and has other steps to run while it waits for a commit. */
const MAX_OVERTAKEN_GROUP = 4;

export type Closing = Commit & { checkpoint: Checkpoint };

/** The ways from a step to its one next step. */
export interface Onward {
  /** Adds the next step's job, finishes this step's, and lets the seat go on. Only its first call counts. */
  passOn: (next: StepJob) => void;
  /** Starts a step that the commit has claimed, in this same job. */
  goOn: (next: TakenStep) => void;
}

interface Sent {
  closing: Closing;
  /** The job of its next step, if it has just one. */
  next: StepJob | undefined;
  onward: Onward;
}

/**
 * Commits the steps that need only one statement, in groups. On a quiet worker, a step passes its seat on while its commit
 * is in flight, so that the run waits for PostgreSQL and Redis at once. The next node still starts only from a committed row.
 */
export class Committer {
  /** Resolves to false if the step needs its run's lock, or is no longer ours. */
  readonly #commit: (sent: Sent) => Promise<boolean>;
  /** While commits fail, steps keep their seats. Otherwise a read-only database would let them pile up without end. */
  #isFailing = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly steps: StepLoader,
  ) {
    this.#commit = batched((group: Sent[]) =>
      runtime.writer.statement('step.commit', (write) => this.#flush(write, group)),
    );
  }

  /** Returns a try at the commit, as for `Claim.write`. Every try names the same next job, or the same token. */
  prepare(closing: Closing, onward: Onward): () => Promise<boolean> {
    if (goesOnInSameJob(closing)) {
      closing.nextToken = randomUUID();
      return () => this.#commit({ closing, next: undefined, onward });
    }
    const { step, tasks } = closing;
    const { runId, agent, version } = step;
    const node = tasks.length === 1 && !step.ending ? tasks[0]?.node : undefined;
    const next = node === undefined ? undefined : { stepId: quickId(), runId, dispatch: 1, agent, version, node };
    closing.queuedStepId = next?.stepId;
    return () => {
      const committed = this.#commit({ closing, next, onward });
      if (next) this.steps.expect(next.stepId, committed);
      return committed;
    };
  }

  async #flush(write: Write, group: Sent[]): Promise<boolean[]> {
    const committing = commitSteps(
      write,
      group.map(({ closing }) => closing),
    );
    // On the next tick, so that the slower write, to PostgreSQL, leaves first.
    if (group.length <= MAX_OVERTAKEN_GROUP && !this.#isFailing) process.nextTick(() => group.forEach(overtake));
    const results = await committing.catch((error: unknown) => {
      this.#isFailing = true;
      throw error;
    });
    this.#isFailing = false;
    return group.map(({ closing, next, onward }, n) => {
      const committed = results[n];
      if (!committed) return false;
      this.runtime.states.remember(closing.step.threadId, closing.checkpoint);
      if (next) onward.passOn(next);
      if (committed.claimed) onward.goOn(committed.claimed);
      return true;
    });
  }
}

/**
 * Taking the input in is too little work for a job, so a run's first node is done in the same one. Not after a crash, when the
 * job may have the whole worker to itself.
 */
function goesOnInSameJob({ step, tasks: [first, second] }: Closing): boolean {
  return step.round === 0 && step.crashes === 0 && first !== undefined && !(first.sent ?? first.error ?? second);
}

/** Only up to a step's first job of its own. A finished job cannot fail, and it is by failed jobs that a step which never commits is given up. */
function overtake({ closing: { step }, next, onward }: Sent): void {
  if (next && step.dispatch <= 1) onward.passOn({ after: step.id, ...next });
}
