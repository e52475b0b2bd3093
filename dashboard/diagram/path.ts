import type { AgentView } from '../../api/types.ts';
import type { ListedRun, Step } from '../../client/index.ts';
import { END, START } from '../../graph/routing.ts';

export type Diagram = AgentView['graph'];
export type Edge = Diagram['edges'][number];

/** Where a run has been. */
export interface Path {
  /** The latest step of each node that ran, and how often it did. */
  visits: Map<string, { step: Step; count: number }>;
  taken: Set<Edge>;
  hasArrived: boolean;
}

/** Steps do not record which edge led to them. One counts as taken when its ends ran in consecutive rounds. */
export function pathOf({ edges }: Diagram, steps: Step[], status: ListedRun['status']): Path {
  const visits: Path['visits'] = new Map();
  const rounds = new Map([[0, new Set([START])]]);
  const caught = new Set<string>();
  for (const step of steps) {
    visits.set(step.node, { step, count: (visits.get(step.node)?.count ?? 0) + 1 });
    rounds.set(step.round, (rounds.get(step.round) ?? new Set<string>()).add(step.node));
    if (step.error) caught.add(`${step.round} ${step.node}`);
  }
  const hasArrived = status === 'succeeded';
  if (hasArrived) rounds.set((steps.at(-1)?.round ?? 0) + 1, new Set([END]));

  const ran = [...rounds];
  const wasTaken = ({ from, to, kind }: Edge): boolean =>
    kind === 'join'
      ? visits.has(from) && visits.has(to)
      : ran.some(
          ([round, nodes]) =>
            nodes.has(from) && rounds.get(round + 1)?.has(to) && caught.has(`${round} ${from}`) === (kind === 'error'),
        );
  return { visits, taken: new Set(edges.filter(wasTaken)), hasArrived };
}
