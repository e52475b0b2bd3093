import { v7 as uuid } from 'uuid';
import type { Platform } from '../../engine/journal.ts';
import { HoldpointError } from '../../graph/errors.ts';
import type { Update } from '../../graph/state-schema.ts';
import { parseInput, postedMessage, type Agent } from '../../sdk/agent.ts';
import type { Cache } from '../../sdk/cache.ts';
import type { Embedder } from '../../sdk/models/embedder.ts';
import type { Models } from '../../sdk/models/model.ts';
import { InMemoryCache } from './cache.ts';
import { InMemoryRun, type InMemoryThread } from './run.ts';
import { InMemoryUserMemory } from './user-memory.ts';

interface Address {
  agent: string;
  userId: string | null;
  threadKey?: string | undefined;
  threadId?: string | undefined;
}

/** Threads and runs in memory, on a clock that skips backoffs and can be moved on. */
export class InMemoryRunner {
  readonly threads: InMemoryThread[] = [];
  readonly runs: InMemoryRun[] = [];
  #skippedMs = 0;

  constructor(
    private readonly agents: Agent[],
    private readonly models: Models,
    private readonly embedder?: Embedder,
  ) {}

  readonly now = (): number => Date.now() + this.#skippedMs;
  protected cache: Cache = new InMemoryCache(this.now);
  readonly #memories = new Map<string, InMemoryUserMemory>();

  readonly #memoryOf = (userId: string): InMemoryUserMemory => {
    const memory = this.#memories.get(userId) ?? new InMemoryUserMemory(this.now);
    this.#memories.set(userId, memory);
    return memory;
  };

  threadAt({ agent: name, userId, threadKey: key, threadId }: Address): InMemoryThread {
    const agent = this.agents.find((each) => each.name === name);
    if (!agent) throw new HoldpointError('NOT_FOUND', `There is no agent "${name}".`);
    if (threadId !== undefined) return this.#ownThread(threadId, userId);
    const known = this.threads.find(
      (thread) => key !== undefined && thread.key === key && thread.agent === agent && thread.userId === userId,
    );
    const thread = known ?? { id: uuid(), agent, userId, key, state: {}, runs: [], handoff: undefined };
    if (!known) this.threads.push(thread);
    return thread;
  }

  add(thread: InMemoryThread, input: Update, origin: InMemoryRun['origin']): InMemoryRun {
    const run = new InMemoryRun(uuid(), thread, input, origin);
    thread.runs.push(run);
    if (!origin.isPost) this.runs.push(run);
    return run;
  }

  /** Works until every run has ended, or waits for a person or a timer. */
  async settle(skipMs = 0): Promise<void> {
    this.#skippedMs += skipMs;
    for (;;) {
      this.#fireTimers();
      if (await this.#advance()) continue;
      const backoffs = this.runs.flatMap((run) => run.waits).filter((wait) => wait.kind === 'retry');
      if (backoffs.length === 0) return;
      this.#skippedMs += Math.max(1, Math.min(...backoffs.map((wait) => wait.until ?? 0)) - this.now());
    }
  }

  async #advance(): Promise<boolean> {
    const { now, models, embedder } = this;
    const shared = { now, models, embedder, cache: this.cache, memoryOf: this.#memoryOf };
    let hasMoved = false;
    for (const thread of this.threads) {
      const run = thread.runs.find((each) => !each.ended);
      if (await run?.advance({ ...shared, platform: this.#platformFor(run) })) hasMoved = true;
    }
    return hasMoved;
  }

  #fireTimers(): void {
    const now = this.now();
    for (const run of this.runs.filter((each) => !each.ended)) {
      for (const { approval } of run.calls) {
        if (approval?.status !== 'pending' || (approval.expiresAt ?? Infinity) > now) continue;
        approval.status = 'expired';
        run.wake((wait) => wait.id === approval.id);
      }
      run.wake((wait) => (wait.until ?? Infinity) <= now);
    }
  }

  #ownThread(id: string, userId: string | null): InMemoryThread {
    const thread = this.threads.find((each) => each.id === id && each.userId === userId);
    if (!thread) throw new HoldpointError('NOT_FOUND', 'There is no such thread.');
    return thread;
  }

  #platformFor({ id: runId, thread: own }: InMemoryRun): Platform {
    const { userId } = own;
    const parent = { runId, threadId: own.id };
    const ownRuns = (): InMemoryRun[] => this.runs.filter((run) => run.thread.userId === userId).toReversed();
    return {
      startRun: async (_id, request) => {
        const thread = this.threadAt({ ...request, userId });
        return { id: this.add(thread, parseInput(thread.agent, request), { parent, isPost: false }).id };
      },
      getRun: async (id) =>
        ownRuns()
          .find((run) => run.id === id)
          ?.summary() ?? null,
      listRuns: async ({ agent, threadKey, live, limit = 20 }) =>
        ownRuns()
          .filter(
            ({ thread }) =>
              (agent ?? thread.agent.name) === thread.agent.name && (threadKey ?? thread.key) === thread.key,
          )
          .filter((run) => !live || !run.ended)
          .slice(0, limit)
          .map((run) => run.summary()),
      cancelRun: async (id) => {
        const run = ownRuns().find((each) => each.id === id);
        if (!run) throw new HoldpointError('NOT_FOUND', 'There is no such run.');
        const hasEffects = run.summary().effects.length > 0;
        if (!hasEffects) run.ended ??= 'cancelled';
        return { stopped: run.ended === 'cancelled' };
      },
      postMessage: async (_id, { threadId, content }) => {
        const thread = this.#ownThread(threadId, userId);
        this.add(thread, postedMessage(thread.agent, content), { parent, isPost: true });
      },
      handOff: async (id, request) => {
        own.handoff ??= request;
        return { id };
      },
    };
  }
}
