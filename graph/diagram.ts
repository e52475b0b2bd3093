import { END, START } from './routing.ts';
import type { GraphShape, NodeShape } from './shape.ts';

export interface Edge {
  from: string;
  to: string;
  kind: 'edge' | 'conditional' | 'join' | 'command' | 'error';
  label?: string;
}

export interface Diagram {
  nodes: { name: string; graph?: Diagram }[];
  edges: Edge[];
}

/** Every way that control can pass between two nodes. */
export function edgesOf({ nodes, joins }: GraphShape): Edge[] {
  const anywhere = new Map([...nodes.keys(), END].filter((name) => name !== START).map((name) => [name, name]));
  const leaving = ({ name: from, edges, branches, options }: NodeShape): Edge[] => [
    ...edges.map((to): Edge => ({ from, to, kind: 'edge' })),
    ...branches
      .flatMap((branch) => [...(branch.targets ?? anywhere)])
      .map(([label, to]): Edge => ({ from, to, kind: 'conditional', ...(label !== to && { label }) })),
    ...(options.ends ?? []).map((to): Edge => ({ from, to, kind: 'command' })),
    ...(options.onError === undefined ? [] : [{ from, to: options.onError, kind: 'error' } as const]),
  ];
  return [
    ...[...nodes.values()].flatMap(leaving),
    ...joins.flatMap(({ sources, target }) => sources.map((from): Edge => ({ from, to: target, kind: 'join' }))),
  ];
}

export function diagramOf(graph: GraphShape): Diagram {
  const nodes = [...graph.nodes.values()].map(({ name, body }) =>
    typeof body === 'function' ? { name } : { name, graph: diagramOf(body) },
  );
  return { nodes: [...nodes, { name: END }], edges: edgesOf(graph) };
}

const ARROWS = { edge: '-->', join: '==>', conditional: '-.->', command: '-.->', error: '-.->' };

export function mermaidOf({ nodes, edges }: Diagram): string {
  // Names are only ever labels, since Mermaid gives words such as `end` a meaning of their own.
  const ids = new Map(nodes.map(({ name }, index) => [name, `n${index}`]));
  const quoted = (text: string): string => `"${text.replace(/["#&<>`\n]/g, (char) => `#${char.charCodeAt(0)};`)}"`;
  const box = ({ name, graph }: Diagram['nodes'][number]): string => {
    if (name === START || name === END) return `([${quoted(name.replaceAll('_', ''))}])`;
    return graph ? `[[${quoted(name)}]]` : `[${quoted(name)}]`;
  };
  const arrow = ({ from, to, kind, label = kind === 'error' ? 'error' : '' }: Edge): string =>
    `${ids.get(from)} ${ARROWS[kind]}${label && `|${quoted(label)}|`} ${ids.get(to)}`;
  const lines = [...nodes.map((node) => `${ids.get(node.name)}${box(node)}`), ...edges.map(arrow)];
  return ['flowchart TD', ...lines].join('\n  ');
}
