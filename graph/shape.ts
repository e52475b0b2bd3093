import type { State } from './changes.ts';
import type { Failure } from './errors.ts';
import type { Destinations } from './routing.ts';
import type { StateSchema } from './state-schema.ts';

export interface NodeOptions {
  /** Where the node's `Command`s may go, so that `compile()` can check them and diagrams can show them. */
  ends?: readonly string[];
  /** The node to run, in place of this one's edges, when it throws. It finds the cause in `ctx.error`. */
  onError?: string;
}

export interface NodeShape<Context = never, Policy = unknown> {
  name: string;
  body: ((input: unknown, context: Context) => unknown) | GraphShape<Context, Policy>;
  options: NodeOptions & Partial<Policy>;
  /** Where its plain edges lead. */
  edges: string[];
  branches: Branch[];
}

export interface Branch {
  route: (state: State) => Destinations | Promise<Destinations>;
  /** What the route may return, and the node that each answer means. Absent when it may name any node. */
  targets: ReadonlyMap<string, string> | undefined;
}

export interface Join {
  sources: string[];
  target: string;
}

/** A checked graph as plain data. `nodes` holds START, whose body returns the run's input. */
export interface GraphShape<Context = never, Policy = unknown> {
  schema: StateSchema;
  nodes: ReadonlyMap<string, NodeShape<Context, Policy>>;
  joins: Join[];
  rounds: number;
}

/** One execution of a node that the planner asks for. */
export type Task = {
  node: string;
  /** A `Send`'s argument, boxed because it may be null. */
  sent?: { input: State[string] };
  /** What an error route is handling. */
  error?: Failure & { node: string };
};
