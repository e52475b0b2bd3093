import type { Changes, State } from '../graph/changes.ts';
import { authorsFault, HoldpointError, messageOf } from '../graph/errors.ts';
import { textOf, type Message } from '../graph/messages.ts';
import { outcomeOfUpdates, type Outcome } from '../graph/planner.ts';
import { START } from '../graph/routing.ts';
import type { Update } from '../graph/state-schema.ts';
import { lacksOf, type Agent } from '../sdk/agent.ts';
import type { Models } from '../sdk/models/model.ts';
import { unansweredCalls } from '../sdk/tool-loop/history.ts';
import { closingResults } from './closing-results.ts';
import type { Call } from './journal.ts';

export interface Opening {
  agent: Agent;
  models: Models;
  state: State;
  input: Update;
  /** With `post` or `handedOff`, the input is kept and no node runs. */
  mode: 'run' | 'post' | 'handedOff';
  /** The thread's recorded tool calls that have one of these keys. */
  findCalls: (keys: string[]) => Promise<Call[]>;
}

/** A run's round 0: closes the tool calls that an earlier run left open, writes the input, and follows START's edges. */
export async function beginRun({ agent, models, state, input, mode, findCalls }: Opening): Promise<Outcome> {
  const lacks = mode === 'run' ? lacksOf(agent, models) : [];
  if (lacks.length > 0)
    throw new HoldpointError('NOT_SET_UP', `Agent "${agent.name}" cannot run yet. ${lacks.join(' ')}`);
  const { schema } = agent.graph;
  const updates: Update[] = [];
  for (const field of schema.messageFields) {
    const history = state[field] as Message[];
    const keys = unansweredCalls(history).map(({ key }) => key);
    if (keys.length === 0) continue;
    const recorded = new Map((await findCalls(keys)).map((call) => [call.key ?? '', call]));
    updates.push(schema.parseUpdate({ [field]: closingResults(history, recorded, agent.tools) }, 'A closing result'));
  }
  updates.push(input);
  const resets = mode === 'post' ? undefined : schema.resetsFor(state);
  if (mode === 'run') {
    const fresh = resets ? Object.freeze({ ...state, ...resets }) : state;
    const outcome = await outcomeOfUpdates(agent.graph, START, fresh, updates).catch((error: unknown) => {
      throw authorsFault(error, START);
    });
    return { ...outcome, resets };
  }
  if (mode === 'handedOff') updates.push(schema.parseUpdate(agent.definition.whenHandedOff ?? {}, '"whenHandedOff"'));
  return { node: START, updates, next: [], resets };
}

/** Brings a state that an older version of the agent wrote up to this one. */
export function migrateState(agent: Agent, stored: State, fromVersion: number): State {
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

/** The last thing that the assistant said in these changes. */
export function replyIn(changes: Changes, fields: string[]): string | undefined {
  const written = fields.flatMap((field) => {
    const change = changes[field];
    return !change || 'set' in change ? [] : (('append' in change ? change.append : change.merge) as Message[]);
  });
  const said = written.findLast((message) => message.role === 'assistant' && textOf(message) !== '');
  return said && textOf(said);
}
