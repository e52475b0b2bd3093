/**
 * Decides what follows. A step's `Outcome` depends only on the checkpoint and the step's own result, so any worker
 * can work it out and store it. When a round's outcomes are all in, `closeRound` merges them and names the next tasks.
 */
import { applyChanges, type Changes, type State } from './changes.ts';
import { unknownTarget } from './checks.ts';
import { GraphError, messageOf, type Failure } from './errors.ts';
import { toJson } from './json.ts';
import { Command, END, Send, START, type Destinations } from './routing.ts';
import type { Branch, GraphShape, NodeShape, Task } from './shape.ts';
import type { Update } from './state-schema.ts';

const MAX_STEPS_PER_ROUND = 1000;

export type Outcome = {
  node: string;
  updates: Update[];
  next: Task[];
  /** The error that the node's error route handles. Such a step does not count toward a join. */
  caught?: Failure;
  /** In a run's round 0: the values that fields take before the updates. */
  resets?: State | undefined;
};

/** For each join that is waiting, the sources that have finished. */
export type JoinProgress = Record<string, string[]>;

export interface ClosedRound {
  changes: Changes;
  tasks: Task[];
  joins: JoinProgress;
}

export function nodeOf<Context, Policy>(graph: GraphShape<Context, Policy>, name: string): NodeShape<Context, Policy> {
  const node = graph.nodes.get(name);
  if (!node) throw new GraphError('INVALID_ROUTE', `Node "${name}" does not exist.`);
  return node;
}

export function inputOf(task: Task, state: State): unknown {
  return task.sent ? task.sent.input : state;
}

export function checkRound(round: number, limit: number): void {
  if (round > limit) throw new GraphError('ROUND_LIMIT', `The run did not finish within its limit of ${limit} rounds.`);
}

/** Validates what a node returned, and follows its edges. */
export async function outcomeOfReturn(graph: GraphShape, node: string, state: State, value: unknown): Promise<Outcome> {
  const { update, goto }: Command<unknown> = value instanceof Command ? value : { update: value, goto: [] };
  const author = node === START ? 'The input' : `Node "${node}"`;
  const updates = update === undefined || update === null ? [] : [graph.schema.parseUpdate(update, author)];
  return outcomeOfUpdates(graph, node, state, updates, goto);
}

export async function outcomeOfUpdates(
  graph: GraphShape,
  node: string,
  state: State,
  updates: Update[],
  goto: Destinations = [],
): Promise<Outcome> {
  const { edges, branches } = nodeOf(graph, node);
  const destinations = [edges, goto];
  if (branches.length > 0) {
    // A route sees its own node's update, and never a sibling's.
    const seen = applyChanges(state, [graph.schema.merge(state, [{ node, updates }])]);
    for (const branch of branches) destinations.push(choose(node, branch, await branch.route(seen)));
  }
  const next = destinations.flat().map((to) => taskFor(graph, node, to));
  return { node, updates, next: next.filter((task) => task.node !== END) };
}

/** The outcome of a node that threw, if it has an error route. */
export function outcomeOfError(graph: GraphShape, node: string, caught: Failure): Outcome | undefined {
  const { onError } = nodeOf(graph, node).options;
  if (onError === undefined) return undefined;
  return { node, updates: [], caught, next: onError === END ? [] : [{ node: onError, error: { ...caught, node } }] };
}

function choose(from: string, { targets }: Branch, chosen: Destinations): (string | Send)[] {
  if (!targets) return [chosen].flat();
  return [chosen].flat().map((answer) => {
    const isSend = answer instanceof Send;
    const target = isSend ? [...targets.values()].includes(answer.node) && answer : targets.get(String(answer));
    if (target) return target;
    const returned = isSend ? `a Send to "${answer.node}"` : JSON.stringify(answer);
    const allowed = [...targets.keys()].map((label) => `"${label}"`).join(', ');
    throw new GraphError('INVALID_ROUTE', `The route from "${from}" returned ${returned}, not one of ${allowed}.`);
  });
}

function taskFor(graph: GraphShape, from: string, to: string | Send): Task {
  const unknown = unknownTarget(graph, from, to instanceof Send ? to.node : String(to));
  if (unknown) throw new GraphError('INVALID_ROUTE', unknown);
  if (!(to instanceof Send)) return { node: to };
  try {
    return { node: to.node, sent: { input: toJson(to.input, 'input') } };
  } catch (error) {
    throw new GraphError('INVALID_ROUTE', `Node "${from}" cannot send to "${to.node}": ${messageOf(error)}.`);
  }
}

/** `outcomes` are in the order of their tasks: nodes by name, then `Send`s as they were returned. */
export function closeRound(graph: GraphShape, state: State, outcomes: Outcome[], progress: JoinProgress): ClosedRound {
  const resets = outcomes[0]?.resets;
  const changes = resets ? mergeAfter(resets, graph, state, outcomes) : graph.schema.merge(state, outcomes);
  const { joins, joined } = advanceJoins(graph, outcomes, progress);
  const asked = [...outcomes.flatMap((outcome) => outcome.next), ...joined];
  const isOwnStep = (task: Task): boolean => Boolean(task.sent ?? task.error);
  const triggered = new Set(asked.filter((task) => !isOwnStep(task)).map((task) => task.node));
  const tasks = [...[...triggered].toSorted().map((node) => ({ node })), ...asked.filter(isOwnStep)];
  if (tasks.length > MAX_STEPS_PER_ROUND) {
    const why = `A round may have ${MAX_STEPS_PER_ROUND} steps, and ${tasks.length} were asked for. Send the work in batches.`;
    throw new GraphError('FAN_OUT_LIMIT', why);
  }
  return { changes, tasks, joins };
}

function mergeAfter(resets: State, { schema }: GraphShape, state: State, outcomes: Outcome[]): Changes {
  const changes = schema.merge({ ...state, ...resets }, outcomes);
  for (const name of Object.keys(resets)) {
    const written = changes[name];
    changes[name] = { set: applyChanges(resets, written ? [{ [name]: written }] : [])[name] ?? null };
  }
  return changes;
}

function advanceJoins(
  graph: GraphShape,
  outcomes: Outcome[],
  progress: JoinProgress,
): { joins: JoinProgress; joined: Task[] } {
  const finished = new Set(outcomes.filter((outcome) => !outcome.caught).map((outcome) => outcome.node));
  const joins: JoinProgress = {};
  const joined: Task[] = [];
  for (const { sources, target } of graph.joins) {
    const key = `${sources.join('+')}>${target}`;
    const arrived = sources.filter((source) => finished.has(source) || progress[key]?.includes(source));
    if (arrived.length < sources.length) {
      if (arrived.length > 0) joins[key] = arrived;
    } else if (target !== END) joined.push({ node: target });
  }
  return { joins, joined };
}
