/** What ran, derived from a run's recorded steps and calls. The waterfall and the graph draw this and nothing else. */
import type { CallView } from '../../api/types.ts';
import type { Step } from '../../client/index.ts';
import { stretchesOf, within, type Period, type Stretch } from './stretches.ts';

/** `caught` is a failure that the node's error route took. */
export type Mark = Step['status'] | 'caught';

/** One turn of a node: a step, or a node of a graph that is nested in one. */
export interface Visit {
  id: string;
  /** Its own, or the one that it is nested in. */
  step: Step;
  node: string;
  round: number;
  mark: Mark;
  /** The nodes that it chose, where they were recorded. */
  next: string[] | null;
  /** How often it has failed, whatever came of it afterwards. */
  failures: number;
  stretches: Stretch[];
  /** How its step had ended before each retry of the run. */
  earlierTries: { mark: Mark; stretches: Stretch[] }[];
  /** In the order in which they began. */
  parts: (Visit | TimedCall)[];
}

export interface TimedCall {
  call: CallView;
  stretches: Stretch[];
}

/** What the call of a nested node records as its result. */
interface NestedOutcome {
  next: { node: string }[];
  caught?: unknown;
}

/** A step's calls by the scope that they are shown in, and the time in which any of them can have run. */
interface Surroundings {
  step: Step;
  callsIn: Map<string, CallView[]>;
  earlierFailures: Map<string, number>;
  stretches: Stretch[];
  end: number;
}

const timeOr = (at: string | null, otherwise: number): number => (at ? Date.parse(at) : otherwise);
const scopeWithin = ({ scope, key }: Pick<CallView, 'scope' | 'key'>): string => `${scope}${key}/`;

export function traceOf(steps: Step[], now: number): Visit[] {
  return steps.map((step) => visitOfStep(step, now));
}

export function nestedIn({ parts }: Visit): Visit[] {
  return parts.filter((part) => 'node' in part);
}

function visitOfStep(step: Step, now: number): Visit {
  const end = timeOr(step.finishedAt, now);
  // Nothing is drawn between a failure and its retry.
  const beginnings = [step.createdAt, ...step.earlierTries.map(({ retriedAt }) => retriedAt)].map(Date.parse);
  const tries = [...step.earlierTries, step].map(({ startedAt, pauses, finishedAt }, index) => {
    const whole = { from: beginnings[index]!, to: timeOr(finishedAt, now) };
    const waits = pauses.map(({ from, to }) => ({ from: Date.parse(from), to: timeOr(to, whole.to) }));
    return stretchesOf(whole, timeOr(startedAt, whole.to), waits.length > 0 ? waits : waitsOfCalls(step, end));
  });
  const mark = step.status === 'succeeded' && step.error ? 'caught' : step.status;
  const earlierFailures = earlierFailuresOf(step);
  const parts = partsIn(
    '',
    { step, callsIn: byScope(step.calls), earlierFailures, stretches: tries.flat(), end },
    mark,
  );
  return {
    id: step.id,
    step,
    node: step.node,
    round: step.round,
    mark,
    next: step.next,
    failures: failuresOf(mark, parts) + (earlierFailures.get('') ?? 0),
    stretches: tries.at(-1)!,
    earlierTries: step.earlierTries.map(({ status }, index) => ({ mark: status, stretches: tries[index]! })),
    parts,
  };
}

/** How often each node had failed before the latest retry of the run, by the scope of its calls. */
function earlierFailuresOf({ earlierTries }: Step): Map<string, number> {
  const counts = new Map<string, number>();
  const count = (scope: string): void => void counts.set(scope, (counts.get(scope) ?? 0) + 1);
  for (const { status, failedCalls } of earlierTries) {
    if (status === 'failed') count('');
    for (const call of failedCalls) {
      if (call.kind === 'attempt') count(call.scope);
      else if (call.kind === 'node') count(scopeWithin(call));
    }
  }
  return counts;
}

/** For a step with no recorded pause, as are those that an earlier release stored. A wait that lost a race never ended. */
function waitsOfCalls({ calls, status }: Step, end: number): Period[] {
  const held = calls.filter(({ finishedAt }) => finishedAt !== null || status === 'waiting' || status === 'cancelled');
  return held.map((call) => ({ from: Date.parse(call.createdAt), to: waitedUntil(call, end) }));
}

function waitedUntil(call: CallView, end: number): number {
  const { kind, name, status, approvalId, createdAt, startedAt, finishedAt } = call;
  const onlyWaits = ['interrupt', 'sleep', 'event'].includes(kind) || (kind === 'run' && name === 'waitForRun');
  if (onlyWaits || status === 'unknown') return timeOr(finishedAt, end);
  return approvalId ? timeOr(startedAt ?? finishedAt, end) : Date.parse(createdAt);
}

/** A nested node is stored when it stops. Until then, its calls are shown in what is around it. */
function byScope(calls: CallView[]): Map<string, CallView[]> {
  const scopes = ['', ...calls.filter(({ kind }) => kind === 'node').map(scopeWithin)];
  const callsIn = new Map(scopes.map((scope) => [scope, [] as CallView[]]));
  for (const call of calls) {
    let { scope } = call;
    while (!callsIn.has(scope)) scope = scope.replace(/[^/]*\/?$/, '');
    if (call.kind !== 'once') callsIn.get(scope)!.push(call);
  }
  return callsIn;
}

function partsIn(scope: string, around: Surroundings, outer: Mark): Visit['parts'] {
  const calls = around.callsIn.get(scope) ?? [];
  const hasFailedNode = calls.some(({ kind, error }) => kind === 'node' && error);
  // A node that is unfinished in a graph that has ended is the one that failed, or was stopped by the one that did.
  const hasFailed = outer === 'failed' || outer === 'caught';
  const unfinished = hasFailed ? (hasFailedNode ? 'cancelled' : 'failed') : outer === 'succeeded' ? 'cancelled' : outer;

  return calls.map((call) => {
    const period = { from: Date.parse(call.createdAt), to: timeOr(call.finishedAt, around.end) };
    const sent = waitedUntil(call, around.end);
    const stretches = [
      ...within(around.stretches, { ...period, to: sent }, 'wait'),
      ...within(around.stretches, { ...period, from: sent }),
    ];
    return call.kind === 'node' ? visitOfNode({ call, stretches }, around, unfinished) : { call, stretches };
  });
}

function visitOfNode({ call, stretches }: TimedCall, around: Surroundings, unfinished: Mark): Visit {
  const outcome = call.status === 'succeeded' ? (call.result as NestedOutcome) : undefined;
  const mark = outcome ? (outcome.caught ? 'caught' : 'succeeded') : call.error ? 'failed' : unfinished;
  const parts = partsIn(scopeWithin(call), around, mark);
  return {
    id: call.id,
    step: around.step,
    node: call.name,
    // Its key is its round and its position.
    round: Number.parseInt(call.key ?? '', 10),
    mark,
    next: outcome?.next.map(({ node }) => node) ?? null,
    failures: failuresOf(mark, parts) + (around.earlierFailures.get(scopeWithin(call)) ?? 0),
    stretches,
    earlierTries: [],
    parts,
  };
}

function failuresOf(mark: Mark, parts: Visit['parts']): number {
  const attempts = parts.filter((part) => 'call' in part && part.call.kind === 'attempt');
  return attempts.length + Number(mark === 'failed' || mark === 'caught');
}
