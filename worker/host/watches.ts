import pLimit from 'p-limit';
import type { EventTopic } from '../../engine/events.ts';
import type { Platform } from '../../engine/journal.ts';
import { batchedBy } from '../../runtime/db/batch.ts';
import type { WriteName } from '../../runtime/db/crash-points.ts';
import type { Work } from '../../runtime/db/writer.ts';
import { takeEvent, watchesOnEvents, watchTopic } from '../../runtime/events/event-rows.ts';
import { addWatch, stillWaitingForRuns } from '../../runtime/runs/awaited-runs.ts';
import { hasEnded } from '../../runtime/runs/lock-run.ts';
import { readRun, type RunView } from '../../runtime/runs/view.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Fence } from '../../runtime/steps/claims.ts';
import type { Claim } from '../step/claim.ts';

/**
 * One execution's waits for events and runs. A node that waits for many asks for each whenever one has come, so those that
 * still wait cost one read for all.
 */
export class Watches {
  /** These writes all lock the step. Side by side, they would only hold connections while they queued. */
  readonly #inTurn = pLimit(1);
  readonly #watchOnEvent = batchedBy('callId', (ids) => watchesOnEvents(this.runtime.db, ids));
  readonly #waitsForRun = batchedBy('callId', (ids) => stillWaitingForRuns(this.runtime.db, ids));

  constructor(
    private readonly runtime: Runtime,
    private readonly claim: Claim,
  ) {}

  async watchEvent(callId: string, topic: EventTopic): Promise<number | undefined> {
    const known = await this.#watchOnEvent(callId);
    if (!known) await this.#write('event.watch', (write) => watchTopic(write, this.#owner, callId, topic));
    return (known ?? (await this.#watchOnEvent(callId)))?.at?.getTime();
  }

  takeEvent(callId: string, topic: EventTopic): ReturnType<Platform['takeEvent']> {
    return this.#write('event.take', (write) => takeEvent(write, this.#owner, callId, topic));
  }

  /** Gives the run if it has ended. */
  async watchRun(callId: string, runId: string): Promise<RunView | undefined> {
    if (await this.#waitsForRun(callId)) return undefined;
    for (;;) {
      const run = await readRun(this.runtime, this.#owner, runId);
      if (hasEnded(run.status)) return run;
      if (await this.#write('run.watch', (write) => addWatch(write, this.#owner, callId, run.id))) return undefined;
    }
  }

  #write<Value>(name: WriteName, work: Work<Value>): Promise<Value> {
    return this.#inTurn(() => this.runtime.writer.transaction(name, work));
  }

  get #owner(): Fence & { tenant: string; userId: string | null } {
    const { stepId, runId, token, step } = this.claim;
    return { stepId, runId, token, tenant: step.tenant, userId: step.userId };
  }
}
