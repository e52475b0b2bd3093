/**
 * A run that fails or is cancelled ends in two moves. First it is marked as ending: nothing new may be sent, and every step
 * closes that owes nothing. A step with an effect under way stays open until it has written down how that ended, and the
 * last step to close gives the run its status. If the run has effects to undo, one more step does that first.
 */
import type { Failure } from '../../graph/errors.ts';
import { isLimit } from '../../sdk/agent.ts';
import { askAfterRestore, askPerson, attemptCall, isInDoubt } from '../calls/send-call.ts';
import { describeEffect, effectNow, toolOperation } from '../calls/tool-operation.ts';
import { Execution, type Host } from '../execution.ts';
import { isUnsettled, type Call, type Wait } from '../journal.ts';
import { Pause } from '../replay/node-pass.ts';

/** A spent budget does not take back what a person approved. A cancel, or any other failure, does. */
export function keepsApproved(error: Failure | null): boolean {
  return error !== null && isLimit(error);
}

/** An effect that changed the world, or may have. */
export function mayHaveActed(call: Call): boolean {
  return isUnsettled(call) || (call.effect !== null && call.status === 'succeeded');
}

function isApproved({ effect, status, approval }: Call): boolean {
  return effect !== null && status === 'pending' && approval?.status === 'approved';
}

/**
 * Whether a step stays open when its run begins to end. The approvals that the run does not keep have been withdrawn.
 * `isReady` says that its node has yet to see the latest of its calls.
 */
export function owesEffect(calls: Call[], { isReady, isRestored }: { isReady: boolean; isRestored: boolean }): boolean {
  const mayBeLost = (call: Call): boolean => call.effect !== null && call.status === 'pending' && !call.isResolved;
  return calls.some(
    (call) =>
      isUnsettled(call) || isApproved(call) || (isReady && mayHaveActed(call)) || (isRestored && mayBeLost(call)),
  );
}

export interface CancelTarget {
  isOpen: boolean;
  ending: 'failed' | 'cancelled' | null;
  mayHaveSent: boolean;
  isUndoing: boolean;
}

/**
 * What a cancel does to a run. With `unlessSent`, one that may have sent an effect is left to finish. A failing run only
 * loses the approvals that it had kept. `isStopped` says that the run is cancelled with nothing sent.
 */
export function planCancel(
  { isOpen, ending, mayHaveSent, isUndoing }: CancelTarget,
  unlessSent: boolean,
): { action: 'cancel' | 'withdraw' | 'nothing'; isStopped: boolean } {
  if (isOpen && !ending && !(unlessSent && mayHaveSent)) return { action: 'cancel', isStopped: !mayHaveSent };
  const action = isOpen && ending === 'failed' && !isUndoing ? 'withdraw' : 'nothing';
  return { action, isStopped: ending === 'cancelled' && !mayHaveSent };
}

interface Settling {
  node: string;
  keepsApproved: boolean;
  /** The step keeps crashing its worker, so nothing more is sent. */
  givesUp: boolean;
}

/**
 * Sees the effects of an ending run through, from their records alone: the node does not run again.
 * Returns what they still wait for, which is nothing once all are settled.
 */
export async function settleEffects(host: Host, how: Settling): Promise<Wait[]> {
  const execution = new Execution(host, how.node);
  const callLog = await execution.open().catch(() => undefined);

  async function settle(call: Call): Promise<void> {
    const tool = host.agent.tools.get(call.name);
    const mustFinish = isUnsettled(call) || (how.keepsApproved && isApproved(call));
    if (mustFinish && callLog && tool && !how.givesUp) {
      call.effect = effectNow(call, tool) ?? call.effect;
      if (call.status === 'pending') await describeEffect(execution, tool, call);
      const operation = toolOperation(tool, call, execution);
      await attemptCall({ execution, callLog, call, operation, signal: host.signal });
    } else if (isUnsettled(call)) await askPerson(execution, call);
    else if (call.status === 'pending' && isInDoubt(execution, call))
      await askAfterRestore(execution, call, 'Its run is now ending.');
  }

  const results = await Promise.allSettled((callLog?.calls ?? []).map(settle));
  if (execution.halted && 'abandoned' in execution.halted) throw execution.halted.abandoned;
  host.signal.throwIfAborted();
  return results.flatMap((result) => {
    if (result.status === 'fulfilled') return [];
    if (result.reason instanceof Pause) return result.reason.waits;
    throw result.reason;
  });
}
