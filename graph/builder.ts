import { checkGraph, checkSharedFields } from './checks.ts';
import { CompiledGraph } from './compiled-graph.ts';
import { GraphError } from './errors.ts';
import type { Fields, StateOf, UpdateOf } from './fields.ts';
import { START, END, UNDO, type Command, type Destinations } from './routing.ts';
import type { Branch, NodeOptions, NodeShape } from './shape.ts';
import { StateSchema } from './state-schema.ts';
import { didYouMean } from './suggest.ts';

const DEFAULT_ROUNDS = 25;
/** Node names appear in job names, spans and logs. */
const NODE_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_ .:-]{0,63}$/u;

type Returned<F extends Fields> = UpdateOf<F> | Command<UpdateOf<F>> | undefined | void;

export type NodeFunction<F extends Fields, Context, Input = StateOf<F>> = (
  state: Input,
  ctx: Context,
) => Returned<F> | Promise<Returned<F>>;

/** Collects nodes and edges in any order. `Policy` is the node options that only the host of the graph understands. */
export class GraphBuilder<F extends Fields, Context, Policy> {
  readonly #schema: StateSchema;
  readonly #nodes = new Map<string, Omit<NodeShape<Context, Policy>, 'edges' | 'branches'>>();
  readonly #edges: { sources: string[]; target: string }[] = [];
  readonly #branches: (Branch & { source: string })[] = [];

  constructor(fields: F) {
    this.#schema = new StateSchema(fields);
    this.#nodes.set(START, { name: START, body: (input) => input, options: {} });
  }

  /** A node that a `Send` feeds annotates its first parameter with the type of what is sent. */
  addNode<Input = StateOf<F>>(
    name: string,
    body: NodeFunction<F, Context, Input> | Pick<CompiledGraph<Fields, Context, Policy>, 'shape'>,
    options: NodeOptions & Partial<Policy> = {},
  ): this {
    if (!NODE_NAME.test(name) || [START, END, UNDO].includes(name)) {
      throw invalid(`"${name}" cannot name a node. Use up to 64 letters, digits, spaces and any of _ . : -`);
    }
    if (this.#nodes.has(name)) throw invalid(`Node "${name}" is added twice.`);
    if (typeof body !== 'function' && !(body instanceof CompiledGraph)) {
      throw invalid(`Node "${name}" must be a function or a compiled graph.`);
    }
    if (typeof body !== 'function') checkSharedFields(name, this.#schema, body.shape.schema);
    const erased = typeof body === 'function' ? (body as (input: unknown, ctx: Context) => unknown) : body.shape;
    this.#nodes.set(name, { name, body: erased, options });
    return this;
  }

  /** With a list of sources, `to` waits until all of them have run. */
  addEdge(from: string | readonly string[], to: string): this {
    this.#edges.push({ sources: [...new Set([from].flat())], target: to });
    return this;
  }

  /** `targets` lists the nodes that `route` may return, or maps the labels that it returns to nodes. */
  addConditionalEdges(
    from: string,
    route: (state: StateOf<F>) => Destinations | Promise<Destinations>,
    targets?: readonly string[] | Record<string, string>,
  ): this {
    if (typeof route !== 'function') throw invalid(`The route from "${from}" must be a function of the state.`);
    const pairs =
      targets && Object.entries(targets).map(([label, to]) => [Array.isArray(targets) ? to : label, to] as const);
    this.#branches.push({ source: from, route: route as Branch['route'], targets: pairs && new Map(pairs) });
    return this;
  }

  /** `rounds` is the graph's own round limit; an agent's `limits.rounds` overrides it. */
  compile({ rounds = DEFAULT_ROUNDS }: { rounds?: number } = {}): CompiledGraph<F, Context, Policy> {
    if (!Number.isInteger(rounds) || rounds < 1) throw invalid('"rounds" must be a whole number of at least 1.');
    const nodes = new Map<string, NodeShape<Context, Policy>>();
    for (const [name, node] of this.#nodes) nodes.set(name, { ...node, edges: [], branches: [] });
    const sourceNode = (name: string): NodeShape<Context, Policy> => {
      const node = nodes.get(name);
      if (!node) throw invalid(`An edge leaves "${name}", which does not exist.${didYouMean(name, nodes.keys())}`);
      return node;
    };
    for (const { sources, target } of this.#edges) {
      const [first, second] = sources.map(sourceNode);
      if (!first) throw invalid(`The edge to "${target}" has no source.`);
      if (!second) first.edges.push(target);
    }
    for (const { source, ...branch } of this.#branches) sourceNode(source).branches.push(branch);
    const joins = this.#edges.filter((edge) => edge.sources.length > 1);
    const shape = { schema: this.#schema, nodes, joins, rounds };
    checkGraph(shape);
    return new CompiledGraph(shape);
  }
}

function invalid(message: string): GraphError {
  return new GraphError('INVALID_GRAPH', message);
}
