import { edgesOf, type Edge } from './diagram.ts';
import { GraphError } from './errors.ts';
import { END, START } from './routing.ts';
import type { GraphShape } from './shape.ts';
import type { StateSchema } from './state-schema.ts';
import { didYouMean } from './suggest.ts';

export function unknownTarget({ nodes }: GraphShape, from: string, to: string): string | undefined {
  if (to === END || (to !== START && nodes.has(to))) return undefined;
  return `Node "${from}" routes to "${to}", which does not exist.${didYouMean(to, nodes.keys())}`;
}

/** Reports every fault of a graph's wiring at once. */
export function checkGraph(graph: GraphShape): void {
  const edges = edgesOf(graph);
  const unknown = edges.flatMap(({ from, to }) => unknownTarget(graph, from, to) ?? []);
  // A misspelt target also strands the node that was meant, and saying so would bury the cause.
  const faults = unknown.length > 0 ? unknown : [...deadEnds(graph, edges), ...unreachable(graph, edges)];
  if (faults.length > 0) throw new GraphError('INVALID_GRAPH', faults.join('\n'));
}

/** A nested graph hands on its updates, and a plain field would keep only the last of those that were meant to merge. */
export function checkSharedFields(node: string, outer: StateSchema, inner: StateSchema): void {
  for (const [name, { rules }] of inner.fields) {
    if (rules.kind === 'plain' || outer.fields.get(name)?.rules.kind !== 'plain') continue;
    const advice = `Declare it with ${rules.kind}() in both, or rename one.`;
    throw new GraphError('INVALID_GRAPH', `Node "${node}" merges "${name}", which this graph overwrites. ${advice}`);
  }
}

function deadEnds({ nodes }: GraphShape, edges: Edge[]): string[] {
  const leaving = new Set(edges.filter((edge) => edge.kind !== 'error').map((edge) => edge.from));
  if (!leaving.has(START)) return ['The graph has no entry. Add an edge from START.'];
  return [...nodes.keys()]
    .filter((name) => !leaving.has(name))
    .map((name) => `Node "${name}" is a dead end. Add an edge from it, to END if need be, or list its "ends".`);
}

function unreachable({ nodes, joins }: GraphShape, edges: Edge[]): string[] {
  const reached = new Set([START]);
  // A Set's iterator also visits what is added on the way.
  for (const name of reached) {
    for (const edge of edges) if (edge.from === name && edge.kind !== 'join') reached.add(edge.to);
    for (const join of joins) if (join.sources.every((source) => reached.has(source))) reached.add(join.target);
  }
  return [...nodes.keys()]
    .filter((name) => !reached.has(name))
    .map(
      (name) =>
        `Node "${name}" is unreachable. Add an edge to it, or list it in the "ends" of a node that jumps to it.`,
    );
}
