/** A run's round 0. It runs no node: it takes the input in, and decides whether the agent or a person goes on. */
import type { State } from '../../graph/changes.ts';
import { authorsFault, HoldpointError, messageOf } from '../../graph/errors.ts';
import type { Message } from '../../graph/messages.ts';
import { outcomeOfUpdates, type Outcome } from '../../graph/planner.ts';
import { START } from '../../graph/routing.ts';
import type { Update } from '../../graph/state-schema.ts';
import { fallbackReply, lacksOf, type Agent } from '../../sdk/agent.ts';
import { unansweredCalls } from '../../sdk/tool-loop/history.ts';
import { superviseRouting } from '../supervision.ts';
import { closingResults } from './closing-results.ts';
import { succeed, type StepEnding } from './end-step.ts';
import type { HeldStep } from './held-step.ts';

export async function openRun(held: HeldStep): Promise<StepEnding> {
  const { agent, step, checkpoint } = held;
  if (checkpoint.seq > 0 && checkpoint.version < agent.version)
    held.state = migrateState(agent, checkpoint.state, checkpoint.version);

  const isHandedOff = step.opening?.isHandedOff ?? false;
  const reply = step.isPost || isHandedOff ? undefined : await divertIfBroken(held);
  const runsNodes = !step.isPost && !isHandedOff && reply === undefined;
  const updates = [...(await closeOpenCalls(held)), step.opening?.input ?? {}];
  const outcome = runsNodes ? await followStart(held, updates) : storeInputOnly(held, updates);
  // A thread that staff have keeps its masked messages, whatever was found in them.
  const hits = (step.task?.hits ?? []).map((hit) => (runsNodes ? hit : ({ ...hit, action: 'redact' } as const)));
  return succeed(held, { outcome, reply }, { side: step.isPost ? 'output' : 'input', hits });
}

/** Hands the thread to staff if the agent's breaker is open, and then returns what to tell the user. */
async function divertIfBroken(held: HeldStep): Promise<string | undefined> {
  const { agent, state } = held;
  const { breaker } = agent.definition;
  if (!breaker) return undefined;
  const code = 'BREAKER_OPEN';
  const message = `Agent "${agent.name}" did not take this run, because its circuit breaker is open.`;
  const isDiverted = await held.divert({ name: `agent:${agent.name}`, breaker }, { reason: code, summary: message });
  return isDiverted ? fallbackReply(agent, state, { code, message }) : undefined;
}

/** Gives a result to each tool call that an earlier run left unanswered, since a model refuses a history with one. */
async function closeOpenCalls(held: HeldStep): Promise<Update[]> {
  const { graph, tools } = held.agent;
  const updates: Update[] = [];
  for (const field of graph.schema.messageFields) {
    const history = held.state[field] as Message[];
    const keys = unansweredCalls(history).map(({ key }) => key);
    if (keys.length === 0) continue;
    const recorded = new Map((await held.findCalls(keys)).map((call) => [call.key ?? '', call]));
    updates.push(graph.schema.parseUpdate({ [field]: closingResults(history, recorded, tools) }, 'A closing result'));
  }
  return updates;
}

async function followStart({ agent, host, state }: HeldStep, updates: Update[]): Promise<Outcome> {
  const lacks = lacksOf(agent, host.models);
  if (lacks.length > 0)
    throw new HoldpointError('NOT_SET_UP', `Agent "${agent.name}" cannot run yet. ${lacks.join(' ')}`);
  const resets = agent.graph.schema.resetsFor(state);
  const fresh = resets ? Object.freeze({ ...state, ...resets }) : state;
  const outcome = await superviseRouting(host, START, () => outcomeOfUpdates(agent.graph, START, fresh, updates)).catch(
    (error: unknown) => {
      throw authorsFault(error, START);
    },
  );
  return { ...outcome, resets };
}

/** The outcome of a posted message, or of a run on a thread that staff have. */
function storeInputOnly({ agent, step, state }: HeldStep, updates: Update[]): Outcome {
  if (step.isPost) return { node: START, updates, next: [] };
  const { schema } = agent.graph;
  const marked = schema.parseUpdate(agent.definition.whenHandedOff ?? {}, '"whenHandedOff"');
  return { node: START, updates: [...updates, marked], next: [], resets: schema.resetsFor(state) };
}

/** Brings a state that an older version of the agent wrote up to this one. */
function migrateState(agent: Agent, stored: State, fromVersion: number): State {
  const { migrate = (state): object => state } = agent.definition;
  try {
    return agent.graph.schema.parseState(migrate(stored, fromVersion));
  } catch (error) {
    const misfit = `The thread's state is of version ${fromVersion}, and does not fit version ${agent.version} of "${agent.name}"`;
    throw new HoldpointError(
      'STATE_MISMATCH',
      `${misfit} (${messageOf(error)}). Declare or mend the agent's "migrate".`,
    );
  }
}
