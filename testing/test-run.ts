import { judgeEdit } from '../engine/calls/approval-edit.ts';
import { whyIneligible } from '../engine/calls/eligibility.ts';
import { isSamePerson } from '../engine/calls/person-names.ts';
import { resolutionOf } from '../engine/calls/resolution.ts';
import { sentArguments, type Call } from '../engine/journal.ts';
import type { State } from '../graph/changes.ts';
import { HoldpointError, type Failure } from '../graph/errors.ts';
import { toJson, type Json, type JsonObject } from '../graph/json.ts';
import type { ApprovalTerms } from '../sdk/approval-policy.ts';
import { gravest } from '../sdk/guardrails/guardrail.ts';
import { failureOfHit, Screen } from '../sdk/guardrails/screen.ts';
import type { RunStatus, RunSummary, WaitKind } from '../sdk/runs.ts';
import { parseResult } from '../sdk/tool.ts';
import type { InMemoryJournal, Signing } from './in-memory/journal.ts';
import type { InMemoryRun } from './in-memory/run.ts';
import type { InMemoryRunner } from './in-memory/runner.ts';

/** Who decides. What is left out is taken to be whatever the policy asks for. */
interface Person {
  by?: string;
  role?: ApprovalTerms['roles'][number];
  groups?: readonly string[];
}

export function awaitedCalls({ waits, calls }: InMemoryRun, kind: WaitKind): Call[] {
  return calls.filter((call) => waits.some((wait) => wait.kind === kind && wait.id === awaitedId(call, kind)));
}

function awaitedId({ id, approval }: Call, kind: WaitKind): string | undefined {
  return kind === 'approval' ? approval?.id : id;
}

export function isForUser({ args }: Call): boolean {
  return (args as { to: string }).to === 'user';
}

/** A live view of a run in memory. Each action returns once every run has ended or waits again. */
export class TestRun {
  readonly #runner: InMemoryRunner;
  readonly #run: InMemoryRun;

  constructor(runner: InMemoryRunner, run: InMemoryRun) {
    this.#runner = runner;
    this.#run = run;
  }

  get id(): string {
    return this.#run.id;
  }

  get agent(): string {
    return this.#run.thread.agent.name;
  }

  get status(): RunStatus {
    return this.#run.status;
  }

  get waitingFor(): WaitKind[] {
    return this.#run.summary().waitingFor;
  }

  get output(): JsonObject {
    return this.#run.summary().output;
  }

  get reply(): string | null {
    return this.#run.reply;
  }

  get error(): Failure | null {
    return this.#run.error;
  }

  /** The thread as it is now, with what later runs and posts have added. */
  get thread(): { id: string; state: State; handoff: { reason: string; summary: string } | undefined } {
    const { id, state, handoff } = this.#run.thread;
    return { id, state, handoff: handoff && { reason: handoff.reason, summary: handoff.summary } };
  }

  /** The nodes of its steps, in order. */
  get path(): string[] {
    return this.#run.steps.map((step) => step.placement.node);
  }

  /** The tool calls that were attempted, with any that their `check` refused or a cache answered. */
  get calls(): { tool: string; args: Json; result: Json; error: Failure | null }[] {
    const sent = this.#run.calls.filter((call) => call.kind === 'tool' && (call.attempts > 0 || call.cacheHit));
    return sent.map((call) => ({ tool: call.name, args: sentArguments(call), result: call.result, error: call.error }));
  }

  /** Its calls that changed the world, or may have. */
  get effects(): RunSummary['effects'] {
    return this.#run.summary().effects;
  }

  /** Null unless its effects are being undone, or were. */
  get undo(): RunSummary['undo'] {
    return this.#run.undo;
  }

  /** How many of its calls a cache answered, and the tokens that those would have used. */
  get cache(): { hits: number; savedTokens: number } {
    const hits = this.#run.calls.flatMap((call) => call.cacheHit ?? []);
    return { hits: hits.length, savedTokens: hits.reduce((sum, hit) => sum + hit.savedTokens, 0) };
  }

  /** The approvals that it waits for. */
  get approvals(): { id: string; tool: string; args: Json }[] {
    return awaitedCalls(this.#run, 'approval').flatMap(({ name, approval }) =>
      approval ? { id: approval.id, tool: name, args: approval.args } : [],
    );
  }

  get interrupts(): { id: string; value: Json }[] {
    return awaitedCalls(this.#run, 'input').map(({ id, args }) => ({ id, value: (args as { value: Json }).value }));
  }

  /** Signs the first approval, or the one with this `id`: as the person `by`, or else as all the people that it needs. */
  async approve({ id, args, ...person }: Person & { id?: string; args?: unknown } = {}): Promise<this> {
    const call = this.#awaited('approval', id);
    const { approval, name, args: requested } = call;
    const tool = this.#run.thread.agent.tools.get(name);
    const signing = this.#signingOf(call);
    if (!tool || !approval || !signing) return this;
    this.#demandEligible(person, signing, true);
    this.#demandUndecided(person, signing);
    const edit =
      args === undefined
        ? undefined
        : judgeEdit(tool, args, { ...signing, args: approval.args, requested, isUndo: call.undoes !== null });
    if (edit) {
      const { terms } = edit;
      this.#demandEligible(person, terms, true);
      approval.args = edit.args;
      Object.assign(signing, {
        required: terms.required,
        roles: terms.roles.filter((role) => signing.roles.includes(role)),
        groups: terms.groups,
        requesterMayApprove: terms.requesterMayApprove && signing.requesterMayApprove,
        signers: [],
      });
    }
    if (person.by !== undefined && signing.signers.push(person.by) < signing.required) return this;
    approval.status = 'approved';
    return this.#goOn(approval.id);
  }

  async reject({ id, comment, ...person }: Person & { id?: string; comment?: string } = {}): Promise<this> {
    const call = this.#awaited('approval', id);
    const signing = this.#signingOf(call);
    if (!call.approval || !signing) return this;
    this.#demandEligible(person, signing, false);
    this.#demandUndecided(person, signing);
    Object.assign(call.approval, { status: 'rejected', comment: comment ?? null });
    return this.#goOn(call.approval.id);
  }

  /** Takes back the signature of the person `by` from the first approval, or from the one with this `id`. */
  takeBack({ id, by }: { id?: string; by: string }): this {
    const signing = this.#signingOf(this.#awaited('approval', id));
    const at = signing?.signers.findIndex((signer) => isSamePerson(signer, by)) ?? -1;
    if (at < 0) throw new HoldpointError('NOT_SIGNED', `"${by}" has not signed these arguments.`);
    signing?.signers.splice(at, 1);
    return this;
  }

  /** Answers the first interrupt, or the one with this `id`. A user's answer passes the input guardrails. */
  async resume(value: unknown, { id }: { id?: string } = {}): Promise<this> {
    const call = this.#awaited('input', id);
    const screen = new Screen(this.#run.thread.agent, 'input');
    const given = toJson(value, 'The answer');
    const answer = isForUser(call) ? screen.value(given) : given;
    if (screen.hits.length > 0) this.#run.reportHit();
    const hit = gravest(screen.hits);
    if (hit) throw new HoldpointError('GUARDRAIL_BLOCKED', failureOfHit(hit, 'input').message);
    Object.assign(call, { status: 'succeeded', result: { answer }, finishedAt: this.#run.now() });
    return this.#goOn(call.id);
  }

  /** Records what became of the first effect whose outcome is unknown, as a person would. */
  async resolve({ happened, result, ...person }: Person & { happened: boolean; result?: unknown }): Promise<this> {
    const call = this.#awaited('effect', undefined);
    const signing = this.#signingOf(call);
    if (signing) this.#demandEligible(person, signing, true);
    const tool = this.#run.thread.agent.tools.get(call.name);
    const resolution = resolutionOf(call, happened, happened && tool ? parseResult(tool, result) : null);
    await this.#journalOf(call)?.save({ ...call, ...resolution, isResolved: true, finishedAt: this.#run.now() });
    return this.#goOn(call.id);
  }

  /** Nothing new is sent. An effect that is under way is seen through first. */
  async cancel(): Promise<this> {
    this.#run.cancel({ unlessSent: false });
    await this.#runner.settle();
    if (this.status === 'succeeded' || this.status === 'failed')
      throw new HoldpointError('RUN_ENDED', `The run has already ${this.status}.`);
    return this;
  }

  #awaited(kind: WaitKind, id: string | undefined): Call {
    const call = awaitedCalls(this.#run, kind).find((each) => id === undefined || id === awaitedId(each, kind));
    if (!call) throw new Error(`The run waits for no such ${kind}. It is ${this.status}.`);
    return call;
  }

  #signingOf(call: Call): Signing | undefined {
    return this.#journalOf(call)?.signing.get(call.approval?.id ?? '');
  }

  #demandEligible({ by, role, groups }: Person, terms: ApprovalTerms, isApproval: boolean): void {
    const barred = terms.requesterMayApprove || by === undefined ? null : (this.#run.origin.requestedBy ?? null);
    const person = { name: by ?? '', role: role ?? terms.roles[0] ?? '', groups: groups ?? terms.groups };
    const why = whyIneligible(person, { ...terms, barred }, isApproval);
    if (why) throw new HoldpointError(why.code, why.message);
  }

  #demandUndecided({ by }: Person, { signers }: Signing): void {
    if (by !== undefined && signers.some((signer) => isSamePerson(signer, by)))
      throw new HoldpointError('ALREADY_DECIDED', `"${by}" has already signed these arguments.`);
  }

  #journalOf({ id }: Call): InMemoryJournal | undefined {
    return this.#run.openSteps.find(({ journal }) => journal.calls.has(id))?.journal;
  }

  async #goOn(id: string | undefined): Promise<this> {
    this.#run.wake((wait) => wait.id === id);
    await this.#runner.settle();
    return this;
  }
}
