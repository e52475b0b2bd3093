import { Graph, layout } from '@dagrejs/dagre';
import { END, START } from '../../graph/routing.ts';
import type { Diagram, Edge } from './path.ts';

export interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

interface DrawnEdge {
  edge: Edge;
  isTaken: boolean;
}

export interface Layout extends Size {
  nodes: (Size & Point & { name: string })[];
  edges: (DrawnEdge & { points: Point[]; labelAt: Point })[];
}

const NODE_HEIGHT = 30;
const widthOf = (text: string): number => text.replace(/[^ -~]/gu, '  ').length * 7.2;

/** A graph in which most nodes can follow most others is unreadable when every edge is drawn. */
export function isDense({ nodes, edges }: Diagram): boolean {
  return edges.length > 3 * nodes.length;
}

/** The fixed edges, the taken ones, and a shortest way to each node that those leave out. */
export function mainEdges({ edges }: Diagram, taken: Set<Edge> = new Set()): Edge[] {
  const kept = new Set(edges.filter((edge) => edge.kind === 'edge' || edge.kind === 'join' || taken.has(edge)));
  const reached = new Set([START]);
  for (const from of reached) {
    for (const edge of edges.filter((each) => each.from === from && !reached.has(each.to))) {
      reached.add(edge.to);
      if (![...taken].some(({ to }) => to === edge.to)) kept.add(edge);
    }
  }
  return edges.filter((edge) => kept.has(edge));
}

/** Across or down, whichever lets it be drawn larger in this space. */
export function layOut(names: string[], edges: DrawnEdge[], space: Size): Layout {
  const [across, down] = [inDirection('LR', names, edges), inDirection('TB', names, edges)];
  const zoomOf = ({ width, height }: Size): number => Math.min(space.width / width, space.height / height);
  return zoomOf(across) >= zoomOf(down) ? across : down;
}

function inDirection(rankdir: 'LR' | 'TB', names: string[], edges: DrawnEdge[]): Layout {
  const graph = new Graph({ multigraph: true }).setGraph({ rankdir, nodesep: 10, edgesep: 6, ranksep: 30 });
  // By index, since a node's name can be any text.
  const idOf = (name: string): string => String(names.indexOf(name));
  const boxes = names.map((name) => ({
    name,
    x: 0,
    y: 0,
    width: name === START || name === END ? 56 : widthOf(name) + 28,
    height: NODE_HEIGHT,
  }));
  const routes = edges.map(({ edge: { label } }) => ({
    x: 0,
    y: 0,
    points: [] as Point[],
    labelpos: 'c',
    width: widthOf(label ?? ''),
    height: label ? 16 : 0,
  }));
  boxes.forEach((box) => graph.setNode(idOf(box.name), box));
  edges.forEach(({ edge: { from, to } }, index) => graph.setEdge(idOf(from), idOf(to), routes[index], String(index)));
  layout(graph);

  // Dagre aims at a node's centre, which in a tall rank leads behind the node's neighbours.
  function leavingBySide({ from, to }: Edge, points: Point[]): Point[] {
    const [box, next] = [boxes[names.indexOf(from)], points[1]];
    if (!box || !next || from === to || rankdir === 'TB') return points;
    return points.with(0, { x: box.x + (Math.sign(next.x - box.x) * box.width) / 2, y: box.y });
  }

  const { width, height } = graph.graph() as Size;
  return {
    width,
    height,
    nodes: boxes.map((box) => ({ ...box, x: box.x - box.width / 2, y: box.y - box.height / 2 })),
    edges: routes.map(({ points, x, y }, index) => ({
      ...edges[index]!,
      points: leavingBySide(edges[index]!.edge, points),
      labelAt: { x, y },
    })),
  };
}
