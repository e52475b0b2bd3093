import { v7 as uuid } from 'uuid';
import type { Platform, Wait } from '../../engine/journal.ts';
import { GraphError, HoldpointError } from '../../graph/errors.ts';
import type { Update } from '../../graph/state-schema.ts';
import { parseInput, postedMessage, type Agent } from '../../sdk/agent.ts';
import type { Embedder } from '../../sdk/models/embedder.ts';
import type { Models } from '../../sdk/models/model.ts';
import { InMemoryCache } from './cache.ts';
import { InMemoryGuards } from './guards.ts';
import { InMemoryRun, type ThreadOfRuns } from './run.ts';
import type { World } from './step.ts';
import { InMemoryUserMemory } from './user-memory.ts';

interface Address {
  agent: string;
  userId: string | null;
  threadKey?: string | undefined;
  threadId?: string | undefined;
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

/** Threads and runs in memory, on a clock that skips backoffs and can be moved on. It takes one step at a time. */
export class InMemoryRunner {
  readonly threads: ThreadOfRuns[] = [];
  readonly runs: InMemoryRun[] = [];
  /** By id, each call's place among those of all runs. */
  readonly callOrder = new Map<string, number>();
  protected readonly world: World;
  #skippedMs = 0;

  constructor(
    private readonly agents: Agent[],
    models: Models,
    embedder?: Embedder,
  ) {
    const { now } = this;
    const memories = new Map<string, InMemoryUserMemory>();
    function memoryOf(userId: string): InMemoryUserMemory {
      const memory = memories.get(userId) ?? new InMemoryUserMemory(now);
      memories.set(userId, memory);
      return memory;
    }
    this.world = { now, models, embedder, memoryOf, cache: new InMemoryCache(now), guards: new InMemoryGuards(now) };
  }

  readonly now = (): number => Date.now() + this.#skippedMs;

  threadAt({ agent: name, userId, threadKey: key, threadId }: Address): ThreadOfRuns {
    const agent = this.agents.find((each) => each.name === name);
    if (!agent) throw new HoldpointError('NOT_FOUND', `There is no agent "${name}".`);
    if (agent.definition.requiresUser && userId === null)
      throw new HoldpointError('INVALID_REQUEST', `Agent "${name}" needs a "userId".`);
    if (threadId !== undefined) return this.#ownThread(threadId, userId);
    const known = this.threads.find(
      (thread) => key !== undefined && thread.key === key && thread.agent === agent && thread.userId === userId,
    );
    const thread = known ?? { id: uuid(), agent, userId, key, state: {}, runs: [], handoff: undefined };
    if (!known) this.threads.push(thread);
    return thread;
  }

  add(thread: ThreadOfRuns, input: Update, origin: InMemoryRun['origin']): InMemoryRun {
    const run = new InMemoryRun(this.world, thread, input, origin);
    thread.runs.push(run);
    if (!origin.isPost) this.runs.push(run);
    return run;
  }

  /** Works until every run has ended, or waits for a person or a timer. */
  async settle(): Promise<void> {
    for (;;) {
      this.#wakeSteps();
      if (await this.#takeSteps()) continue;
      const next = this.#soonest(isBackoff);
      if (next === Infinity) return;
      this.#skippedMs += Math.max(1, next - this.now());
    }
  }

  /** Moves the clock on, and stops at each timer on the way, so that a run which sleeps twice wakes twice. */
  async passTime(ms: number): Promise<void> {
    const end = this.now() + ms;
    do {
      this.moveClock(Math.max(0, Math.min(end, this.#soonest()) - this.now()));
      await this.settle();
    } while (this.now() < end);
  }

  protected moveClock(ms: number): void {
    this.#skippedMs += ms;
  }

  #soonest(counts: (wait: Wait) => boolean = () => true): number {
    const waits = this.runs.flatMap((run) => run.waits).filter(counts);
    return waits.reduce((soonest, { until = Infinity }) => Math.min(soonest, until), Infinity);
  }

  /** Takes one step of each thread's active run, and returns false if there was none. */
  async #takeSteps(): Promise<boolean> {
    let hasMoved = false;
    for (const thread of this.threads) {
      const run = thread.runs.find((each) => !each.hasEnded);
      const step = run?.openSteps.find(({ waits }) => waits.length === 0);
      if (!run || !step) continue;
      hasMoved = true;
      await step.execute(this.#platformFor(run));
      for (const { id } of [...step.journal.calls.values()].toSorted((one, other) => one.position - other.position))
        if (!this.callOrder.has(id)) this.callOrder.set(id, this.callOrder.size);
    }
    return hasMoved;
  }

  #wakeSteps(): void {
    const now = this.now();
    for (const run of this.runs) {
      for (const { approval } of run.openSteps.flatMap(({ journal }) => [...journal.calls.values()]))
        if (approval?.status === 'pending' && (approval.expiresAt ?? Infinity) <= now) approval.status = 'expired';
      run.wake(
        ({ kind, id, until = Infinity }) => until <= now || (kind === 'slot' && this.world.guards.isFreeFor(id)),
      );
    }
  }

  #ownThread(id: string, userId: string | null): ThreadOfRuns {
    const thread = this.threads.find((each) => each.id === id && each.userId === userId);
    if (!thread) throw new HoldpointError('NOT_FOUND', 'There is no such thread.');
    return thread;
  }

  #platformFor({ id: runId, thread: own, origin }: InMemoryRun): Platform {
    const { userId } = own;
    const parent = { runId, threadId: own.id };
    const depth = origin.depth + 1;
    const ownRuns = (): InMemoryRun[] => this.runs.filter((run) => run.thread.userId === userId).toReversed();
    return {
      startRun: async (_id, request) => {
        const thread = this.threadAt({ ...request, userId });
        return {
          id: this.add(
            thread,
            asRequest(() => parseInput(thread.agent, request)),
            { parent, depth, isPost: false },
          ).id,
        };
      },
      getRun: async (id) =>
        ownRuns()
          .find((run) => run.id === id)
          ?.summary() ?? null,
      listRuns: async ({ agent, threadKey, live, limit }) =>
        ownRuns()
          .filter(
            ({ thread }) =>
              (agent ?? thread.agent.name) === thread.agent.name && (threadKey ?? thread.key) === thread.key,
          )
          .filter((run) => !live || !run.hasEnded)
          .slice(0, limit)
          .map((run) => run.summary()),
      cancelRun: async (id) => {
        const run = ownRuns().find((each) => each.id === id);
        if (!run) throw new HoldpointError('NOT_FOUND', 'There is no such run.');
        return { stopped: run.cancel({ unlessSent: true }) };
      },
      postMessage: async (_id, { threadId, content }) => {
        const thread = this.#ownThread(threadId, userId);
        this.add(
          thread,
          asRequest(() => postedMessage(thread.agent, content)),
          { parent, depth, isPost: true },
        );
      },
      handOff: async (id, request) => {
        own.handoff ??= request;
        return { id };
      },
    };
  }
}
