/** Lays a trace over its graph: how each node fared, and which edges were taken. */
import type { AgentView } from '../../api/types.ts';
import { END, START } from '../../graph/routing.ts';
import { nestedIn, type Mark, type Visit } from './trace.ts';

export type Diagram = AgentView['graph'];
export type Edge = Diagram['edges'][number];

/** One way through a graph. A nested graph has one for each visit of its node. */
export interface Pass {
  visits: Visit[];
  /** False for a fork, which begins in the middle. */
  isFromStart: boolean;
  hasArrived: boolean;
}

export interface NodeRecord {
  mark: Mark;
  count: number;
  failures: number;
  /** The latest visit with that mark. The start and the end have none. */
  visit?: Visit;
}

export interface Path {
  nodes: Map<string, NodeRecord>;
  taken: Set<Edge>;
}

/** A node takes the first of these that any of its visits has, so that one failed branch of many is seen. */
const BY_WEIGHT: Mark[] = ['failed', 'running', 'waiting', 'queued', 'cancelled', 'caught', 'succeeded'];

type Source = Pick<Visit, 'node' | 'round' | 'mark' | 'next'>;

export function pathOf({ edges }: Diagram, passes: Pass[]): Path {
  const nodes: Path['nodes'] = new Map();
  for (const visit of passes.flatMap(({ visits }) => visits)) {
    const known = nodes.get(visit.node) ?? { mark: visit.mark, count: 0, failures: 0 };
    const outweighs = BY_WEIGHT.indexOf(visit.mark) <= BY_WEIGHT.indexOf(known.mark);
    const sums = { count: known.count + 1, failures: known.failures + visit.failures };
    nodes.set(visit.node, { ...known, ...sums, ...(outweighs && { mark: visit.mark, visit }) });
  }
  const passed: NodeRecord = { mark: 'succeeded', count: 1, failures: 0 };
  if (passes.some(({ isFromStart }) => isFromStart)) nodes.set(START, passed);
  if (passes.some(({ hasArrived }) => hasArrived)) nodes.set(END, passed);
  return { nodes, taken: new Set(passes.flatMap((pass) => edgesTaken(edges, pass))) };
}

/** The passes through the graph that is nested in this node. */
export function passesInside(node: string, passes: Pass[]): Pass[] {
  return passes
    .flatMap(({ visits }) => visits.filter((visit) => visit.node === node))
    .map((visit) => ({ visits: nestedIn(visit), isFromStart: true, hasArrived: visit.mark === 'succeeded' }));
}

function edgesTaken(edges: Edge[], { visits, isFromStart, hasArrived }: Pass): Edge[] {
  const rounds = new Map<number, Set<string>>();
  const lastRounds = new Map<string, number>();
  for (const { round, node } of visits) {
    rounds.set(round, (rounds.get(round) ?? new Set<string>()).add(node));
    lastRounds.set(node, Math.max(round, lastRounds.get(node) ?? 0));
  }

  function takenFrom({ node, round, mark, next }: Source): Edge[] {
    const leaving = edges.filter(({ from }) => from === node);
    if (mark !== 'succeeded') return leaving.filter(({ kind }) => mark === 'caught' && kind === 'error');
    const following = rounds.get(round + 1);
    // A step that was alone in its round records no choice: the next round is what it chose.
    const chosen = next ?? (following ? [...following] : hasArrived ? [] : undefined);
    const isFixed = (to: string): boolean => leaving.some((edge) => edge.kind === 'edge' && edge.to === to);
    return leaving.filter(({ to, kind }) => {
      if (kind === 'error') return false;
      if (kind === 'join') return to === END ? hasArrived : (lastRounds.get(to) ?? 0) > round;
      if (to === END) return kind === 'edge' || chosen?.every(isFixed);
      return following?.has(to) && chosen?.includes(to);
    });
  }
  const start: Source = { node: START, round: 0, mark: 'succeeded', next: null };
  return [...(isFromStart ? [start] : []), ...visits].flatMap(takenFrom);
}
