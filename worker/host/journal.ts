import { admit, applicantOf } from '../../engine/guards/admit.ts';
import {
  isFinished,
  type Admission,
  type AllowanceClaim,
  type AttemptReport,
  type Call,
  type Journal,
  type LiveEvent,
} from '../../engine/journal.ts';
import { giveBackAllowance, isAllowed, startWithinAllowance } from '../../runtime/allowances/allowance-rows.ts';
import { usageOfRun } from '../../runtime/calls/read-calls.ts';
import { reviseCall } from '../../runtime/calls/revise-call.ts';
import { saveCall, type CallOwner, type CallSave } from '../../runtime/calls/save-calls.ts';
import type { WriteName } from '../../runtime/db/crash-points.ts';
import type { Work } from '../../runtime/db/writer.ts';
import { guardStore, reportHealth } from '../../runtime/guards/admit.ts';
import { releaseSlots, slotHoldersOf } from '../../runtime/guards/slots.ts';
import { lockStep } from '../../runtime/steps/claims.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import type { Guards } from '../../sdk/policies.ts';
import type { WorkerDependencies } from '../dependencies.ts';
import type { Claim } from '../step/claim.ts';
import type { SaveName } from '../step/grouped-statements.ts';
import { LateStart } from './late-start.ts';

/** A step's calls in PostgreSQL. Every write is fenced by the step's claim. */
export class PostgresJournal implements Journal {
  /** The calls that asked for a lock or a semaphore in this execution. */
  readonly #slotHolders = new Set<string>();
  /** When each call's attempt in this execution was sent. */
  readonly #sentAt = new Map<string, number>();
  #lateStart: LateStart | undefined;

  constructor(
    private readonly worker: WorkerDependencies,
    private readonly claim: Claim,
  ) {}

  async open(): Promise<{ calls: Call[]; now: number }> {
    const { worker, claim } = this;
    const now = await claim.take();
    return {
      now,
      calls: claim.step.wasClaimed ? await this.claim.write(() => worker.grouped.callsOf(claim.stepId)) : [],
    };
  }

  admit(call: Call, guards: Guards, timeoutMs: number): Promise<Admission> {
    const { stepId, step } = this.claim;
    const hasSlots = Boolean(guards.locks?.length) || guards.semaphore !== undefined;
    if (hasSlots) this.#slotHolders.add(call.id);
    const applicant = { ...applicantOf(call, timeoutMs), stepId, tenant: step.tenant };
    return this.#transaction('call.admit', async (write) => {
      // A slot is held in the call's name, so a new call is stored with it. Else a replay would not know it as its own.
      await (hasSlots && call.attempts === 0
        ? saveCall(write, { owner: this.#owner, call })
        : lockStep(write, this.claim));
      const admission = await admit(guardStore(write), guards, applicant);
      if (hasSlots && admission.verdict === 'breaker-open')
        await releaseSlots(write, { stepIds: [stepId], holderId: call.id });
      return admission;
    });
  }

  slotHolders(): Promise<string[]> {
    return this.claim.write(() => slotHoldersOf(this.worker.db, this.claim.stepId));
  }

  async start(call: Call, isFirstSend: boolean): Promise<boolean> {
    this.#sentAt.set(call.id, performance.now());
    const isPlainRead = call.kind === 'tool' && call.effect === null && call.approval === null;
    if (isPlainRead && isFirstSend && this.claim.isFresh && !this.#lateStart) {
      this.#lateStart = new LateStart(call.id, () => this.#send('call.save', { owner: this.#owner, call }));
      return true;
    }
    // An approval that an ending run has kept is one that it still owes.
    const isKeptApproval =
      this.claim.step.ending !== null && call.effect !== null && call.approval?.status === 'approved';
    return this.#store(call.effect ? 'effect.start' : 'call.save', {
      owner: this.#owner,
      call,
      isFirstSend,
      isKeptApproval,
    });
  }

  allows(claim: AllowanceClaim): Promise<boolean> {
    return this.claim.write(() => isAllowed(this.worker.db, this.claim.step.tenant, claim));
  }

  startWithin(claim: AllowanceClaim, call: Call): ReturnType<Journal['startWithin']> {
    this.#sentAt.set(call.id, performance.now());
    return this.#transaction('effect.start', (write) => startWithinAllowance(write, this.#owner, claim, call));
  }

  async save(call: Call, report?: AttemptReport): Promise<void> {
    if (report) this.#count(call);
    const name = call.effect && report ? 'effect.finish' : 'call.save';
    const freesSlots = this.#slotHolders.has(call.id) && (report !== undefined || isFinished(call));
    const breaker = report?.guards.breaker;
    const givesBack = call.byAllowance && call.status === 'failed';
    const save = { owner: this.#owner, call };
    const work: Work<void> = async (write) => {
      await saveCall(write, save);
      const unfinished = isFinished(call) ? [] : [call.id];
      if (freesSlots) await releaseSlots(write, { stepIds: [this.claim.stepId], holderId: call.id, unfinished });
      if (breaker) await reportHealth(write, report.guards.name, breaker, call.id, report.healthy);
      if (givesBack) await giveBackAllowance(write, call.id);
    };
    await (freesSlots || breaker || givesBack ? this.#transaction(name, work) : this.#store(name, save));
  }

  revise(call: Call): Promise<void> {
    return this.#transaction('call.revise', (write) => reviseCall(write, this.#owner, call));
  }

  usage(): Promise<Usage> {
    return this.claim.write(() => usageOfRun(this.worker.db, this.claim.runId));
  }

  emit(event: LiveEvent): void {
    this.worker.signals.publish(this.claim.runId, event);
  }

  #count(call: Call): void {
    const { metrics } = this.worker;
    const sentAt = this.#sentAt.get(call.id);
    if (sentAt !== undefined) metrics.countAttempt(call, (performance.now() - sentAt) / 1000);
    if (call.kind === 'model' && isFinished(call)) metrics.countUsage(this.claim.step.agent, call);
  }

  get #owner(): CallOwner {
    const { stepId, runId, token, step } = this.claim;
    return { stepId, runId, token, tenant: step.tenant, agent: step.agent, node: step.node };
  }

  async #store(name: SaveName, save: CallSave): Promise<boolean> {
    const late = this.#lateStart;
    const send = (): Promise<boolean> => this.#send(name, save);
    if (!late) return send();
    const isAllowed = await (late.callId === save.call.id ? late.supersede(send) : late.store().then(send));
    if (this.#lateStart === late) this.#lateStart = undefined;
    return isAllowed;
  }

  async #send(name: SaveName, save: CallSave): Promise<boolean> {
    const sentAt = performance.now();
    const saved = await this.claim.write(() => this.worker.grouped.saveCall[name](save));
    this.claim.confirm(sentAt, saved);
    return saved.isAllowed;
  }

  async #transaction<Value>(name: WriteName, work: Work<Value>): Promise<Value> {
    await this.#lateStart?.store();
    return this.claim.write(() => this.worker.writer.transaction(name, work));
  }
}
