/** Makes a case of a stored run. It plays the whole thread, since earlier runs made the state that this one read. */
import { DEFAULT_ATTEMPTS } from '../../engine/calls/send-call.ts';
import { isPlainObject } from '../../graph/json.ts';
import type { Message } from '../../graph/messages.ts';
import { isOperator } from '../pattern.ts';
import {
  callsPattern,
  exactly,
  filled,
  modelAnswer,
  toolAnswers,
  unlessEmpty,
  type Answered,
  type Draft,
} from './draft.ts';
import type { History, PastRun } from './history.ts';
import { pastTurns } from './past-turns.ts';

type Call = PastRun['calls'][number];

/** Ids and times, which differ on each play unless they came from outside. */
const ID_OR_TIME = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/g;

export function caseFromRun(history: History): Draft {
  const { run, submitted, started, agents, hasModel } = history;
  const runs = [...submitted, ...started];
  const last = submitted.at(-1) ?? run;
  const calls = inPlayingOrder(runs);
  const toolCalls = calls.filter(({ kind }) => kind === 'tool');
  const modelCalls = calls.filter(({ kind }) => kind === 'model');
  const turns = pastTurns(history);

  const given = JSON.stringify([turns, [...toolCalls, ...modelCalls].map(({ result }) => result)]);
  const isStable = (value: unknown): boolean =>
    (JSON.stringify(value).match(ID_OR_TIME) ?? []).every((found) => given.includes(found));
  const stableFields = (fields: object, isKept: (value: unknown) => boolean = () => true): object | undefined =>
    filled(
      Object.fromEntries(
        Object.entries(fields)
          .filter(([name, value]) => !isOperator(name) && isStable(value) && isKept(value))
          .map(([name, value]) => [name, typeof value === 'object' && value !== null ? exactly(value) : value]),
      ),
    );
  const patternOf = (args: unknown): unknown =>
    isStable(args) ? exactly(args) : isPlainObject(args) ? stableFields(args) : undefined;
  const expected = (tool: string, args: unknown): object => ({ tool, args: patternOf(args) });

  const approvals = runs.flatMap((each) => each.approvals);
  const asked = toolCalls.map(({ name, args, approvalId }) =>
    expected(name, approvals.find(({ id }) => id === approvalId)?.requestedArgs ?? args),
  );
  const changing = new Set(runs.flatMap((each) => each.calls.filter((call) => countsAsEffect(call, each, agents))));
  const sent = toolCalls.filter((call) => changing.has(call) && call.attempts > 0);
  // Runs that work side by side make their calls in no fixed order.
  const isOrdered = started.length === 0 || asked.length === 0;
  const replies = [...submitted.map(({ reply }) => reply), ...calls.map((call) => postTo(run.threadId, call))];

  return {
    id: `run-${run.id}`,
    agent: run.agent,
    userId: run.userId ?? undefined,
    now: submitted[0]?.createdAt,
    // A cache hit is among the case's answers, so the trial must make that call and not hit a cache of its own.
    caches: false,
    turns,
    expect: filled({
      status: last.status,
      error: last.error?.code,
      output: stableFields(last.output, isCode),
      effects: sent.map(({ name, args }) => expected(name, args)),
    }),
    ifScripted: filled({
      path: submitted.flatMap(pathOf),
      calls: callsPattern(asked, isOrdered && !hasRefusedCall(modelCalls, toolCalls)),
      output: stableFields(last.output, (value) => !isCode(value)),
      started: started.map((each) => ({ agent: each.agent, status: each.status, path: pathOf(each) })),
      says: unlessEmpty(replies.filter((reply) => reply && isStable(reply))),
    }),
    // An agent may require a model that it did not ask.
    model:
      unlessEmpty(modelCalls.flatMap(answersOfModel)) ??
      (hasModel && last.error?.code !== 'NOT_SET_UP' ? [] : undefined),
    tools: toolAnswers(toolCalls.flatMap(answersOfTool), patternOf),
  };
}

/** The tool's present declaration counts too, since the case will be run against it. */
function countsAsEffect({ name, effect }: Call, run: PastRun, agents: History['agents']): boolean {
  const tool = agents.findLast((agent) => agent.name === run.agent)?.tools.find((each) => each.name === name);
  return Boolean(effect ?? tool?.effect);
}

function hasRefusedCall(modelCalls: Call[], toolCalls: Call[]): boolean {
  const asked = modelCalls
    .flatMap(({ result }) => (result as Message | null)?.tool_calls ?? [])
    .map((call) => call.function);
  const count = (calls: { name: string }[], name: string): number => calls.filter((call) => call.name === name).length;
  return asked.some(({ name }) => count(asked, name) > count(toolCalls, name));
}

/** Whether a value is an id, a number or the like, which a live model should get right too. Prose may differ. */
function isCode(value: unknown): boolean {
  return typeof value === 'string' ? /^[\w.-]*$/.test(value) : typeof value !== 'object' || value === null;
}

function pathOf({ steps }: PastRun): string[] {
  return steps.map(({ node }) => node);
}

/** Runs take turns as they did. The steps of one round once raced, and in a case go one after another. */
function inPlayingOrder(runs: PastRun[]): Call[] {
  const slots = runs.flatMap(({ calls }) => {
    const times = calls.map(({ createdAt }) => Date.parse(createdAt)).toSorted((one, other) => one - other);
    return calls.map((call, index) => ({ at: times[index] ?? 0, call }));
  });
  let ordered = slots.toSorted((one, other) => one.at - other.at).map(({ call }) => call);
  for (const step of runs.flatMap(({ steps }) => steps)) {
    const siblingCalls = callsOfSiblingRuns(step, runs);
    const places = new Set(siblingCalls);
    ordered = ordered.map((call) => (places.has(call) && siblingCalls.shift()) || call);
  }
  return ordered;
}

/** The runs that one step started raced too. In a case they take a step each in turn, until they first wait. */
function callsOfSiblingRuns({ calls }: PastRun['steps'][number], runs: PastRun[]): Call[] {
  const ids = calls.filter(({ name }) => name === 'startRun').map(({ result }) => isPlainObject(result) && result.id);
  const siblings = ids.flatMap((id) => runs.filter((run) => run.id === id));
  return siblings
    .filter((run) => run === siblings.find(({ threadId }) => threadId === run.threadId))
    .flatMap(({ steps }) => {
      const made = steps.flatMap((step, turn) => step.calls.map((call) => ({ turn, call })));
      const wait = made.findIndex(({ call }) => call.approvalId ?? ['interrupt', 'sleep'].includes(call.kind));
      return wait < 0 ? made : made.slice(0, wait + 1);
    })
    .toSorted((one, other) => one.turn - other.turn)
    .map(({ call }) => call);
}

function postTo(threadId: string, { kind, name, args }: Call): string | undefined {
  const post = kind === 'run' && name === 'postMessage' ? (args as { threadId: string; content: string }) : undefined;
  return post?.threadId === threadId ? post.content : undefined;
}

function answersOfModel({ status, result, error, isOutage }: Call): unknown[] {
  if (status === 'succeeded') return [modelAnswer(result as Message)];
  const answer = { error: { ...error, ...(isOutage && { transient: true }) } };
  return error ? Array.from({ length: isOutage ? DEFAULT_ATTEMPTS : 1 }, () => answer) : [];
}

function answersOfTool({ name: tool, args, status, result, error, isOutage, attempts }: Call): Answered[] {
  if (status === 'succeeded') return [{ tool, args, answer: { result } }];
  const wasNeverSent = attempts === 0 && !isOutage;
  if (wasNeverSent) return [];
  const transient = isOutage || status !== 'failed';
  const answer = { error: { code: 'TOOL_FAILED', ...error, ...(transient && { transient }) } };
  return Array.from({ length: transient ? Math.max(attempts, 1) : 1 }, () => ({ tool, args, answer }));
}
