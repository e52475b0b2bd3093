/** What an end user may send and see: the conversation and the declared output, and nothing of tools. */
import { z } from 'zod';
import type { Submission } from '../engine/run-requests.ts';
import { listIn } from '../graph/changes.ts';
import type { JsonObject } from '../graph/json.ts';
import { textOf, type Message } from '../graph/messages.ts';
import { Refusal } from '../runtime/requests/refusal.ts';
import type { ListedRun, RunView } from '../runtime/runs/view.ts';
import type { RunEvent } from '../runtime/runs/watch-run.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { ThreadView } from '../runtime/threads/view.ts';
import { conversationField, outputOf, type Agent } from '../sdk/agent.ts';

/** An end user may not give a message an `id`, since that could replace an earlier message. */
const userMessage = z.strictObject({ role: z.literal('user'), content: z.unknown() });

/** A closed agent gets the same answer as one that does not exist, so a token cannot learn the names of staff's agents. */
export function agentOpenToUsers({ agents }: Runtime, name: string): Agent {
  const latest = agents.all.find((agent) => agent.name === name);
  if (latest?.definition.endUsers) return latest;
  const advice = 'An agent is closed to them unless it is defined with "endUsers: true".';
  throw new Refusal('missing', 'NOT_FOUND', `There is no such agent for end users. ${advice}`);
}

export function requireUserMessages(runtime: Runtime, { agent: name, input, message, priority }: Submission): void {
  if (priority !== undefined) throw new Refusal('forbidden', 'FORBIDDEN', 'An end user may not set a "priority".');
  const field = conversationField(agentOpenToUsers(runtime, name));
  const onlyMessages = z.strictObject({ [field ?? '']: z.array(userMessage).min(1) });
  if (field && (message !== undefined || onlyMessages.safeParse(input).success)) return;
  throw new Refusal('forbidden', 'FORBIDDEN', 'An end user may send only user messages, to an agent that takes them.');
}

export function listedRunForUser(run: ListedRun): ListedRun {
  const interrupts = run.interrupts.filter(({ to }) => to === 'user');
  const isTheirs = (id: string | undefined): boolean => interrupts.some((interrupt) => interrupt.id === id);
  return {
    ...run,
    interrupts,
    waitingFor: run.waitingFor.map((wait) => (isTheirs(wait.id) ? wait : { kind: wait.kind })),
    tool: null,
    outcome: null,
    paid: [],
    declined: [],
    effects: [],
    undo: run.undo && { status: run.undo.status, failures: [] },
    error: run.error && { code: run.error.code, message: 'The run failed.' },
    metadata: {},
  };
}

export function runForUser(run: RunView, { agents }: Runtime): RunView {
  const agent = agents.nearest(run.agent, run.version);
  return { ...listedRunForUser(run), input: {}, output: stateForUser(agent, run.output, []) };
}

export function eventForUser(event: RunEvent, runtime: Runtime): RunEvent {
  if (event.type === 'step')
    return {
      ...event,
      step: { ...event.step, sent: undefined, update: null, error: null, calls: [], earlierTries: [] },
    };
  return 'run' in event ? { ...event, run: runForUser(event.run, runtime) } : event;
}

export function threadForUser(thread: ThreadView, { agents }: Runtime): ThreadView {
  return { ...thread, state: threadStateForUser(agents.nearest(thread.agent, thread.version), thread.state) };
}

export function threadStateForUser(agent: Agent | undefined, state: Record<string, unknown>): Record<string, unknown> {
  return stateForUser(agent, state, [(agent && conversationField(agent)) ?? []].flat());
}

/**
 * An output that the agent has not declared is all of its working state, and so is not shown. Nor is that of an internal
 * agent, which is a tool's result.
 */
function stateForUser(
  agent: Agent | undefined,
  stored: Record<string, unknown>,
  conversations: string[],
): Record<string, unknown> {
  const state = stored as JsonObject;
  const declared = agent?.definition.output && !agent.isInternal ? Object.keys(outputOf(agent, state)) : [];
  const shown = (field: string): unknown =>
    agent?.graph.schema.messageFields.includes(field) ? spoken(listIn(state[field]) as Message[]) : state[field];
  return Object.fromEntries([...declared, ...conversations].map((field) => [field, shown(field)]));
}

export function spoken(messages: Message[]): Message[] {
  return messages
    .filter((message) => message.role === 'user' || (message.role === 'assistant' && textOf(message) !== ''))
    .map(({ id, role, content }) => ({ id, role, content }));
}
