import type { State } from '../graph/changes.ts';
import { failureOf, GraphError, HoldpointError } from '../graph/errors.ts';
import { inputOf, nodeOf, outcomeOfError, outcomeOfReturn, outcomeOfUpdates, type Outcome } from '../graph/planner.ts';
import { runNested, type Execute } from '../graph/runner.ts';
import type { Task } from '../graph/shape.ts';
import type { Update } from '../graph/state-schema.ts';
import { CallError } from '../sdk/errors.ts';
import { backoffMs } from '../sdk/policies.ts';
import type { WaitKind } from '../sdk/runs.ts';
import type { AgentShape } from '../sdk/state-graph.ts';
import { askAgainIfUnusable } from './calls/unusable-result.ts';
import { createContext } from './create-context.ts';
import type { Execution } from './execution.ts';
import { isFinished, isUnsettled, type Call } from './journal.ts';
import { mismatch } from './replay/matching.ts';
import { Pause, type Ending, type Result, type NodePass } from './replay/node-pass.ts';
import { runPasses } from './replay/run-passes.ts';
import { DEFAULT_IDLE_MS, superviseRouting } from './supervision.ts';

/** A node that has returned may leave these behind, as the losers of a race. */
const MAY_BE_DROPPED: WaitKind[] = ['input', 'timer', 'event', 'run'];

interface NodeRun {
  execution: Execution;
  graph: AgentShape;
  task: Task;
  state: State;
  /** Empty for the step's own node. */
  path: string;
  /** Of the node that this one is nested in. */
  outer?: NodePass;
  /** A node that this one is nested in has a time-out. */
  isTimed?: boolean;
}

/** Runs a node under its time-out, retry policy and error route. Throws `Pause`, or the error that fails the step. */
export async function runNode(run: NodeRun): Promise<Outcome> {
  const { execution, graph, task, state, path } = run;
  const due = failedAttempts(run).at(-1)?.notBefore ?? 0;
  if (due > (execution.callLog?.now() ?? 0)) throw new Pause([{ kind: 'retry', until: due }]);

  const result = resultOf(run, await runInTime(run));
  let outcome: Outcome;
  if ('error' in result) {
    await askAgainIfUnusable(execution, path, result.error);
    outcome = await handleError(run, result.error);
  } else {
    try {
      outcome = await superviseRouting(execution.host, task.node, () =>
        typeof nodeOf(graph, task.node).body === 'function'
          ? outcomeOfReturn(graph, task.node, state, result.value)
          : outcomeOfUpdates(graph, task.node, state, result.value as Update[]),
      );
    } catch (error) {
      await askAgainIfUnusable(execution, path, error);
      throw error;
    }
  }

  const omitted = execution.callLog?.omittedEffect(path);
  if (omitted) throw execution.halt({ failure: mismatch(omitted, 'leaves it out') });
  return outcome;
}

async function runInTime(run: NodeRun): Promise<Ending> {
  const { execution, graph, task, state, path } = run;
  if (isStopped(run)) throw new Pause();
  const {
    body,
    options: { timeoutMs },
  } = nodeOf(graph, task.node);
  const input = inputOf(task, state);
  let cutOff: Call[] = [];
  function timedOut(): void {
    cutOff = execution.callLog?.calls.filter((call) => isUnsettled(call) && call.scope.startsWith(path)) ?? [];
    execution.stop(
      path,
      new HoldpointError('NODE_TIMEOUT', `Node "${task.node}" did not finish within ${timeoutMs} ms.`),
    );
  }
  const timer = timeoutMs === undefined ? undefined : setTimeout(timedOut, timeoutMs);
  const isTimed = run.isTimed === true || timeoutMs !== undefined;
  execution.nameNode(path, task.node);
  const ending = await runPasses(execution, path, (pass) => {
    limitIdleness(run, pass, isTimed);
    return execution.host.supervision.enter<unknown>(execution.authorAt(path), () =>
      typeof body === 'function'
        ? body(input, createContext(execution, pass, task))
        : runNested(graph, body, input, nestedExecutor(execution, pass, body, isTimed)),
    );
  }).finally(() => clearTimeout(timer));
  // An error route must not take an effect that was only slow for one that failed, so the node starts again with its result.
  if (cutOff.some(isFinished)) throw new Pause(ending.waits);
  return ending;
}

/** Stops a node that never settles. The default gives way to a limit on time that the author has set. */
function limitIdleness({ execution, task, path }: NodeRun, pass: NodePass, isTimed: boolean): void {
  const { workMs, idleMs = isTimed || workMs !== undefined ? undefined : DEFAULT_IDLE_MS } =
    execution.host.agent.limits;
  if (idleMs === undefined) return;
  pass.limitIdleness(idleMs, () => {
    const message = `Node "${task.node}" neither finished nor made a call for ${idleMs} ms. If it needs longer, raise the agent's "limits.idleMs".`;
    execution.stop(path, new HoldpointError('NODE_TIMEOUT', message));
  });
}

/** The node's result, unless it is held, or has left a call behind that must be seen through. */
function resultOf(run: NodeRun, { result, waits }: Ending): Result {
  const { execution, path } = run;
  if (isStopped(run)) throw new Pause(waits);
  const owesEffect = execution.callLog?.calls.some(
    (call) => isUnsettled(call) && call.scope.startsWith(path) && waits.some((wait) => wait.id === call.id),
  );
  const awaitsCall = result && 'value' in result && waits.some(({ kind }) => !MAY_BE_DROPPED.includes(kind));
  if (!result || owesEffect || awaitsCall) throw new Pause(waits);
  return result;
}

/** A stop from above is not this node's error to retry or to route. */
function isStopped({ execution, outer }: NodeRun): boolean {
  return execution.halted !== undefined || outer?.signal.aborted === true;
}

function failedAttempts({ execution, path }: NodeRun): Call[] {
  return execution.callLog?.calls.filter((call) => call.kind === 'attempt' && call.scope === path) ?? [];
}

async function handleError(run: NodeRun, error: unknown): Promise<Outcome> {
  const { execution, graph, task, path } = run;
  if (error instanceof GraphError) throw error;
  const failure = failureOf(error, task.node);
  const { retry = {} } = nodeOf(graph, task.node).options;
  // A failed call has had its own retries, and layers must not multiply them.
  if ((retry.attempts ?? 1) > 1 && !(error instanceof CallError)) {
    const callLog = await execution.open();
    const failures = failedAttempts(run).length + 1;
    const pauseMs = backoffMs(retry, failures);
    if (failures < (retry.attempts ?? 1) && execution.budget.backOff(pauseMs)) {
      const until = callLog.now() + pauseMs;
      const attempt = callLog.add({
        scope: path,
        kind: 'attempt',
        name: task.node,
        key: undefined,
        digest: '',
        args: null,
      });
      await execution.save(attempt, { status: 'failed', error: failure, attempts: failures, notBefore: until });
      throw new Pause([{ kind: 'retry', until }]);
    }
  }
  const routed = outcomeOfError(graph, task.node, failure);
  if (routed) return routed;
  throw error instanceof HoldpointError ? error : new HoldpointError(failure.code, failure.message, { cause: error });
}

/** Runs the nodes of a nested graph as calls of its step, so that a finished one does not run again. */
function nestedExecutor(execution: Execution, pass: NodePass, graph: AgentShape, isTimed: boolean): Execute {
  return (task, state, { round, position }) =>
    execution.track(pass, async () => {
      const key = `${round}.${position}`;
      const path = `${pass.path}${key}/`;
      const { call, callLog } = await execution.take(pass, {
        kind: 'node',
        name: task.node,
        key,
        digest: '',
        args: null,
      });
      if (call.status === 'succeeded') {
        callLog.passOver(path);
        return call.result as Outcome;
      }
      const result = await runNode({ execution, graph, task, state, path, outer: pass, isTimed }).catch(
        async (error: unknown) => {
          // So that the run's page can say where the step stopped. The call stays pending, since the node may run again.
          const failure = error instanceof Pause ? null : failureOf(error, task.node);
          const isOurs = !(execution.halted && 'abandoned' in execution.halted);
          if (isOurs && (callLog.isNew(call) || failure || call.error)) await execution.save(call, { error: failure });
          throw error;
        },
      );
      await execution.save(call, { status: 'succeeded', result, error: null });
      return result;
    });
}
