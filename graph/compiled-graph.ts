import { diagramOf, mermaidOf, type Diagram } from './diagram.ts';
import { failureOf, GraphError } from './errors.ts';
import type { Fields, StateOf, UpdateOf } from './fields.ts';
import { inputOf, nodeOf, outcomeOfError, outcomeOfReturn, outcomeOfUpdates } from './planner.ts';
import { runNested, runRounds, type Execute, type Round } from './runner.ts';
import type { GraphShape } from './shape.ts';
import type { Update } from './state-schema.ts';

export interface InvokeOptions<Context> {
  /** Answers each `ctx.interrupt`. Without it, an interrupt is an error. */
  answer?: (value: unknown, node: string) => unknown;
  /** The members of `ctx` that the nodes under test use. */
  context?: Partial<Context>;
  rounds?: number;
}

export interface StreamedStep<F extends Fields> {
  node: string;
  round: number;
  update: UpdateOf<F>;
  /** The state once the step's round has merged. */
  state: StateOf<F>;
}

/** A checked graph. Give it to `defineAgent`, use it as a node of another, or run it in memory. */
export class CompiledGraph<F extends Fields, Context, Policy> {
  constructor(readonly shape: GraphShape<Context, Policy>) {}

  /** Runs the graph in memory, storing nothing, and returns its final state. */
  async invoke(input: UpdateOf<F> = {}, options: InvokeOptions<Context> = {}): Promise<StateOf<F>> {
    let state = {};
    for await (const round of this.#rounds(input, options)) state = round.state;
    return state as StateOf<F>;
  }

  /** Like `invoke`, but yields every step. */
  async *stream(input: UpdateOf<F> = {}, options: InvokeOptions<Context> = {}): AsyncGenerator<StreamedStep<F>> {
    for await (const { round, outcomes, state } of this.#rounds(input, options)) {
      for (const { node, updates } of round === 0 ? [] : outcomes) {
        yield { node, round, update: this.shape.schema.combine(updates), state } as StreamedStep<F>;
      }
    }
  }

  toJSON(): Diagram {
    return diagramOf(this.shape);
  }

  toMermaid(): string {
    return mermaidOf(this.toJSON());
  }

  #rounds(input: UpdateOf<F>, options: InvokeOptions<Context>): AsyncGenerator<Round> {
    const beginning = { state: {}, input: [this.shape.schema.parseUpdate(input, 'The input')], rounds: options.rounds };
    return runRounds(this.shape, beginning, executeInMemory(this.shape, options));
  }
}

function executeInMemory<Context>(graph: GraphShape<Context>, options: InvokeOptions<Context>): Execute {
  return async (task, state) => {
    const { name, body } = nodeOf(graph, task.node);
    const input = inputOf(task, state);
    // Kept aside as well as thrown, so that neither a `catch` nor an error route hides it.
    let unanswered: GraphError | undefined;
    async function interrupt(value: unknown): Promise<unknown> {
      if (options.answer) return await options.answer(value, name);
      unanswered = new GraphError(
        'UNANSWERED_INTERRUPT',
        `Node "${name}" asked a question. Pass "answer" to invoke().`,
      );
      throw unanswered;
    }
    let returned: unknown;
    try {
      returned = await (typeof body === 'function'
        ? body(input, { interrupt, error: task.error, ...options.context } as Context)
        : runNested(graph, body, input, executeInMemory(body, options)));
    } catch (error) {
      const routed =
        !unanswered && !(error instanceof GraphError) && outcomeOfError(graph, name, failureOf(error, name));
      if (routed) return routed;
      throw unanswered ?? error;
    }
    if (unanswered) throw unanswered;
    return typeof body === 'function'
      ? outcomeOfReturn(graph, name, state, returned)
      : outcomeOfUpdates(graph, name, state, returned as Update[]);
  };
}
