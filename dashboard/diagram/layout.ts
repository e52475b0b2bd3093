import { Graph, layout } from '@dagrejs/dagre';
import { END, START } from '../../graph/routing.ts';
import type { Diagram, Edge } from '../trace/path.ts';

export interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

interface DrawnNode {
  name: string;
  label: string;
}

interface DrawnEdge {
  edge: Edge;
  isTaken: boolean;
}

export interface Layout extends Size {
  nodes: (Size & Point & DrawnNode)[];
  edges: (DrawnEdge & { points: Point[]; labelAt: Point })[];
}

const NODE_HEIGHT = 30;
/** How far the edge from a node to itself reaches out. */
const LOOP = 22;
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
export function layOut(nodes: DrawnNode[], edges: DrawnEdge[], space: Size): Layout {
  const [across, down] = [inDirection('LR', nodes, edges), inDirection('TB', nodes, edges)];
  const zoomOf = ({ width, height }: Size): number => Math.min(space.width / width, space.height / height);
  return zoomOf(across) >= zoomOf(down) ? across : down;
}

function inDirection(rankdir: 'LR' | 'TB', nodes: DrawnNode[], edges: DrawnEdge[]): Layout {
  const names = nodes.map(({ name }) => name);
  const graph = new Graph({ multigraph: true }).setGraph({ rankdir, nodesep: 10, edgesep: 6, ranksep: 30 });
  // By index, since a node's name can be any text.
  const idOf = (name: string): string => String(names.indexOf(name));
  const boxes = nodes.map(({ name, label }) => ({
    name,
    label,
    x: 0,
    y: 0,
    width: name === START || name === END ? 56 : widthOf(label) + 28,
    height: NODE_HEIGHT,
  }));
  const routes = edges.map(({ edge: { from, to, label } }) => ({
    x: 0,
    y: 0,
    points: [] as Point[],
    labelpos: 'c',
    width: widthOf(label ?? '') + (from === to ? LOOP : 0),
    height: (label ? 16 : 0) + (from === to ? LOOP : 0),
  }));
  boxes.forEach((box) => graph.setNode(idOf(box.name), box));
  edges.forEach(({ edge: { from, to } }, index) => graph.setEdge(idOf(from), idOf(to), routes[index], String(index)));
  layout(graph);

  // Dagre aims at a node's centre, which in a tall rank leads behind the node's neighbours.
  function leavingBySide({ from }: Edge, points: Point[]): Point[] {
    const [box, next] = [boxes[names.indexOf(from)], points[1]];
    if (!box || !next || rankdir === 'TB') return points;
    return points.with(0, { x: box.x + (Math.sign(next.x - box.x) * box.width) / 2, y: box.y });
  }

  // Dagre keeps room for a loop beside its node, but its route through that room is a spike.
  function loopOf({ from, label = '' }: Edge): Pick<Layout['edges'][number], 'points' | 'labelAt'> {
    const { x, y, width, height } = boxes[names.indexOf(from)]!;
    const at = (along: number, out: number): Point =>
      rankdir === 'LR' ? { x: x + along, y: y + height / 2 + out } : { x: x + width / 2 + out, y: y + along };
    const labelAt = at(0, LOOP + (rankdir === 'LR' ? 8 : widthOf(label) / 2));
    return { points: [at(8, 0), at(13, LOOP), at(-13, LOOP), at(-8, 0)], labelAt };
  }

  const { width, height } = graph.graph() as Size;
  return {
    width,
    height,
    nodes: boxes.map((box) => ({ ...box, x: box.x - box.width / 2, y: box.y - box.height / 2 })),
    edges: edges.map(({ edge, isTaken }, index) => {
      const { points, x, y } = routes[index]!;
      const route = edge.from === edge.to ? loopOf(edge) : { points: leavingBySide(edge, points), labelAt: { x, y } };
      return { edge, isTaken, ...route };
    }),
  };
}
