import { setImmediate as nextTurn } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import { v7 as uuid } from 'uuid';
import { callToCorrect } from '../../engine/calls/payment-report.ts';
import { ENDLESS_WAIT } from '../../engine/calls/waits.ts';
import type { Call, Platform, Wait } from '../../engine/journal.ts';
import type { Listing, Submission } from '../../engine/run-requests.ts';
import { GraphError, HoldpointError } from '../../graph/errors.ts';
import type { Update } from '../../graph/state-schema.ts';
import { parseInput, postedMessage, type Agent } from '../../sdk/agent.ts';
import { withCallAgents } from '../../sdk/call-runs/with-call-agents.ts';
import type { Embedder } from '../../sdk/models/embedder.ts';
import type { Models } from '../../sdk/models/model.ts';
import { InMemoryAllowances } from './allowances.ts';
import { awaitedChildren, endsOnlyAfter } from './awaited-runs.ts';
import { InMemoryCache } from './cache.ts';
import { InMemoryEvents } from './events.ts';
import { InMemoryGuards } from './guards.ts';
import { InMemoryRun, type ThreadOfRuns } from './run.ts';
import type { InMemoryStep, RunnerServices } from './step.ts';
import { InMemoryUserMemory } from './user-memory.ts';

/** Steps that end within this time keep their order. One that does not may be waiting for another, so the others go on. */
const PATIENCE_MS = 250;

interface Address {
  agent: string;
  userId: string | null;
  threadKey?: string | undefined;
}

/** Nobody has to do anything for such a wait to end, so a test need not move the clock for it. */
function isBackoff({ kind, until }: Wait): boolean {
  return kind === 'retry' || (kind === 'slot' && until !== undefined);
}

/** A node is told of a wrong input as a caller of the API is. */
function asRequest(parse: () => Update): Update {
  try {
    return parse();
  } catch (error) {
    throw error instanceof GraphError ? new HoldpointError('INVALID_REQUEST', error.message) : error;
  }
}

function isListed({ thread, origin, hasEnded }: InMemoryRun, filter: Listing): boolean {
  const { agent = thread.agent.name, threadKey = thread.key, parentId = origin.parent?.runId, metadata = {} } = filter;
  const hasLabels = Object.entries(metadata).every(([name, value]) => {
    const own = origin.metadata?.[name];
    return own !== undefined && own !== null && (typeof own === 'string' ? own : JSON.stringify(own)) === String(value);
  });
  const isFound = agent === thread.agent.name && threadKey === thread.key && parentId === origin.parent?.runId;
  return isFound && hasLabels && !(filter.live && hasEnded);
}

function callIn({ openSteps }: InMemoryRun, id: string | undefined): Call | undefined {
  return openSteps.map(({ journal }) => journal.calls.get(id ?? '')).find(Boolean);
}

function endsSoon(work: Promise<unknown>): Promise<boolean> {
  return pTimeout(
    work.then(() => true),
    { milliseconds: PATIENCE_MS, fallback: () => false },
  );
}

/** How long it is until the first of these runs' waits is due. */
function msToNextWake(runs: InMemoryRun[]): number {
  const spans = runs.flatMap((run) => run.waits.map(({ until = Infinity }) => until - run.now()));
  return Math.max(
    0,
    spans.reduce((least, ms) => Math.min(least, ms), Infinity),
  );
}

/**
 * Threads and runs in memory, on a clock that skips backoffs and can be moved on. Steps go in waves, of one from each
 * thread in turn. Side by side, a step that waits for something real, such as a socket, lets the next one begin.
 */
export class InMemoryRunner {
  readonly threads: ThreadOfRuns[] = [];
  readonly runs: InMemoryRun[] = [];
  /** By id, each call's place among those of all runs. */
  readonly callOrder = new Map<string, number>();
  readonly events = new InMemoryEvents(() => this.now());
  readonly allowances = new InMemoryAllowances(() => this.now());
  protected readonly services: RunnerServices;
  readonly #agents: Agent[];
  readonly #working = new Map<InMemoryStep, Promise<void>>();
  /** Shared, since a test may have several actions under way. */
  #wave: Promise<void> | undefined;
  #executions = 0;
  #movedMs = 0;

  constructor(
    agents: Agent[],
    models: Models,
    embedder?: Embedder,
    /** Evals leave it off, since a case's answers go to its steps in one order, however long each takes. */
    private readonly isSideBySide: boolean = false,
  ) {
    this.#agents = withCallAgents(agents);
    const { now, allowances } = this;
    const memories = new Map<string, InMemoryUserMemory>();
    function memoryOf(userId: string): InMemoryUserMemory {
      const memory = memories.get(userId) ?? new InMemoryUserMemory(now);
      memories.set(userId, memory);
      return memory;
    }
    this.services = {
      now,
      models,
      embedder,
      memoryOf,
      allowances,
      cache: new InMemoryCache(now),
      guards: new InMemoryGuards(now),
    };
  }

  readonly now = (): number => Date.now() + this.#movedMs;

  threadAt({ agent: name, userId, threadKey: key }: Address): ThreadOfRuns {
    const agent = this.#agentNamed(name);
    if (agent.definition.requiresUser && userId === null)
      throw new HoldpointError('INVALID_REQUEST', `Agent "${name}" needs a "userId".`);
    const known = this.threads.find(
      (thread) => key !== undefined && thread.key === key && thread.agent === agent && thread.userId === userId,
    );
    const thread = known ?? { id: uuid(), agent, userId, key, state: {}, runs: [], handoff: undefined };
    if (!known) this.threads.push(thread);
    return thread;
  }

  add(thread: ThreadOfRuns, input: Update, origin: InMemoryRun['origin']): InMemoryRun {
    const run = new InMemoryRun(this.services, thread, input, origin);
    run.onCancel = (): void => {
      for (const child of awaitedChildren(run, this.runs)) child.cancel({ unlessSent: false });
    };
    thread.runs.push(run);
    if (!origin.isPost) this.runs.push(run);
    return run;
  }

  /** Works until every run has ended, or waits for a person or a timer. */
  async settle(): Promise<void> {
    for (;;) {
      this.#wakeSteps();
      if (this.#wave || this.threads.some((thread) => this.#nextStep(thread)))
        await (this.#wave ??= this.#takeWave().finally(() => (this.#wave = undefined)));
      else if (this.#working.size === 0) {
        if (!this.#skipBackoff()) return;
      } else if (!(await endsSoon(Promise.race(this.#working.values())))) this.#skipBackoff();
    }
  }

  /** Moves the clock on, and stops at each timer on the way, so that a run which sleeps twice wakes twice. */
  async passTime(ms: number): Promise<void> {
    const end = this.now() + ms;
    do {
      this.moveClock(Math.max(0, Math.min(end - this.now(), msToNextWake(this.runs))));
      await this.settle();
    } while (this.now() < end);
  }

  protected moveClock(ms: number): void {
    this.#movedMs += ms;
  }

  /** Time passes only for the runs that back off, and for the guards that they use. Returns false if none does. */
  #skipBackoff(): boolean {
    const runs = this.runs.filter(({ waits }) => waits.some(isBackoff));
    const ms = msToNextWake(runs);
    for (const run of runs) run.skippedMs += ms;
    const names = runs.flatMap(({ steps }) => steps.flatMap(({ journal }) => [...journal.guardNames]));
    for (const name of new Set(names)) this.services.guards.skip(name, ms);
    return runs.length > 0;
  }

  #nextStep({ runs }: ThreadOfRuns): [InMemoryRun, InMemoryStep] | undefined {
    const run = runs.find((each) => !each.hasEnded);
    const step = run?.openSteps.find((each) => each.waits.length === 0 && !this.#working.has(each));
    return run && step && [run, step];
  }

  async #takeWave(): Promise<void> {
    const wave: Promise<void>[] = [];
    for (const thread of this.threads) {
      for (let next; (next = this.#nextStep(thread));) {
        const [run, step] = next;
        const work = this.#execute(run, step).finally(() => this.#working.delete(step));
        this.#working.set(step, work);
        wave.push(work);
        await (this.isSideBySide ? Promise.race([work, nextTurn()]) : work);
        if (!this.#working.has(step)) break;
      }
    }
    await endsSoon(Promise.all(wave));
  }

  async #execute(run: InMemoryRun, step: InMemoryStep): Promise<void> {
    // Calls are ordered by when their steps began, which does not depend on how long any of them took.
    const place = this.#executions++;
    await step.execute(this.#platformFor(run));
    const calls = [...step.journal.calls.values()].toSorted((one, other) => one.position - other.position);
    for (const [index, { id }] of calls.entries())
      if (!this.callOrder.has(id)) this.callOrder.set(id, place + index / calls.length);
  }

  #wakeSteps(): void {
    for (const run of this.runs) {
      const now = run.now();
      for (const step of run.openSteps) {
        for (const { approval } of step.journal.calls.values())
          if (approval?.status === 'pending' && (approval.expiresAt ?? Infinity) <= now) approval.status = 'expired';
        if (this.services.guards.hasGrant(step.id)) step.waits = [];
      }
      run.wake((wait) => (wait.until ?? Infinity) <= now || this.#hasCome(run, wait));
    }
  }

  #hasCome(run: InMemoryRun, { kind, id }: Wait): boolean {
    if (kind === 'run') return this.runs.some((each) => each.id === id && each.hasEnded);
    const call = kind === 'event' ? callIn(run, id) : undefined;
    return call !== undefined && this.events.next(run.id, call) !== undefined;
  }

  #agentNamed(name: string): Agent {
    const agent = this.#agents.find((each) => each.name === name);
    if (!agent) throw new HoldpointError('NOT_FOUND', `There is no agent "${name}".`);
    return agent;
  }

  #startChild(request: Submission, userId: string | null, origin: InMemoryRun['origin']): InMemoryRun {
    const { threadId, onBusy } = request;
    const agent = this.#agentNamed(request.agent);
    const input = asRequest(() => parseInput(agent, request));
    if ((request.userId ?? userId) !== userId) throw new HoldpointError('NOT_FOUND', 'There is no such user.');
    const thread = threadId === undefined ? this.threadAt({ ...request, userId }) : this.#ownThread(threadId, userId);
    if (thread.agent !== agent)
      throw new HoldpointError('NOT_FOUND', `There is no such thread of agent "${agent.name}".`);
    const earlier = thread.runs.filter((run) => !run.hasEnded && !run.origin.isPost);
    if (onBusy === 'reject' && earlier.length > 0)
      throw new HoldpointError('THREAD_BUSY', 'The thread has a run that has not ended.');
    const child = this.add(thread, input, { ...origin, metadata: request.metadata });
    if (onBusy === 'replace') for (const run of earlier) run.cancel({ unlessSent: false });
    return child;
  }

  #ownThread(id: string, userId: string | null): ThreadOfRuns {
    const thread = this.threads.find((each) => each.id === id && each.userId === userId);
    if (!thread) throw new HoldpointError('NOT_FOUND', 'There is no such thread.');
    return thread;
  }

  #platformFor(asker: InMemoryRun): Platform {
    const { id: runId, thread: own, origin } = asker;
    const { userId } = own;
    const below = { ...origin, parent: { runId, threadId: own.id }, depth: origin.depth + 1 };
    const ownRuns = (): InMemoryRun[] => this.runs.filter((run) => run.thread.userId === userId).toReversed();
    function ownRun(id: string): InMemoryRun {
      const run = ownRuns().find((each) => each.id === id);
      if (!run) throw new HoldpointError('NOT_FOUND', 'There is no such run.');
      return run;
    }
    return {
      startRun: async (_id, request) => ({ id: this.#startChild(request, userId, below).id }),
      getRun: async (id) =>
        ownRuns()
          .find((run) => run.id === id)
          ?.summary() ?? null,
      listRuns: async (filter) =>
        ownRuns()
          .filter((run) => isListed(run, filter))
          .slice(0, filter.limit)
          .map((run) => run.summary()),
      cancelRun: async (id) => ({ stopped: ownRun(id).cancel({ unlessSent: true }) }),
      watchEvent: async (id) => {
        const call = callIn(asker, id);
        return call && this.events.next(runId, call)?.receivedAt;
      },
      takeEvent: async (id) => {
        const call = callIn(asker, id);
        return call && this.events.take(runId, call);
      },
      watchRun: async (_id, awaitedId) => {
        const run = ownRun(awaitedId);
        if (run.hasEnded) return { run: structuredClone(run.summary()), at: run.lastClosedAt };
        if (endsOnlyAfter(run, asker, this.runs)) throw new HoldpointError('ENDLESS_WAIT', ENDLESS_WAIT);
        return undefined;
      },
      postMessage: async (_id, { threadId, content }) => {
        const thread = this.#ownThread(threadId, userId);
        this.add(
          thread,
          asRequest(() => postedMessage(thread.agent, content)),
          { ...below, isPost: true },
        );
      },
      reportPayment: async (report) => {
        const call = callToCorrect(ownRun(report.runId).calls, report);
        if (!call) return;
        call.paid = report.paid;
        this.allowances.giveBack(call.id, report.paid);
      },
      handOff: async (id, request) => ({ id: (own.handoff ??= { ...request, id }).id }),
    };
  }
}
