import { editRefusal } from '../engine/calls/approval-terms.ts';
import { sentArguments, type Call, type CallApproval } from '../engine/journal.ts';
import type { State } from '../graph/changes.ts';
import type { Failure } from '../graph/errors.ts';
import { toJson, type Json, type JsonObject } from '../graph/json.ts';
import type { RunStatus, WaitKind } from '../sdk/runs.ts';
import { parseArguments } from '../sdk/tool.ts';
import type { InMemoryRun } from './in-memory/run.ts';
import type { InMemoryRunner } from './in-memory/runner.ts';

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
    return this.#run.summary().status;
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
    return { id, state, handoff };
  }

  /** The nodes of its steps, in order. */
  get path(): string[] {
    return this.#run.steps.map((step) => step.task.node);
  }

  /** The tool calls that were attempted, with any that their `check` refused or a cache answered. */
  get calls(): { tool: string; args: Json; result: Json; error: Failure | null }[] {
    const sent = this.#run.calls.filter((call) => call.kind === 'tool' && (call.attempts > 0 || call.cacheHit));
    return sent.map((call) => ({ tool: call.name, args: sentArguments(call), result: call.result, error: call.error }));
  }

  /** How many of its calls a cache answered, and the tokens that those would have used. */
  get cache(): { hits: number; savedTokens: number } {
    const hits = this.#run.calls.flatMap((call) => call.cacheHit ?? []);
    return { hits: hits.length, savedTokens: hits.reduce((sum, hit) => sum + hit.savedTokens, 0) };
  }

  /** The approvals that it waits for. */
  get approvals(): { id: string; tool: string; args: Json }[] {
    return this.#awaited('approval').map((call) => ({ id: call.approval?.id ?? '', tool: call.name, args: call.args }));
  }

  get interrupts(): { id: string; value: Json }[] {
    return this.#awaited('input').map(({ id, args }) => ({ id, value: (args as { value: Json }).value }));
  }

  /** Gives the first approval, or the one with this `id`, every signature that it needs. */
  async approve({ id, args }: { id?: string; args?: unknown } = {}): Promise<this> {
    const call = this.#one('approval', id);
    const tool = this.#run.thread.agent.tools.get(call.name);
    if (args === undefined || !tool) return this.#decide(call, { status: 'approved' });
    const edited = parseArguments(tool, args);
    const refusal = editRefusal(tool, edited, call.args);
    if (refusal) throw new Error(refusal);
    return this.#decide(call, { status: 'approved', args: edited });
  }

  async reject({ id, comment }: { id?: string; comment?: string } = {}): Promise<this> {
    return this.#decide(this.#one('approval', id), { status: 'rejected', comment: comment ?? null });
  }

  /** Answers the first interrupt, or the one with this `id`. */
  async resume(value: unknown, { id }: { id?: string } = {}): Promise<this> {
    const call = this.#one('input', id);
    Object.assign(call, { status: 'succeeded', result: { answer: toJson(value, 'The answer') } });
    return this.#goOn(call.id);
  }

  #awaited(kind: WaitKind): Call[] {
    const ids = this.#run.waits.filter((wait) => wait.kind === kind).map((wait) => wait.id);
    return this.#run.calls.filter((call) => ids.includes(call.approval?.id ?? call.id));
  }

  #one(kind: WaitKind, id: string | undefined): Call {
    const call = this.#awaited(kind).find((each) => id === undefined || id === (each.approval?.id ?? each.id));
    if (!call) throw new Error(`The run waits for no such ${kind}. It is ${this.status}.`);
    return call;
  }

  #decide({ approval }: Call, decision: Partial<CallApproval>): Promise<this> {
    return this.#goOn(Object.assign(approval ?? {}, decision).id);
  }

  async #goOn(id: string | undefined): Promise<this> {
    this.#run.wake((wait) => wait.id === id);
    await this.#runner.settle();
    return this;
  }
}
