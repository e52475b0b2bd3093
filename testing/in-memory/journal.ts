import { admit, applicantOf } from '../../engine/guards/admit.ts';
import {
  isFinished,
  isUnsettled,
  type Admission,
  type AllowanceClaim,
  type Ask,
  type AttemptReport,
  type Call,
} from '../../engine/journal.ts';
import type { Journal, Wait } from '../../engine/journal.ts';
import type { ApprovalTerms } from '../../sdk/approval-policy.ts';
import type { Usage } from '../../sdk/models/usage.ts';
import type { Guards } from '../../sdk/policies.ts';
import type { InMemoryAllowances } from './allowances.ts';
import type { InMemoryGuards } from './guards.ts';

/** The one tenant of the test kit. */
export const TENANT = 'default';

export type Signing = ApprovalTerms & { signers: string[] };

interface JournalDependencies {
  stepId: string;
  guards: InMemoryGuards;
  allowances: InMemoryAllowances;
  now: () => number;
  usage: () => Usage;
}

/** One step's calls, in memory. */
export class InMemoryJournal implements Journal {
  readonly calls = new Map<string, Call>();
  /** By approval: its terms, and who has signed its present arguments. */
  readonly signing = new Map<string, Signing>();
  /** Of the guards that its calls have asked. */
  readonly guardNames = new Set<string>();
  /** The run is ending, so only what a person had approved may still be sent for the first time. */
  isSettling = false;

  constructor(private readonly dependencies: JournalDependencies) {}

  async open(): Promise<{ calls: Call[]; now: number }> {
    return { calls: [...this.calls.values()].map(copy), now: this.dependencies.now() };
  }

  async admit(call: Call, guards: Guards, timeoutMs: number): Promise<Admission> {
    const { stepId, guards: store, now } = this.dependencies;
    if (call.attempts === 0) await this.save(call);
    this.guardNames.add(guards.name);
    const admission = await admit(store, guards, { ...applicantOf(call, timeoutMs), stepId, tenant: TENANT });
    if (admission.verdict === 'breaker-open') this.releaseSlots({ holderId: call.id });
    if (admission.verdict === 'admitted' || admission.until === undefined) return admission;
    // The guard and the run may have skipped different waits, so their clocks differ.
    return { ...admission, until: admission.until - (await store.read(guards.name)).now + now() };
  }

  async slotHolders(): Promise<string[]> {
    return [...this.calls.keys()].filter((id) => this.dependencies.guards.knows(id));
  }

  async start(call: Call, isFirstSend: boolean): Promise<boolean> {
    if (isFirstSend && this.isSettling && !(call.effect && call.approval?.status === 'approved')) return false;
    await this.save(call);
    return true;
  }

  async allows(claim: AllowanceClaim): Promise<boolean> {
    return this.dependencies.allowances.allows(claim);
  }

  async startWithin(claim: AllowanceClaim, call: Call): ReturnType<Journal['startWithin']> {
    const { allowances } = this.dependencies;
    if (!allowances.allows(claim)) return 'not-allowed';
    if (this.isSettling) return 'refused';
    allowances.use(call.id, claim);
    await this.save(call);
    return 'started';
  }

  async save(call: Call, report?: AttemptReport): Promise<void> {
    const { guards, allowances } = this.dependencies;
    if (call.byAllowance && call.status === 'failed') allowances.giveBack(call.id);
    this.calls.set(call.id, copy(call));
    if (isFinished(call)) this.releaseSlots({ holderId: call.id });
    else if (report) this.releaseSlots({ holderId: call.id, waits: [{ kind: 'retry', id: call.id }] });
    if (report?.guards.breaker) guards.report(report.guards.name, report.guards.breaker, call.id, report.healthy);
  }

  revise(call: Call): Promise<void> {
    this.releaseSlots({ holderId: call.id });
    return this.save(call);
  }

  async usage(): Promise<Usage> {
    return this.dependencies.usage();
  }

  /** Nothing in a test reads a run as it happens. */
  emit(): void {}

  /** Stores what a step that parks has asked, and returns its waits, each approval's with its expiry. */
  park(waits: Wait[], asks: Ask[]): Wait[] {
    const expiries = new Map<string | undefined, number>();
    for (const { call, terms } of this.isSettling ? [] : asks) {
      const expiresAt = typeof terms?.expiresMs === 'number' ? this.dependencies.now() + terms.expiresMs : null;
      this.calls.set(call.id, copy({ ...call, approval: call.approval && { ...call.approval, expiresAt } }));
      if (terms && call.approval) this.signing.set(call.approval.id, { ...terms, signers: [] });
      if (expiresAt !== null) expiries.set(call.approval?.id, expiresAt);
    }
    // A question that the node no longer asks is asked anew, should the node come back to it.
    for (const call of waits.length > 0 ? this.calls.values() : []) {
      const isOpen = call.kind === 'interrupt' && call.status === 'pending';
      if (isOpen && !waits.some(({ id }) => id === call.id)) Object.assign(call, { attempts: 0, notBefore: null });
    }
    return waits.map((wait) => ({ ...wait, until: wait.until ?? expiries.get(wait.id) }));
  }

  /** A call that waits keeps its lock, or its place in a line. An effect whose outcome is not known keeps its lock. */
  releaseSlots({ holderId: only, waits = [] }: { holderId?: string; waits?: Wait[] } = {}): void {
    this.dependencies.guards.release(({ stepId, holderId, isHeld, isLock }) => {
      if (stepId !== this.dependencies.stepId || (only ?? holderId) !== holderId) return false;
      const [wait, call] = [waits.find(({ id }) => id === holderId), this.calls.get(holderId)];
      return isHeld ? !(isLock && (wait || (call && isUnsettled(call)))) : wait?.kind !== 'slot';
    });
  }

  /** Voids the approvals of calls that were never sent: the pending ones and, unless kept, the approved. */
  withdrawApprovals(keepsApproved: boolean): void {
    for (const call of this.calls.values()) {
      const status = call.status === 'pending' ? call.approval?.status : undefined;
      if (status === 'pending' || (status === 'approved' && !keepsApproved)) call.approval = null;
    }
  }
}

function copy(call: Call): Call {
  return JSON.parse(JSON.stringify(call)) as Call;
}
