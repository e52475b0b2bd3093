import { digestOf } from '../../engine/digest.ts';
import { listIn, type State } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Message } from '../../graph/messages.ts';
import { invalid } from '../../runtime/requests/refusal.ts';
import type { ListedRun } from '../../runtime/runs/view.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { lastCheckpoint } from '../../runtime/threads/checkpoints.ts';
import { MAX_STATE_SIZE } from '../../runtime/threads/state-cache.ts';
import { WAITS_FOR_PEOPLE } from '../../runtime/threads/thread-rows.ts';
import type { Agent } from '../../sdk/agent.ts';
import { listedRunForUser, threadStateForUser } from '../end-user-views.ts';
import type { RouteContext } from '../route.ts';
import { toLangChain, type LangChainMessage } from './messages.ts';
import { stillVisible, isStillIn } from './still-visible.ts';

export type Values = Record<string, unknown>;

export interface Interrupt {
  id: string;
  value: unknown;
}

/** A thread, or a run on one. */
interface Subject {
  agent: string | null;
  version: number;
}

export const RUN_STATUSES = ['pending', 'running', 'success', 'error', 'interrupted', 'timeout'] as const;

const STATUSES = {
  queued: 'pending',
  running: 'running',
  waiting: 'running',
  succeeded: 'success',
  failed: 'error',
  cancelled: 'interrupted',
} as const;

export interface LangGraphRun {
  run_id: string;
  thread_id: string;
  assistant_id: string;
  status: (typeof RUN_STATUSES)[number];
  metadata: Values;
  multitask_strategy: null;
  created_at: string;
  updated_at: string;
}

/** Whether nothing more will happen until a person acts. That is where a LangGraph run ends. */
export function isPaused({ status, waitingFor }: ListedRun): boolean {
  return status === 'waiting' && waitingFor.some(({ kind }) => WAITS_FOR_PEOPLE.includes(kind));
}

/** LangGraph's interrupt ids are 32 hexadecimal digits. A digest is used, so that an end user does not learn the real id. */
export function interruptId(waitId: string): string {
  return Buffer.from(digestOf(waitId), 'base64url').toString('hex').slice(0, 32);
}

/** Shows one caller what is stored, in LangGraph's shapes. An end user sees what /v1 shows, and of past states only what is still there. */
export class Presenter {
  readonly runtime: Runtime;
  readonly caller: RouteContext['caller'];
  readonly isEndUser: boolean;

  constructor({ runtime, caller }: Pick<RouteContext, 'runtime' | 'caller'>) {
    this.runtime = runtime;
    this.caller = caller;
    this.isEndUser = caller.role === 'user';
  }

  agentOf({ agent, version }: Subject): Agent | undefined {
    return agent === null ? undefined : this.runtime.agents.nearest(agent, version);
  }

  /** For a state or an update. */
  values(subject: Subject, stored: Values): Values {
    const agent = this.agentOf(subject);
    const shown = (this.isEndUser ? threadStateForUser(agent, stored) : stored) as State;
    const conversations = (agent?.graph.schema.messageFields ?? [])
      .filter((field) => field in shown)
      .map((field) => [field, (listIn(shown[field]) as Message[]).map(toLangChain)]);
    return { ...shown, ...Object.fromEntries(conversations) };
  }

  async valuesAt(subject: Subject, threadId: string, seq: number | null): Promise<Values> {
    const { db } = this.runtime;
    const values = await this.#storedAt(subject, threadId, seq);
    if (!this.isEndUser || !seq) return values;
    const last = await lastCheckpoint(db, threadId);
    if (seq === last) return values;
    const ended = await db.run.count({ where: { threadId, checkpoint: seq, isPost: false } });
    return stillVisible(values, await this.#storedAt(subject, threadId, last), this.messageFields(subject), ended > 0);
  }

  messageFields(subject: Subject): readonly string[] {
    return this.agentOf(subject)?.graph.schema.messageFields ?? [];
  }

  /** Which of the messages that a step wrote may still be shown. */
  async showsFrom(
    run: Subject & { threadId: string },
    stepId: string,
  ): Promise<(message: LangChainMessage) => boolean> {
    if (!this.isEndUser) return () => true;
    const { db } = this.runtime;
    const live = await db.step.findFirst({
      where: { id: stepId, run: { finishedAt: null } },
      select: { checkpoint: true },
    });
    const last = await lastCheckpoint(db, run.threadId);
    // Its round is still open, so its messages are in no state yet, and nobody can have removed them.
    if (live?.checkpoint === last) return () => true;
    return isStillIn(await this.#storedAt(run, run.threadId, last), this.messageFields(run));
  }

  run(run: ListedRun): LangGraphRun {
    return {
      run_id: run.id,
      thread_id: run.threadId,
      assistant_id: run.agent,
      status: isPaused(run) ? 'interrupted' : STATUSES[run.status],
      metadata: this.#shown(run).metadata,
      multitask_strategy: null,
      created_at: run.createdAt,
      updated_at: run.finishedAt ?? run.createdAt,
    };
  }

  /** The questions that this caller can answer, and a notice for each other thing that a person must do. */
  interrupts(run: ListedRun): Interrupt[] {
    const shown = this.#shown(run);
    const notices = run.waitingFor.flatMap(({ kind, id = '' }, index) => {
      if (!WAITS_FOR_PEOPLE.includes(kind) || shown.interrupts.some((question) => question.id === id)) return [];
      return { id, value: { waiting_for: kind, id: shown.waitingFor[index]?.id, run_id: run.id } };
    });
    return [...shown.interrupts, ...notices].map(({ id, value }) => ({ id: interruptId(id), value }));
  }

  /** Why a run gave no result, if it did not. */
  error(run: ListedRun): { error: string; message: string } | undefined {
    const cancelled: Failure = { code: 'CANCELLED', message: 'The run was cancelled.' };
    const failure = run.status === 'cancelled' ? cancelled : run.status === 'failed' && this.#shown(run).error;
    return failure ? { error: failure.code, message: failure.message } : undefined;
  }

  async #storedAt(subject: Subject, threadId: string, seq: number | null): Promise<Values> {
    return seq ? this.values(subject, (await this.runtime.states.at(threadId, seq)).state) : {};
  }

  #shown(run: ListedRun): ListedRun {
    return this.isEndUser ? listedRunForUser(run) : run;
  }
}

/** Each item of LangGraph's lists holds a whole state, so a page of them could fill the process's memory. */
export async function boundedPage<Row, Item>(rows: Row[], view: (row: Row) => Promise<Item>): Promise<Item[]> {
  const items: Item[] = [];
  let size = 0;
  for (const row of rows) {
    if (size > MAX_STATE_SIZE)
      throw invalid(`These states are too large for one answer. Set "limit" to ${items.length}.`);
    const item = await view(row);
    size += JSON.stringify(item).length;
    items.push(item);
  }
  return items;
}
