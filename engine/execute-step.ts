import { failureOf, type Failure } from '../graph/errors.ts';
import { checkRound, type Outcome } from '../graph/planner.ts';
import type { Task } from '../graph/shape.ts';
import { askPerson, attemptCall } from './calls/send-call.ts';
import { toolOperation } from './calls/tool-operation.ts';
import { Execution, type Host } from './execution.ts';
import { isFinished, isUnsettled, type Ask, type Call, type Wait } from './journal.ts';
import { Pause } from './replay/node-pass.ts';
import { runNode } from './run-node.ts';

/** How soon the time limit is looked at again while the clock stands still for an effect. */
const MIN_RECHECK_MS = 20;

export type StepResult = { workedMs: number } & (
  | { kind: 'done'; outcome: Outcome; hasLooseEnds: boolean }
  | { kind: 'paused'; waits: Wait[]; asks: Ask[] }
  | { kind: 'failed'; failure: Failure; cause?: unknown }
);

/** Runs a step's node once. Throws only if the step must be abandoned, with nothing said about it. */
export async function executeStep(host: Host, task: Task, round: number): Promise<StepResult> {
  const execution = new Execution(host);
  const { budget } = execution;
  const abandon = (): void => void execution.halt({ abandoned: host.signal.reason });
  host.signal.addEventListener('abort', abandon);

  let timer: NodeJS.Timeout | undefined;
  function watchTime(): void {
    const spent = budget.checkTime();
    if (spent) execution.halt({ failure: spent });
    else if (budget.remainingMs < Infinity) timer = setTimeout(watchTime, Math.max(budget.remainingMs, MIN_RECHECK_MS));
  }

  try {
    checkRound(round, host.agent.limits.rounds);
    if (host.isRepeat) await execution.open();
    if (host.signal.aborted) abandon();
    watchTime();
    const outcome = await runNode({ execution, graph: host.agent.graph, task, state: host.state, path: '' });
    const hasLooseEnds = execution.callLog?.calls.some((call) => !isFinished(call)) ?? false;
    return { kind: 'done', outcome, hasLooseEnds, workedMs: budget.workedMs };
  } catch (error) {
    const { halted, asks } = execution;
    const { workedMs } = budget;
    if (halted && 'abandoned' in halted) throw halted.abandoned;
    if (halted) return { kind: 'failed', failure: halted.failure, workedMs };
    if (!(error instanceof Pause))
      return { kind: 'failed', failure: failureOf(error, task.node), cause: error, workedMs };
    const isAwaited = ({ call }: Ask): boolean => error.waits.some(({ id }) => id === (call.approval?.id ?? call.id));
    return { kind: 'paused', waits: error.waits, asks: [...asks.values()].filter(isAwaited), workedMs };
  } finally {
    clearTimeout(timer);
    host.signal.removeEventListener('abort', abandon);
  }
}

export interface Settling {
  /** A spent budget does not take back what a person approved. A cancel, or any other failure, does. */
  keepsApproved: boolean;
  /** The step keeps crashing its worker, so nothing more is sent. */
  givesUp: boolean;
}

/**
 * Sees the effects of an ending run through, from their records alone: the node does not run again.
 * Returns what they still wait for, which is nothing once all are settled.
 */
export async function settleEffects(host: Host, { keepsApproved, givesUp }: Settling): Promise<Wait[]> {
  const execution = new Execution(host);
  const callLog = await execution.open().catch(() => undefined);
  const isApproved = (call: Call): boolean =>
    call.effect !== null && call.status === 'pending' && call.approval?.status === 'approved';

  async function settle(call: Call): Promise<void> {
    const tool = host.agent.tools.get(call.name);
    if (callLog && tool && !givesUp) {
      const operation = toolOperation(tool, call, execution);
      await attemptCall({ execution, callLog, call, operation, signal: host.signal });
    } else if (isUnsettled(call)) await askPerson(execution, call);
  }

  const owed = callLog?.calls.filter((call) => isUnsettled(call) || (keepsApproved && isApproved(call))) ?? [];
  const results = await Promise.allSettled(owed.map(settle));
  if (execution.halted && 'abandoned' in execution.halted) throw execution.halted.abandoned;
  host.signal.throwIfAborted();
  return results.flatMap((result) => {
    if (result.status === 'fulfilled') return [];
    if (result.reason instanceof Pause) return result.reason.waits;
    throw result.reason;
  });
}
