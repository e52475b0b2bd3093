import { sentArguments, type Call } from '../../engine/journal.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Json, JsonObject } from '../../graph/json.ts';
import { textOf, type Message } from '../../graph/messages.ts';
import type { RunStatus, WaitKind } from '../../sdk/runs.ts';
import type { InMemoryRun } from '../../testing/in-memory/run.ts';
import type { InMemoryRunner } from '../../testing/in-memory/runner.ts';
import { TestRun } from '../../testing/test-run.ts';
import { askedCalls } from './asked-calls.ts';

export type SeenCall = { tool: string; args: Json };

export interface SeenRun {
  agent: string;
  input: JsonObject;
  path: string[];
  status: RunStatus;
  waitingFor: WaitKind[];
  output: JsonObject;
  error: string | null;
}

/** What happened in a turn, or in a whole case, and how things stand after it. The names are those of `expect`. */
export interface Seen extends Partial<Omit<SeenRun, 'agent' | 'input'>> {
  path: string[];
  calls: SeenCall[];
  effects: SeenCall[];
  approvals: SeenCall[];
  started: SeenRun[];
  said: string[];
  reply: string | null;
  handoff: string | false;
  /** Of any run. `place` says whether it is the last that the case submitted, one before that, or one that a run started. */
  failures: (Failure & { run: SeenRun; place: 'last' | 'earlier' | 'started' })[];
}

/** Each look reports what has happened since the one before. */
export class Observer {
  readonly #reported = new Set<unknown>();

  constructor(private readonly runner: InMemoryRunner) {}

  look(): Seen {
    const { runs, callOrder } = this.runner;
    const own = runs.filter(({ origin }) => !origin.parent);
    const last = own.at(-1);
    const { status, waitingFor, output, error } = last ? this.#seenRun(last) : ({} as Partial<SeenRun>);
    const inOrder = (one: { id: string }, other: { id: string }): number =>
      (callOrder.get(one.id) ?? 0) - (callOrder.get(other.id) ?? 0);
    const asked = runs.flatMap(askedCalls).toSorted(inOrder);
    const sent = runs.flatMap(sentEffects).toSorted(inOrder);
    const steps = own.flatMap((run) => run.steps);
    const said = this.#fresh(
      [...new Set(own.map(({ thread }) => thread))].flatMap(({ runs: all }) => all.flatMap(saidIn)),
      ({ id }) => id,
    );
    return {
      path: this.#fresh(steps, (step) => step).map(({ placement }) => placement.node),
      calls: this.#fresh(asked, ({ key }) => `asked ${key}`).map(({ name, args }) => ({ tool: name, args })),
      effects: this.#fresh(sent, ({ id }) => `sent ${id}`).map((call) => ({
        tool: call.name,
        args: sentArguments(call),
      })),
      approvals: runs
        .flatMap((run) => new TestRun(this.runner, run).approvals)
        .map(({ tool, args }) => ({ tool, args })),
      started: runs.filter(({ origin }) => origin.parent).map((run) => this.#seenRun(run)),
      status,
      waitingFor,
      output,
      error,
      said: said.map(({ text }) => text),
      reply: said.at(-1)?.text ?? null,
      handoff: last?.thread.handoff?.reason ?? false,
      failures: this.#fresh(
        runs.filter((run) => run.error),
        (run) => run,
      ).flatMap((run) => {
        const place = run.origin.parent ? 'started' : run === last ? 'last' : 'earlier';
        return run.error ? [{ ...run.error, run: this.#seenRun(run), place }] : [];
      }),
    };
  }

  #fresh<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[] {
    return items.filter((item) => !this.#reported.has(keyOf(item)) && this.#reported.add(keyOf(item)));
  }

  #seenRun(run: InMemoryRun): SeenRun {
    const { agent, input, status, waitingFor, output, error } = run.summary();
    const { path } = new TestRun(this.runner, run);
    return { agent, input, path, status, waitingFor, output, error: error?.code ?? null };
  }
}

/** It goes by the tool, so a call counts even where its own arguments needed no approval. */
function sentEffects({ calls, thread }: InMemoryRun): Call[] {
  return calls.filter(({ kind, name, attempts }) => {
    const tool = kind === 'tool' && thread.agent.tools.get(name);
    return tool && tool.effect && attempts > 0;
  });
}

type Said = { id: string; text: string };

/** All of a run that its user can read: assistant messages, questions put to them, and the reply of a run that failed. */
function saidIn(run: InMemoryRun): Said[] {
  const { messageFields } = run.thread.agent.graph.schema;
  const written = run.steps.map(({ outcome, journal }) => ({ updates: outcome?.updates ?? [], calls: journal.calls }));
  const said = (run.origin.isPost ? [{ updates: [run.input], calls: new Map<string, Call>() }] : written).flatMap(
    ({ updates, calls }) => [
      ...[...calls.values()].flatMap(questionToUser),
      ...updates
        .flatMap((update) => messageFields.flatMap((field) => (update[field] ?? []) as Message[]))
        .filter((message) => message.role === 'assistant' && textOf(message) !== '')
        .map((message) => ({ id: message.id, text: textOf(message) })),
    ],
  );
  const isUnwritten = run.reply !== null && !said.some(({ text }) => text === run.reply);
  return isUnwritten ? [...said, { id: run.id, text: run.reply ?? '' }] : said;
}

function questionToUser({ id, kind, args }: Call): Said[] {
  const { to, value } = kind === 'interrupt' ? (args as { to: string; value: Json }) : { to: undefined, value: null };
  return to === 'user' ? [{ id, text: typeof value === 'string' ? value : JSON.stringify(value) }] : [];
}
