import { appended, StateGraph, z } from 'holdpoint';

export const fields = { log: appended(z.string()), count: z.number().default(0) };

/** A graph with no edges yet, whose nodes each log their own name. */
export function withNodes(...names: string[]) {
  const graph = new StateGraph(fields);
  for (const name of names) graph.addNode(name, () => ({ log: [name] }));
  return graph;
}

export function fail(): never {
  throw new Error('Out of ink.');
}
