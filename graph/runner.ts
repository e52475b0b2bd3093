import { applyChanges, type State } from './changes.ts';
import { isPlainObject, deepFreeze, toJson, type JsonObject } from './json.ts';
import { checkRound, closeRound, outcomeOfUpdates, type JoinProgress, type Outcome } from './planner.ts';
import { START } from './routing.ts';
import type { GraphShape, Task } from './shape.ts';
import type { Update } from './state-schema.ts';

export interface Place {
  round: number;
  position: number;
}

export type Execute = (task: Task, state: State, place: Place) => Promise<Outcome>;

export interface Round {
  round: number;
  outcomes: Outcome[];
  state: State;
}

export interface Beginning {
  state: State;
  input: Update[];
  rounds?: number;
}

/** Runs a graph in this process. Round 0 is the input's. */
export async function* runRounds(graph: GraphShape, beginning: Beginning, execute: Execute): AsyncGenerator<Round> {
  let state = graph.schema.withDefaults(beginning.state);
  let outcomes = [await outcomeOfUpdates(graph, START, state, beginning.input)];
  let joins: JoinProgress = {};
  for (let round = 0; ;) {
    const closed = closeRound(graph, state, outcomes, joins);
    const checkpoint = applyChanges(state, [closed.changes]);
    yield { round, outcomes, state: checkpoint };
    if (closed.tasks.length === 0) return;
    checkRound(++round, beginning.rounds ?? graph.rounds);
    outcomes = await Promise.all(
      closed.tasks.map((task, position) => execute(deepFreeze(task), checkpoint, { round, position })),
    );
    [state, joins] = [checkpoint, closed.joins];
  }
}

/** Runs a graph that is a node of `outer`. It reads the fields that both declare, and returns its updates to them. */
export async function runNested(
  outer: GraphShape,
  inner: GraphShape,
  input: unknown,
  execute: Execute,
): Promise<Update[]> {
  const state = deepFreeze(pick(isPlainObject(input) ? (toJson(input, 'input') as JsonObject) : {}, inner));
  const updates: Update[] = [];
  for await (const { outcomes } of runRounds(inner, { state, input: [] }, execute)) {
    for (const { node, updates: written } of outcomes) {
      updates.push(...written.map((update) => outer.schema.parseUpdate(pick(update, outer), `Nested node "${node}"`)));
    }
  }
  return updates;
}

function pick(values: JsonObject, { schema }: GraphShape): JsonObject {
  return Object.fromEntries(Object.entries(values).filter(([name]) => schema.fields.has(name)));
}
