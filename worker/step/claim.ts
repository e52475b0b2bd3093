import { randomUUID } from 'node:crypto';
import type { Runtime } from '../../runtime/runtime.ts';
import { renewClaims, StepLost, type Fence, type Grant, type TakenStep } from '../../runtime/steps/claims.ts';
import type { ReadyStep } from '../../runtime/steps/ready-step.ts';
import { retryWrite } from '../retry-write.ts';
import type { GroupedStatements } from './grouped-statements.ts';

type ClaimDependencies = Runtime & { grouped: GroupedStatements };

/** Four leases' worth. */
const STUCK_RENEWALS = 16;
/** A check of the fence is always a little old by the time that a call is sent. */
const FRESH_MS = 50;

/** The step should go back to the queue: its run is ending, or this worker is. */
export class StepStopped extends Error {
  override name = 'StepStopped';
}

/** One execution's hold on a step. Unless it is granted at the start, it is taken only when something is about to be recorded. */
export class Claim implements Fence {
  token: string | null = null;
  readonly stepId: string;
  readonly runId: string;
  readonly #controller = new AbortController();
  readonly #startedAt = performance.now();
  #confirmedAt = -Infinity;
  /** Resolves to how far the database's clock is ahead of `performance.now()`. */
  #taking: Promise<number> | undefined;
  /** For each write that is under way, how often the lease has been renewed since it began. */
  readonly #writes = new Set<{ renewals: number }>();

  constructor(
    private readonly runtime: ClaimDependencies,
    readonly step: ReadyStep,
    grant?: Grant,
  ) {
    this.stepId = step.id;
    this.runId = step.runId;
    if (grant) this.#taking = Promise.resolve(this.#hold(grant));
  }

  /** Fires when the step is no longer this execution's to finish. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get elapsedMs(): number {
    return performance.now() - this.#startedAt;
  }

  /** Resolves to the database's time. */
  async take(): Promise<number> {
    const aheadMs = await (this.#taking ??= this.#take(randomUUID()));
    return Math.floor(performance.now() + aheadMs);
  }

  /** Makes a write of this step, through any outage. */
  async write<Value>(attempt: () => Promise<Value>): Promise<Value> {
    const write = { renewals: 0 };
    this.#writes.add(write);
    try {
      return await retryWrite(attempt);
    } finally {
      this.#writes.delete(write);
    }
  }

  /** The database has long taken this worker's other writes, but not this step's. Another worker may do better. */
  get isStuck(): boolean {
    return [...this.#writes].some(({ renewals }) => renewals >= STUCK_RENEWALS);
  }

  /** The database has only just said that the step is ours, and that its run is not ending. */
  get isFresh(): boolean {
    return performance.now() - this.#confirmedAt < FRESH_MS;
  }

  /** Takes note of a write that passed the fence. Its answer may have been long on the way, so `sentAt` is what counts. */
  confirm(sentAt: number, { isSettling }: { isSettling: boolean }): void {
    this.#confirmedAt = isSettling ? -Infinity : sentAt;
  }

  countRenewal(): void {
    for (const write of this.#writes) write.renewals++;
  }

  abort(reason: StepLost | StepStopped): void {
    this.#controller.abort(reason);
  }

  async #take(token: string): Promise<number> {
    const { runtime, stepId, step } = this;
    const sentAt = performance.now();
    const claimed = await retryWrite(() =>
      runtime.grouped.claim({ stepId, dispatch: step.dispatch, token, elapsedMs: this.elapsedMs }),
    );
    return this.#hold({ ...claimed, token, sentAt });
  }

  #hold(grant: Grant): number {
    this.token = grant.token;
    this.confirm(grant.sentAt, grant);
    return grant.now - performance.now();
  }
}

/** The steps that a worker is running. */
export class Claims {
  readonly #active = new Set<Claim>();
  #renewedAt = performance.now();
  #isClosing = false;

  constructor(private readonly runtime: ClaimDependencies) {
    runtime.stops.listenToAll((runId) => {
      for (const claim of this.#active) if (claim.runId === runId) claim.abort(new StepStopped('The run is ending.'));
    });
  }

  async during({ step, grant }: TakenStep, work: (claim: Claim) => Promise<void>): Promise<void> {
    const claim = new Claim(this.runtime, step, grant);
    this.#active.add(claim);
    if (this.#isClosing) claim.abort(shuttingDown());
    try {
      await work(claim);
    } finally {
      this.#active.delete(claim);
    }
  }

  /** Extends the lease of every step that is not stuck, and stops the executions that have lost theirs. */
  async renew(): Promise<void> {
    const { writer, log } = this.runtime;
    const [taken, sentAt] = [this.#renewable, performance.now()];
    const fences = taken.map(fenceOf);
    const renew = (): Promise<Set<string>> => writer.statement('upkeep', (write) => renewClaims(write, fences));
    // A try that met a silent connection has used up much of the lease, so the next does not wait for its turn.
    const held = taken.length > 0 ? await renew().catch(renew) : new Set();
    this.#renewedAt = sentAt;
    for (const claim of taken) {
      if (!held.has(claim.token ?? '')) claim.abort(new StepLost());
      claim.countRenewal();
      const { runId, stepId } = claim;
      if (claim.isStuck)
        log.error({ runId, stepId }, 'A write of this step does not get through. Its lease is left to end.');
    }
  }

  /** The claims whose leases `renew` should have extended by now. */
  overdue(): Fence[] {
    return performance.now() - this.#renewedAt > this.runtime.leaseMs / 3 ? this.#renewable.map(fenceOf) : [];
  }

  /** Steps whose jobs were already on their way here are given back unstarted. */
  refuseNew(): void {
    this.#isClosing = true;
  }

  stopAll(): void {
    for (const claim of this.#active) claim.abort(shuttingDown());
  }

  get #renewable(): Claim[] {
    return [...this.#active].filter((claim) => claim.token !== null && !claim.isStuck);
  }
}

function fenceOf({ stepId, runId, token }: Claim): Fence {
  return { stepId, runId, token };
}

function shuttingDown(): StepStopped {
  return new StepStopped('The worker is shutting down.');
}
