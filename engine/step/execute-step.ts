import { failureOf, type Failure } from '../../graph/errors.ts';
import { deepFreeze } from '../../graph/json.ts';
import { checkRound, type Outcome } from '../../graph/planner.ts';
import { Execution, type Host } from '../execution.ts';
import { isFinished, type Ask, type Wait } from '../journal.ts';
import { Pause } from '../replay/node-pass.ts';
import { runNode } from '../run-node.ts';
import type { StepFacts } from './held-step.ts';

/** How soon the time limit is looked at again while the clock stands still for an effect. */
const MIN_RECHECK_MS = 20;

type StepResult = { workedMs: number } & (
  | { kind: 'done'; outcome: Outcome; hasLooseEnds: boolean }
  | { kind: 'paused'; waits: Wait[]; asks: Ask[] }
  | { kind: 'failed'; failure: Failure; cause?: unknown }
);

/** Runs a step's node once. Throws only if the step must be abandoned, with nothing said about it. */
export async function executeStep(host: Host, step: Pick<StepFacts, 'node' | 'task' | 'round'>): Promise<StepResult> {
  const task = deepFreeze({ ...step.task, node: step.node });
  const execution = new Execution(host, step.node);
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
    checkRound(step.round, host.agent.limits.rounds);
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
