/**
 * Random graphs as plain data, and the same graph built for Holdpoint and for LangGraph. Every choice that a node or
 * a route makes is a hash of what it can see, so two engines agree only if they show it the same things.
 */
import { createHash } from 'node:crypto';
import * as langGraph from '@langchain/langgraph';
import { appended, Command, END, reduced, Send, START, StateGraph, z } from 'holdpoint';

/** One way out of a node. With `sends`, that many `Send`s in place of a plain trigger. */
interface Exit {
  to: string;
  sends: number;
}

interface NodeSpec {
  name: string;
  edges: string[];
  /** The exits that its conditional edge chooses among. */
  route: Exit[];
  /** The exits that its `Command` chooses among. */
  jumps: Exit[];
  questions: number;
  /** Writes the field that has no reducer, so two such steps in a round conflict. */
  setsLast: boolean;
}

export interface GraphSpec {
  id: string;
  entries: string[];
  nodes: NodeSpec[];
  joins: { sources: string[]; target: string }[];
}

/** `log` has one line for each step, in the order of merging: its node, a hash of its input, and its answers. */
export type RandomState = { log: string[]; hash: number; last: string };
export type Ending = { state: RandomState; executions: string[] } | { error: 'CONFLICTING_UPDATES' };

type Input = RandomState | { sent: number };

/** More than any of these graphs needs. */
const ROUNDS = 100;
/** Routes and jumps stop once the log is this long, which ends every loop. */
const FUEL = 14;
/** Their order by code unit differs from both their order here and a locale's. */
const NAMES = ['pay', 'Zip', 'ask', 'n10', 'n9', 'a_b', 'ab'];

function hashOf(...parts: unknown[]) {
  return createHash('sha256').update(JSON.stringify(parts)).digest().readUInt32BE();
}

export function sampleGraphs(count: number, seed: number): GraphSpec[] {
  return Array.from({ length: count }, (_, index) => randomGraph(`${seed}-${index}`));
}

function randomGraph(id: string): GraphSpec {
  let draws = 0;
  const below = (limit: number) => hashOf(id, draws++) % limit;
  const oneIn = (odds: number) => below(odds) === 0;
  const names = NAMES.toSorted((a, b) => hashOf(id, a) - hashOf(id, b)).slice(0, 2 + below(NAMES.length - 1));
  const exit = () => ({ to: names[below(names.length)]!, sends: oneIn(3) ? 1 + below(3) : 0 });
  const exits = () => Array.from({ length: 1 + below(3) }, exit);

  const spec: GraphSpec = { id, entries: [], nodes: [], joins: [] };
  // Each node hangs from earlier ones, so all are reachable, and only routes and jumps can loop.
  for (const [index, name] of names.entries()) {
    const earlier = () => spec.nodes[below(index)]!;
    const sources = index > 1 && oneIn(2) ? [...new Set([earlier().name, earlier().name, earlier().name])] : [];
    if (sources.length > 1) spec.joins.push({ sources, target: name });
    else if (index === 0 || oneIn(5)) spec.entries.push(name);
    else earlier().edges.push(name);
    if (sources.length < 2 && index > 0 && oneIn(3)) earlier().edges.push(name);
    const [route, jumps] = [oneIn(3) ? exits() : [], oneIn(4) ? exits() : []];
    spec.nodes.push({ name, edges: [], route, jumps, questions: oneIn(5) ? 1 + below(2) : 0, setsLast: oneIn(6) });
  }
  for (const node of spec.nodes) {
    node.edges = node.edges.length > 0 ? [...new Set(node.edges)] : [END];
    // The engines differ on purpose when a join and another edge fire together, so only a Send shares a join's target.
    for (const way of [...node.route, ...node.jumps]) {
      if (spec.joins.some(({ target }) => target === way.to)) way.sends ||= 1;
    }
  }
  return spec;
}

/** The answer to an interrupt with this value. */
export function answerTo(question: unknown) {
  return hashOf('answer', question) % 1000;
}

const mix = (current: number, written: number) => hashOf(current, written);
const digest = (input: Input) => ('sent' in input ? input.sent : hashOf(input.log, input.hash, input.last));

function choose<S>(exits: Exit[], input: Input, send: (to: string, input: Input) => S): (string | S)[] {
  if ('sent' in input || input.log.length >= FUEL) return [];
  const seen = digest(input);
  return exits.flatMap(({ to, sends }, at): (string | S)[] => {
    if (hashOf(seen, to, at) % 3 === 0) return [];
    return sends === 0 ? [to] : Array.from({ length: sends }, (_, copy) => send(to, { sent: hashOf(seen, at, copy) }));
  });
}

async function work(node: NodeSpec, input: Input, ask: (question: string) => unknown, executions: string[]) {
  const parts = [node.name, digest(input)];
  for (let asked = 0; asked < node.questions; asked++) parts.push(String(await ask(parts.join(' '))));
  const line = parts.join(' ');
  executions.push(line);
  return { log: [line], hash: hashOf(line), ...(node.setsLast && { last: line }) };
}

const targetsOf = (exits: Exit[]) => [...new Set(exits.map(({ to }) => to))];

/** Each node that runs to its end adds its line of the log to `executions`. */
export function buildHoldpoint(spec: GraphSpec, executions: string[] = []) {
  const send = (to: string, input: Input) => new Send(to, input);
  const graph = new StateGraph({
    log: appended(z.string()),
    hash: reduced(z.number().default(0), mix),
    last: z.string().default(''),
  });
  for (const node of spec.nodes) {
    graph.addNode(
      node.name,
      async (input: Input, ctx) => {
        const update = await work(node, input, (question) => ctx.interrupt(question), executions);
        return node.jumps.length > 0 ? new Command({ update, goto: choose(node.jumps, input, send) }) : update;
      },
      { ends: targetsOf(node.jumps) },
    );
    for (const to of node.edges) graph.addEdge(node.name, to);
    if (node.route.length > 0) {
      graph.addConditionalEdges(node.name, (state) => choose(node.route, state, send), targetsOf(node.route));
    }
  }
  for (const to of spec.entries) graph.addEdge(START, to);
  for (const { sources, target } of spec.joins) graph.addEdge(sources, target);
  return graph.compile({ rounds: ROUNDS });
}

function buildLangGraph(spec: GraphSpec, executions: string[]) {
  const { Annotation } = langGraph;
  const send = (to: string, input: Input) => new langGraph.Send(to, input);
  const fields = Annotation.Root({
    log: Annotation<string[]>({ reducer: (current, written) => [...current, ...written], default: () => [] }),
    hash: Annotation<number>({ reducer: mix, default: () => 0 }),
    last: Annotation<string>(),
  });
  const graph = new langGraph.StateGraph<typeof fields, RandomState, Partial<RandomState>, string>(fields);
  for (const node of spec.nodes) {
    graph.addNode(
      node.name,
      async (input: Input) => {
        const update = await work(node, input, langGraph.interrupt, executions);
        if (node.jumps.length === 0) return update;
        return new langGraph.Command({ update, goto: choose(node.jumps, input, send) });
      },
      { ends: targetsOf(node.jumps) },
    );
  }
  for (const node of spec.nodes) {
    for (const to of node.edges) graph.addEdge(node.name, to);
    if (node.route.length > 0) {
      graph.addConditionalEdges(node.name, (state) => choose(node.route, state, send), targetsOf(node.route));
    }
  }
  for (const to of spec.entries) graph.addEdge(langGraph.START, to);
  for (const { sources, target } of spec.joins) graph.addEdge(sources, target);
  return graph.compile({ checkpointer: new langGraph.MemorySaver() });
}

/** How the graph ends on LangGraph, with every interrupt answered by `answerTo`. `executions` is sorted. */
export async function runLangGraph(spec: GraphSpec): Promise<Ending> {
  const executions: string[] = [];
  const graph = buildLangGraph(spec, executions);
  const config = { configurable: { thread_id: spec.id }, recursionLimit: ROUNDS, maxConcurrency: 4 };
  try {
    let result = await graph.invoke({ last: '' }, config);
    while (langGraph.isInterrupted(result)) {
      const answers = result[langGraph.INTERRUPT].map(({ id, value }) => [id, answerTo(value)]);
      result = await graph.invoke(new langGraph.Command({ resume: Object.fromEntries(answers) }), config);
    }
    return { state: result, executions: executions.toSorted() };
  } catch (error) {
    if (error instanceof langGraph.InvalidUpdateError) return { error: 'CONFLICTING_UPDATES' };
    throw error;
  }
}
