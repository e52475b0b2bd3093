/** Checks that each agent, node, tool and field that a case names exists. A `never` with a misspelt name would always pass. */
import type { State } from '../../graph/changes.ts';
import { describeIssues, messageOf } from '../../graph/errors.ts';
import { toJson } from '../../graph/json.ts';
import { START } from '../../graph/routing.ts';
import { didYouMean } from '../../graph/suggest.ts';
import { outputOf, parseInput, type Agent } from '../../sdk/agent.ts';
import type { Tool } from '../../sdk/tool.ts';
import { isOperator, type Fault, type Path } from '../pattern.ts';
import { mayBeReal } from '../trial/sandbox.ts';
import type { CallPattern, Checks, ListPattern, StartedPattern, Turn, WrittenCase } from './schema.ts';
import { objectShape, partsOf, shapeOf, type Shape } from './shapes.ts';

type Faults = Generator<Fault>;

export function* faultsOfNames(written: WrittenCase & { agent: string }, agents: Agent[], scorers: string[]): Faults {
  yield* known(['agent'], written.agent, namesOf(agents), 'There is no agent');
  const agent = agents.find(({ name }) => name === written.agent);
  if (!agent) return;
  if (agent.definition.requiresUser && written.userId === undefined)
    yield { path: [], message: `Agent "${agent.name}" needs a "userId".` };
  yield* attempt(['state'], () => stateFrom(agent, written.state ?? {}));

  const checker = new Checker(agent, agents, scorers);
  for (const [name, stub] of Object.entries(written.tools ?? {})) {
    yield* checker.call(['tools', name], { tool: name });
    if (stub !== 'real')
      for (const [at, { args }] of stub.entries()) yield* checker.args(['tools', name, at, 'args'], name, args);
    else if (!checker.toolsNamed(name).every(mayBeReal))
      yield {
        path: ['tools', name],
        message: 'A tool with an effect or an approval never really runs. Give its result.',
      };
  }
  yield* checker.turn([], written);
  for (const [at, turn] of (written.turns ?? []).entries()) yield* checker.turn(['turns', at], turn);
}

/** The fields that a case sets before its first turn, as the thread would hold them. */
export function stateFrom({ name: agent, graph: { schema } }: Agent, given: object): State {
  const parsed = Object.entries(given).map(([name, value]) => {
    const field = schema.fields.get(name);
    if (!field) throw new Error(`Agent "${agent}" has no field "${name}".${didYouMean(name, schema.fields.keys())}`);
    const { data, error } = field.rules.value.safeParse(value);
    if (error) throw new Error(describeIssues(error, name));
    return [name, toJson(data, name)] as const;
  });
  return Object.fromEntries(parsed);
}

class Checker {
  readonly #tools: Tool[];

  constructor(
    private readonly agent: Agent,
    private readonly agents: Agent[],
    private readonly scorers: string[],
  ) {
    // A run may start a run of any other agent.
    this.#tools = agents.flatMap(({ tools }) => [...tools.values()]);
  }

  toolsNamed(name: string): Tool[] {
    return this.#tools.filter((tool) => tool.name === name);
  }

  *turn(path: Path, turn: Turn): Faults {
    const { message, input, approve, reject, cancel } = turn;
    if (message !== undefined || input)
      yield* attempt([...path, input ? 'input' : 'message'], () => parseInput(this.agent, { message, input }));
    if (approve) yield* this.call([...path, 'approve'], approve);
    if (reject) yield* this.call([...path, 'reject'], reject);
    if (typeof cancel === 'string')
      yield* known([...path, 'cancel'], cancel, namesOf(this.agents), 'There is no agent');
    for (const key of ['expect', 'ifScripted', 'never'] as const) yield* this.#checks([...path, key], turn[key] ?? {});
  }

  *call(path: Path, { tool, args }: CallPattern): Faults {
    yield* known(path, tool, namesOf(this.#tools), 'No agent has a tool');
    yield* this.args([...path, 'args'], tool, args);
  }

  *args(path: Path, tool: string, pattern: unknown): Faults {
    const shapes = this.toolsNamed(tool).map(({ input }) => shapeOf(input));
    yield* knownFields(path, pattern, shapes, `Tool "${tool}" has no argument`);
  }

  *#checks(path: Path, checks: NonNullable<Checks[keyof Checks]>): Faults {
    yield* ofRun(path, checks, this.agent);
    const lists: Partial<Record<'calls' | 'approvals' | 'effects', ListPattern<CallPattern>>> = checks;
    for (const key of ['calls', 'approvals', 'effects'] as const) {
      for (const [place, call] of itemsOf([...path, key], lists[key])) {
        yield* this.call(place, call);
        const tools = this.toolsNamed(call.tool);
        if (key === 'effects' && tools.length > 0 && !tools.some(({ effect }) => effect))
          yield { path: place, message: `Tool "${call.tool}" has no effect. List it under "calls".` };
      }
    }
    for (const [at, { name }] of (('scorers' in checks && checks.scorers) || []).entries())
      yield* known([...path, 'scorers', at], name, this.scorers, 'The config has no scorer');
    for (const [place, run] of itemsOf([...path, 'started'], checks.started)) yield* this.#started(place, run);
  }

  *#started(path: Path, run: StartedPattern): Faults {
    yield* known(path, run.agent, namesOf(this.agents), 'There is no agent');
    const agent = this.agents.find(({ name }) => name === run.agent);
    if (!agent) return;
    yield* ofRun(path, run, agent);
    const inputs = agent.definition.input ?? [...agent.graph.schema.fields.keys()];
    // What is written to a field need not have the shape of its value, so only the names are known.
    const shape = objectShape(Object.fromEntries(inputs.map((name) => [name, {}])));
    yield* knownFields([...path, 'input'], run.input, [shape], `Agent "${agent.name}" has no input`);
  }
}

function* ofRun(
  path: Path,
  checks: { path?: ListPattern<string>; nodes?: string[]; output?: unknown },
  agent: Agent,
): Faults {
  const nodes = [...agent.graph.nodes.keys()].filter((node) => node !== START);
  for (const key of ['path', 'nodes'] as const)
    for (const [place, node] of itemsOf([...path, key], checks[key]))
      yield* known(place, node, nodes, `Agent "${agent.name}" has no node`);

  if (checks.output === undefined) return;
  const fields = [...agent.graph.schema.fields].map(([name, { rules }]) => [name, shapeOf(rules.value)]);
  const outputs = [objectShape(outputOf(agent, Object.fromEntries(fields) as State) as Record<string, Shape>)];
  for (const [place, output] of itemsOf([...path, 'output'], [checks.output].flat()))
    yield* knownFields(place, output, outputs, `Agent "${agent.name}" has no output`);
}

function itemsOf<Item>(path: Path, list: ListPattern<Item> = []): [Path, Item][] {
  if (!Array.isArray(list)) return itemsOf([...path, '$contains'], list.$contains);
  return list.map((item, at) => [[...path, at], item]);
}

function* knownFields(path: Path, pattern: unknown, shapes: Shape[], lack: string): Faults {
  if (pattern === undefined) return;
  for (const part of partsOf(path, pattern, shapes)) {
    const operators = part.path.map(String).filter(isOperator);
    if ('name' in part) yield* known(part.path, part.name, part.names, lack);
    // Under "expect" such a value fails aloud. A model may ask for one, which $equals can forbid.
    else if (path.includes('never') && operators.every((operator) => operator === '$contains'))
      yield { path: part.path, message: `This could never match. The schema has ${part.holds} here.` };
  }
}

function* known(path: Path, name: string, names: readonly string[], lack: string): Faults {
  if (names.includes(name)) return;
  const advice = didYouMean(name, names) || (names.length > 0 ? ` There are: ${[...new Set(names)].join(', ')}.` : '');
  yield { path, message: `${lack} "${name}".${advice}` };
}

function* attempt(path: Path, work: () => unknown): Faults {
  try {
    work();
  } catch (error) {
    yield { path, message: messageOf(error) };
  }
}

function namesOf(things: readonly { name: string }[]): string[] {
  return things.map(({ name }) => name);
}
