import type { SentEvent } from '../engine/events.ts';
import { HoldpointError } from '../graph/errors.ts';
import { parseInput, userMessageIn, type Agent } from '../sdk/agent.ts';
import { invalidDefinition } from '../sdk/errors.ts';
import type { Embedder } from '../sdk/models/embedder.ts';
import type { Model } from '../sdk/models/model.ts';
import type { Tool, ToolContext } from '../sdk/tool.ts';
import { ledgerOf, type TestPayment } from './in-memory/ledger.ts';
import { InMemoryRunner } from './in-memory/runner.ts';
import { awaitedCalls, isForUser, TestRun } from './test-run.ts';

type Fake = (args: never, ctx: ToolContext) => unknown;

export interface TestKitOptions {
  /** The `default` model. */
  model?: Model;
  models?: Record<string, Model>;
  /** Stands in for an embedding model. Without it, recall searches by text and a semantic cache matches exactly. */
  embed?: (text: string) => number[];
  /** Stand-ins by tool name. A fake replaces `run` and `check`; validation and the approval gate stay. */
  tools?: Record<string, Fake>;
}

export interface TestRequest {
  /** The default is the first agent. */
  agent?: string;
  input?: object;
  message?: string;
  userId?: string;
  threadKey?: string;
  metadata?: Record<string, unknown>;
  /** The person who submits it, whom `requesterMayApprove: false` bars. */
  requestedBy?: string;
}

export interface TestKit {
  /** Submits a run, and returns once every run has ended or waits for a person or a timer. Backoffs take no time. */
  run(request?: TestRequest): Promise<TestRun>;
  /** Every run so far, oldest first, with those that other runs started. */
  readonly runs: TestRun[];
  /** Moves the clock on, for sleeps, time-outs and expiries. A timer that another sets on the way fires too. */
  advance(ms: number): Promise<void>;
  /** As `POST /v1/events`. Returns once every run has ended or waits again. */
  sendEvent(event: SentEvent, options?: { idempotencyKey?: string }): Promise<void>;
  /** The calls of tools with `money` that were sent, newest first. */
  readonly ledger: TestPayment[];
  /** While the allowance of this tool is suspended, every call asks as usual. */
  suspendAllowance(tool: string): void;
  resumeAllowance(tool: string): void;
}

/** Runs agents in memory, with no server, database or key. */
export function testKit(agents: Agent | readonly Agent[], options: TestKitOptions = {}): TestKit {
  const { model, tools: fakes = {} } = options;
  const given = [agents].flat();
  const stray = Object.keys(fakes).find((name) => !given.some((agent) => agent.tools.has(name)));
  if (stray) throw invalidDefinition(`There is a fake for "${stray}", but no agent has such a tool.`);
  const named = Object.entries({ ...(model && { default: model }), ...options.models });
  const models = new Map(named.map(([name, each]) => [name, { ...each, name }]));
  const runner = new InMemoryRunner(
    given.map((agent) => withFakes(agent, fakes)),
    models,
    options.embed && embedderOf(options.embed),
    true,
  );

  function withAllowance(tool: string): string {
    if (given.some((agent) => agent.tools.get(tool)?.definition.allowance)) return tool;
    throw new HoldpointError('NOT_FOUND', `No agent has a tool "${tool}" with an allowance.`);
  }

  return {
    run: ({ agent = given[0]?.name ?? '', ...request } = {}) => submitTo(runner, { ...request, agent }),
    get runs() {
      return runner.runs.map((run) => new TestRun(runner, run));
    },
    advance: (ms) => runner.passTime(ms),
    async sendEvent(event, { idempotencyKey } = {}) {
      runner.events.send(event, idempotencyKey);
      await runner.settle();
    },
    get ledger() {
      return ledgerOf(runner.runs);
    },
    suspendAllowance: (tool) => void runner.allowances.suspended.add(withAllowance(tool)),
    resumeAllowance: (tool) => void runner.allowances.suspended.delete(withAllowance(tool)),
  };
}

/** As in the API, a message answers the question that the thread's run has put to its user, if there is one. */
export async function submitTo(
  runner: InMemoryRunner,
  { agent, userId, threadKey, requestedBy, metadata, ...submitted }: TestRequest & { agent: string },
): Promise<TestRun> {
  const thread = runner.threadAt({ agent, userId: userId ?? null, threadKey });
  const input = parseInput(thread.agent, submitted);
  const said = userMessageIn(thread.agent, input);
  const active = thread.runs.find((run) => !run.hasEnded);
  const question = active && awaitedCalls(active, 'input').find(isForUser);
  if (active && question && said !== undefined) return new TestRun(runner, active).resume(said, question);
  const run = runner.add(thread, input, { parent: null, depth: 0, isPost: false, requestedBy, metadata });
  await runner.settle();
  return new TestRun(runner, run);
}

function embedderOf(embed: (text: string) => number[]): Embedder {
  const usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  return { name: 'test', embed: async (texts) => ({ vectors: texts.map((text) => embed(text)), usage }) };
}

export function withFakes(agent: Agent, fakes: Record<string, Fake>): Agent {
  const faked = (tool: Tool): Tool => {
    if (!Object.hasOwn(fakes, tool.name)) return tool;
    return {
      ...tool,
      definition: { ...tool.definition, check: undefined, run: fakes[tool.name] as Tool['definition']['run'] },
    };
  };
  return { ...agent, tools: new Map([...agent.tools].map(([name, tool]) => [name, faked(tool)])) };
}
