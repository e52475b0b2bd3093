import { z } from 'zod';
import { listIn, type State } from '../graph/changes.ts';
import { CompiledGraph } from '../graph/compiled-graph.ts';
import { GraphError, type Failure } from '../graph/errors.ts';
import type { Fields, StateOf, UpdateOf } from '../graph/fields.ts';
import type { JsonObject } from '../graph/json.ts';
import { textOf, type Message } from '../graph/messages.ts';
import type { Update } from '../graph/state-schema.ts';
import { checkDefinition, invalidDefinition } from './errors.ts';
import { guardrailsSchema, type Guardrails } from './guardrails/guardrail.ts';
import { NO_DEFAULT_MODEL, type Models } from './models/model.ts';
import { callback, count, identifier, policyShape, timeout, type BreakerPolicy, type Concurrency } from './policies.ts';
import type { RunEnding, RunIdentity } from './runs.ts';
import type { AgentShape, Graph } from './state-graph.ts';
import type { Tool } from './tool.ts';
import { mergedTranslations, translationsSchema, type Translations } from './translations.ts';

/** For one run. A run that spends its rounds, time, tokens or cost fails with the agent's fallback reply. */
export interface Limits {
  rounds?: number;
  /** Working and backing off. Waiting, and time spent on effects, do not count. */
  workMs?: number;
  tokens?: number;
  costUsd?: number;
  /** How long a node may go without finishing or making a call. The default is 5 minutes, unless `workMs` or its `timeoutMs` is set. */
  idleMs?: number;
  /** A run that has this many runs above it, each started by the last, may start no other. The default is 50. */
  depth?: number;
}

export interface AgentDefinition<F extends Fields> {
  name: string;
  description?: string;
  /** Raise it when the shape of the state or the graph changes. The default is 1. */
  version?: number;
  graph: Graph<F>;
  tools?: readonly Tool[];
  /** The fields that a caller may set; those without a default are then required. The default is all, none required. */
  input?: readonly (keyof NoInfer<F> & string)[];
  /** The fields of a run's `output`. The default is all but `messages()`. */
  output?: readonly (keyof NoInfer<F> & string)[];
  /** Refuses a run that has no `userId`. */
  requiresUser?: boolean;
  /** Says that it cannot work without the `default` model. */
  requiresModel?: boolean;
  /** What else it needs and was not given, each as a sentence that says what to set. While it lacks any, runs fail. */
  lacks?: readonly string[];
  /** Whether end users' tokens may submit to it. The default is no. */
  endUsers?: boolean;
  limits?: Limits;
  /** The reply of a run that failed, or that the breaker sent to a person. */
  fallback?: string | ((state: StateOf<NoInfer<F>>, error: Failure) => string);
  /** Written, after the input, by a run whose thread is with staff. */
  whenHandedOff?: UpdateOf<NoInfer<F>>;
  /** The endings on which a run's effects are undone, where their tools say how. The default is both. */
  undoOn?: readonly RunEnding[];
  /** Steps of this agent that may work at once. */
  concurrency?: Concurrency<RunIdentity>;
  guardrails?: Guardrails;
  /** Too many failed runs or guardrail hits send new ones to a person. */
  breaker?: BreakerPolicy;
  /** Its questions and handoffs in other languages, for the dashboard. Those of its tools come with them. */
  translations?: Translations;
  /** Brings the state of a thread that an older version wrote up to this one. */
  migrate?: (state: Readonly<JsonObject>, fromVersion: number) => object;
}

export interface Agent {
  readonly name: string;
  readonly version: number;
  readonly graph: AgentShape;
  readonly tools: ReadonlyMap<string, Tool>;
  readonly limits: Limits & { rounds: number };
  /** Holdpoint made it to carry out tool calls, and no caller may submit to it. */
  readonly isInternal?: true;
  /** The definition with its types erased, as the engine handles it. Not part of the public API. */
  readonly definition: AgentDefinition<Fields>;
}

const definitionSchema = z.strictObject({
  name: identifier,
  description: z.string().optional(),
  version: z.int32().positive().optional(),
  graph: z.instanceof(CompiledGraph, { error: 'expected a compiled graph; call .compile()' }),
  tools: z.array(z.looseObject({ definition: z.looseObject({}, 'expected a tool made by defineTool') })).optional(),
  input: z.array(z.string()).optional(),
  output: z.array(z.string()).optional(),
  requiresUser: z.boolean().optional(),
  requiresModel: z.boolean().optional(),
  lacks: z.array(z.string().min(1)).optional(),
  endUsers: z.boolean().optional(),
  limits: z
    .strictObject({
      rounds: count,
      workMs: timeout,
      tokens: count,
      costUsd: z.number().positive(),
      idleMs: timeout,
      depth: count,
    })
    .partial()
    .optional(),
  fallback: z.union([z.string(), callback]).optional(),
  whenHandedOff: z.looseObject({}).optional(),
  undoOn: z.array(z.enum(['failed', 'cancelled'])).optional(),
  concurrency: policyShape.concurrency,
  guardrails: guardrailsSchema.optional(),
  breaker: policyShape.breaker,
  translations: translationsSchema.optional(),
  migrate: callback.optional(),
});

const nodePolicySchema = z.strictObject({
  ends: z.array(z.string()).optional(),
  onError: z.string().optional(),
  retry: policyShape.retry,
  timeoutMs: policyShape.timeoutMs,
  tools: definitionSchema.shape.tools,
});

export function defineAgent<F extends Fields>(definition: AgentDefinition<F>): Agent {
  const { name, version = 1, input = [], output = [], limits } = definition;
  checkDefinition(definitionSchema, definition, `Agent "${name}"`);
  const graph = definition.graph.shape;
  const unknown = [...input, ...output].find((field) => !graph.schema.fields.has(field));
  if (unknown) throw invalidDefinition(`Agent "${name}" declares "${unknown}", which is not a state field.`);
  graph.schema.parseUpdate(definition.whenHandedOff ?? {}, `"whenHandedOff" of agent "${name}"`);
  return {
    name,
    version,
    graph,
    tools: toolsByName(name, [...(definition.tools ?? []), ...toolsOfNodes(graph)]),
    limits: { ...limits, rounds: limits?.rounds ?? graph.rounds },
    definition: definition as unknown as Agent['definition'],
  };
}

function toolsOfNodes(graph: AgentShape): Tool[] {
  return [...graph.nodes.values()].flatMap(({ name, body, options }) => {
    checkDefinition(nodePolicySchema, options, `Node "${name}"`);
    return [...(options.tools ?? []), ...(typeof body === 'function' ? [] : toolsOfNodes(body))];
  });
}

/** With the backups and undos that they name. */
export function toolsByName(agent: string, given: readonly Tool[]): Map<string, Tool> {
  const withNamed = (tool?: Tool): Tool[] =>
    tool ? [tool, ...withNamed(tool.definition.backup), ...withNamed(tool.definition.undo?.tool)] : [];
  const tools = new Map<string, Tool>();
  for (const tool of given.flatMap((each) => withNamed(each))) {
    if ((tools.get(tool.name) ?? tool) !== tool) {
      throw invalidDefinition(`Agent "${agent}" has two different tools named "${tool.name}".`);
    }
    tools.set(tool.name, tool);
  }
  return tools;
}

export function translationsOf({ tools, definition }: Agent): Translations {
  const ofTools = [...tools.values()].map((tool) => tool.definition.translations);
  return mergedTranslations([...ofTools, definition.translations]);
}

/** What must be set up before the agent can run. */
export function lacksOf({ definition: { requiresModel, lacks = [] } }: Agent, models: Models): string[] {
  return [...(requiresModel && !models.has('default') ? [NO_DEFAULT_MODEL] : []), ...lacks];
}

/** The field that holds the agent's conversation, if it has one. */
export function conversationField({ graph }: Agent): string | undefined {
  const fields = graph.schema.messageFields;
  return fields.includes('messages') ? 'messages' : fields[0];
}

export interface Submitted {
  input?: unknown;
  message?: string;
}

/** Checks what a caller submitted against what the agent accepts, and gives it as an update. */
export function parseInput(agent: Agent, { input = {}, message }: Submitted): Update {
  const invalid = (why: string): GraphError => new GraphError('INVALID_UPDATE', why);
  const field = conversationField(agent);
  if (message !== undefined && !field) throw invalid(`Agent "${agent.name}" takes no "message". Send "input".`);
  const given = message !== undefined && field ? { [field]: [{ role: 'user', content: message }] } : input;
  const update = parseCallersUpdate(agent, given, 'The input');
  const isRequired = (name: string): boolean =>
    !agent.graph.schema.fields.get(name)?.rules.value.safeParse(undefined).success;
  const missing = agent.definition.input?.find((name) => !(name in update) && isRequired(name));
  if (missing) throw invalid(`The input lacks "${missing}".`);
  return update;
}

/** Its text, if the input is one message from the user and nothing else. Such an input answers a question put to them. */
export function userMessageIn(agent: Agent, input: Update): string | undefined {
  const [message, ...more] = listIn(input[conversationField(agent) ?? '']) as Message[];
  const isOnlyThat = Object.keys(input).length === 1 && more.length === 0;
  return isOnlyThat && message?.role === 'user' ? textOf(message) : undefined;
}

/** A caller may write only the agent's input fields. */
export function parseCallersUpdate({ graph, definition: { input } }: Agent, given: unknown, author: string): Update {
  const update = graph.schema.parseUpdate(given, author);
  const forbidden = input && Object.keys(update).find((name) => !input.includes(name));
  if (!forbidden) return update;
  throw new GraphError('INVALID_UPDATE', `${author} sets "${forbidden}", but may only set: ${input.join(', ')}.`);
}

export function outputOf({ graph, definition }: Agent, state: State): JsonObject {
  const isShown = (name: string): boolean =>
    definition.output?.includes(name) ?? !graph.schema.messageFields.includes(name);
  return Object.fromEntries(Object.entries(state).filter(([name]) => isShown(name)));
}

const DEFAULT_FALLBACK = 'Sorry, I could not finish this request.';

export function isLimit({ code }: Failure): boolean {
  return ['ROUND_LIMIT', 'TIME_LIMIT', 'TOKEN_LIMIT', 'COST_LIMIT'].includes(code);
}

export function fallbackReply(
  { definition: { fallback = DEFAULT_FALLBACK } }: Agent,
  state: State,
  error: Failure,
): string {
  try {
    return typeof fallback === 'string' ? fallback : String(fallback(state, error));
  } catch {
    // The run is failing already, and its own error matters more than this one.
    return DEFAULT_FALLBACK;
  }
}

/** What a failed run says. Without a declared fallback, only a spent budget or a guardrail has a reply. */
export function failedReply(agent: Agent, state: State, error: Failure): string | undefined {
  return agent.definition.fallback !== undefined || isLimit(error) || error.code === 'GUARDRAIL_BLOCKED'
    ? fallbackReply(agent, state, error)
    : undefined;
}

/** The update by which `ctx.postMessage` adds an assistant message. */
export function postedMessage(agent: Agent, content: string): Update {
  const field = conversationField(agent);
  if (!field) throw new GraphError('INVALID_UPDATE', `Agent "${agent.name}" has no messages() field to post to.`);
  return agent.graph.schema.parseUpdate({ [field]: [{ role: 'assistant', content }] }, 'The message');
}
