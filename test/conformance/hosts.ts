/** One way to drive runs, on the test kit and on a whole Holdpoint, so that each test here holds for both. */
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, describe } from '@jest/globals';
import { defineAgent, END, START, StateGraph, z, type Agent, type Context, type RunSummary } from 'holdpoint';
import { createClient } from 'holdpoint/client';
import { testKit, type TestKit, type TestRun } from 'holdpoint/testing';
import { createModels } from '../../providers/create-models.ts';
import { startModelServer, type ModelServer } from '../support/model-server.ts';
import { personWith } from '../support/people.ts';
import { startStack, type Stack } from '../support/stack.ts';
import { isOnServers } from '../support/storage.ts';
import { until } from '../support/until.ts';

type Request = {
  input?: object;
  message?: string;
  userId?: string;
  threadKey?: string;
  requestedBy?: string;
  metadata?: Record<string, unknown>;
};
type Person = { by?: string; role?: 'approver' | 'admin'; groups?: string[] };

export type View = Pick<RunSummary, 'status' | 'waitingFor' | 'output' | 'error' | 'effects' | 'undo'> & {
  reply: string | null;
  interrupts: unknown[];
};

/** An action that is refused rejects with an error that has the refusal's `code`. */
interface Controls {
  view(): Promise<View>;
  /** The arguments of the approvals that are pending. */
  approvals(): Promise<unknown[]>;
  /** The summary of the thread's open handoff. */
  handoff(): Promise<string | undefined>;
  /** The contents of the thread's messages. */
  said(): Promise<unknown[]>;
  approve(decision?: Person & { args?: unknown }): Promise<unknown>;
  reject(comment?: string, person?: Person): Promise<unknown>;
  takeBack(by: string): Promise<unknown>;
  resume(value: unknown): Promise<unknown>;
  resolve(resolution: Person & { happened: boolean; result?: unknown }): Promise<unknown>;
  cancel(): Promise<unknown>;
}

export type Run = Controls & {
  id: string;
  /** Resolves once the run waits for exactly these. */
  waitsFor(...kinds: RunSummary['waitingFor']): Promise<View>;
  ended(): Promise<View>;
};

/** What is done to a whole host, and not to one run. */
interface Desk {
  send(event: { name: string; key: string | number; data?: unknown }, idempotencyKey?: string): Promise<unknown>;
  /** Oldest first. */
  ledger(tool: string): Promise<TestKit['ledger']>;
  allowance(tool: string, action: 'suspend' | 'resume'): Promise<unknown>;
}

interface Driver extends Desk {
  submit(agent: string, request: Request): Promise<string>;
  controls(id: string): Controls;
  /** On a whole Holdpoint, time passes by itself while a test waits. */
  letPass(ms: number): Promise<void>;
  stop(): Promise<void>;
}

const contentsOf = (state: object) =>
  ((state as { messages?: { content: unknown }[] }).messages ?? []).map((each) => each.content);

function inMemory(agents: Agent[], model: ModelServer): Driver {
  const models = createModels({ default: { model: 'test-model', baseUrl: model.url } }, {});
  const kit: TestKit = testKit(agents, { models: Object.fromEntries(models) });
  return {
    submit: async (agent, request) => (await kit.run({ agent, ...request })).id,
    controls(id) {
      const run = kit.runs.find((each) => each.id === id) as TestRun;
      return {
        async view() {
          const { status, waitingFor, output, error, effects, reply, undo } = run;
          return {
            status,
            waitingFor,
            output,
            error,
            effects,
            reply,
            undo,
            interrupts: run.interrupts.map(({ value }) => value),
          };
        },
        approvals: async () => run.approvals.map(({ args }) => args),
        handoff: async () => run.thread.handoff?.summary,
        said: async () => contentsOf(run.thread.state),
        approve: (decision) => run.approve({ by: 'admin', ...decision }),
        reject: (comment, person) => run.reject({ comment, ...person }),
        takeBack: async (by) => run.takeBack({ by }),
        resume: (value) => run.resume(value),
        resolve: (resolution) => run.resolve(resolution),
        cancel: () => run.cancel(),
      };
    },
    send: (event, idempotencyKey) => kit.sendEvent(event, { idempotencyKey }),
    ledger: async (tool) => kit.ledger.filter((payment) => payment.tool === tool).toReversed(),
    allowance: async (tool, action) => kit[`${action}Allowance`](tool),
    letPass: (ms) => kit.advance(ms),
    stop: async () => {},
  };
}

async function whole(agents: Agent[], model: ModelServer): Promise<Driver> {
  const stack = await startStack({ config: { agents }, env: model.env });
  async function post(path: string, body: object, client: Pick<Stack, 'send'> = stack, headers = {}) {
    const answer = await client.send('POST', path, body, headers);
    if (answer.status >= 300) throw Object.assign(new Error(answer.body.detail), { code: answer.body.code });
    return answer.body;
  }
  const clientFor = async ({ by, role = 'approver', groups }: Person) =>
    by === undefined ? stack : personWith(stack, role, by, undefined, { groups });
  async function decide(runId: string, body: object, person: Person = {}) {
    const { id, revision } = await stack.pendingApproval(runId);
    return post(`/v1/approvals/${id}/decisions`, { revision, ...body }, await clientFor(person));
  }
  const awaited = (id: string, kind: string) =>
    until(async () => (await stack.read(id)).waitingFor.find((wait) => wait.kind === kind)?.id, `a wait for ${kind}`);
  return {
    submit: async (agent, { requestedBy, ...request }) =>
      (await post('/v1/runs', { agent, ...request }, await clientFor({ by: requestedBy, role: 'admin' }))).id,
    controls: (id) => ({
      async view() {
        const { status, output, error, reply, undo, ...run } = await stack.read(id);
        return {
          ...({ status, output, error, reply, undo } as View),
          waitingFor: run.waitingFor.map(({ kind }) => kind),
          effects: run.effects.map(({ id: _id, ...effect }) => effect) as View['effects'],
          interrupts: run.interrupts.map(({ value }) => value),
        };
      },
      approvals: async () =>
        (await stack.approvals(id)).filter(({ status }) => status === 'pending').map(({ args }) => args),
      async handoff() {
        const { handoffId } = await stack.read(id);
        return handoffId ? (await stack.get<{ summary: string }>(`/v1/handoffs/${handoffId}`)).summary : undefined;
      },
      said: async () => contentsOf((await stack.thread((await stack.read(id)).threadId)).state),
      approve: ({ args, ...person } = {}) => decide(id, { decision: 'approve', args }, person),
      reject: (comment, person) => decide(id, { decision: 'reject', comment }, person),
      async takeBack(by) {
        const { url, key } = await clientFor({ by });
        return createClient({ url, key }).approvals.takeBack((await stack.pendingApproval(id)).id);
      },
      resume: async (value) => post(`/v1/runs/${id}/resume`, { interruptId: await awaited(id, 'input'), value }),
      resolve: async ({ by, role, ...resolution }) =>
        post(`/v1/effects/${await awaited(id, 'effect')}/resolution`, resolution, await clientFor({ by, role })),
      cancel: () => post(`/v1/runs/${id}/cancel`, {}),
    }),
    send: (event, key) => post('/v1/events', event, stack, key ? { 'idempotency-key': key } : {}),
    ledger: async (tool) => (await stack.list<TestKit['ledger'][number]>(`/v1/ledger?tool=${tool}`)).toReversed(),
    allowance: (tool, action) => post(`/v1/allowances/${tool}/${action}`, {}),
    letPass: async () => {},
    stop: () => stack.stop(),
  };
}

const DRIVERS = isOnServers ? { servers: whole } : { memory: inMemory, 'the embedded stack': whole };

type Submit = (request?: Request) => Promise<Run>;
type Options = Omit<Parameters<typeof defineAgent>[0], 'name' | 'graph' | 'input' | 'output' | 'fallback'> & {
  fallback?: string;
};

export interface Host extends Desk {
  /** Adds an agent, and returns a way to submit to it. */
  add(agent: Agent): Submit;
  /** Adds an agent of one node, which turns the input's `given` into the output's `result`. */
  node(
    work: (ctx: Context, given: never) => unknown,
    options?: Options,
  ): (given?: unknown, request?: Request) => Promise<Run>;
  find(id: unknown): Run;
  letPass(ms: number): Promise<void>;
  readonly model: ModelServer;
  readonly isInMemory: boolean;
}

/** `declare` adds its agents and its tests. It is called once for each host, so they share no state. */
export function conformance(declare: (host: Host) => void) {
  describe.each(Object.entries(DRIVERS))('in %s', (_name, open) => {
    const agents: Agent[] = [];
    let driver: Driver;
    let model: ModelServer;
    beforeAll(async () => {
      model = await startModelServer();
      driver = await open(agents, model);
    });
    afterAll(() => Promise.all([driver.stop(), model.close()]));

    function find(id: unknown): Run {
      const controls = driver.controls(id as string);
      async function viewWhen(what: string, holds: (view: View) => boolean) {
        let last!: View;
        await until(async () => holds((last = await controls.view())), what, open === inMemory ? 0 : undefined).catch(
          (error: Error) => Promise.reject(new Error(`${error.message} The run is ${JSON.stringify(last)}.`)),
        );
        return last;
      }
      return {
        ...controls,
        id: id as string,
        waitsFor: (...kinds) =>
          viewWhen(`a wait for ${kinds.join()}`, (view) => isDeepStrictEqual([...view.waitingFor], kinds)),
        ended: () => viewWhen('the end', ({ status }) => ['succeeded', 'failed', 'cancelled'].includes(status)),
      };
    }

    function add(agent: Agent): Submit {
      agents.push(agent);
      return async (request = {}) => find(await driver.submit(agent.name, request));
    }

    declare({
      add,
      isInMemory: open === inMemory,
      find,
      node(work, options) {
        const graph = new StateGraph({ given: z.unknown().default(null), result: z.unknown().default(null) })
          .addNode('work', async ({ given }, ctx) => ({ result: (await work(ctx, given as never)) ?? null }))
          .addEdge(START, 'work')
          .addEdge('work', END)
          .compile();
        const submit = add(defineAgent({ ...(options as object), name: `agent${agents.length}`, graph }));
        return (given = null, request = {}) => submit({ input: { given }, ...request });
      },
      send: (event, key) => driver.send(event, key),
      ledger: (tool) => driver.ledger(tool),
      allowance: (tool, action) => driver.allowance(tool, action),
      letPass: (ms) => driver.letPass(ms),
      get model() {
        return model;
      },
    });
  });
}

export const resultOf = async (run: Run) => (await run.ended()).output.result;
