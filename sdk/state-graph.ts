import { GraphBuilder } from '../graph/builder.ts';
import type { CompiledGraph } from '../graph/compiled-graph.ts';
import type { Fields } from '../graph/fields.ts';
import type { GraphShape } from '../graph/shape.ts';
import type { Context } from './context.ts';
import type { RetryPolicy } from './policies.ts';
import type { Tool } from './tool.ts';

export interface NodePolicy {
  /** For errors of the node's own code. A failed call has had its retries, and is not tried again. */
  retry: Omit<RetryPolicy, 'forMs'>;
  /** For one execution. A started effect is still seen through. */
  timeoutMs: number;
  /** Tools that the node brings to any agent that uses it. */
  tools: readonly Tool[];
}

/** Describes an agent: its state, the nodes that update it, and the edges between them. */
export class StateGraph<F extends Fields> extends GraphBuilder<F, Context, NodePolicy> {}

export type Graph<F extends Fields = Fields> = CompiledGraph<F, Context, NodePolicy>;
export type AgentShape = GraphShape<Context, NodePolicy>;
