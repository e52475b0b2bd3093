import type { Call } from '../../engine/journal.ts';
import { withdrawApprovals } from '../approvals/request-approval.ts';
import type { Write } from '../db/database.ts';
import { releaseSlots } from '../guards/slots.ts';
import { lockRun } from '../runs/lock-run.ts';
import { lockStep } from '../steps/claims.ts';
import { saveCall, type CallOwner } from './save-calls.ts';

/** Gives a call that was never sent its new arguments. Its approvals keep the old ones, and no longer count. */
export async function reviseCall(write: Write, owner: CallOwner, call: Call): Promise<void> {
  const run = await lockRun(write, owner.runId);
  await lockStep(write, owner);
  const stepIds = [owner.stepId];
  await withdrawApprovals(write, run, {
    stepIds,
    callId: call.id,
    actor: `node:${owner.node}`,
    because: 'arguments_changed',
  });
  await write.sql.$executeRaw`
    UPDATE approvals a SET superseded_args = c.args FROM calls c
    WHERE c.id = ${call.id}::uuid AND a.call_id = c.id AND a.superseded_args IS NULL`;
  await saveCall(write, { owner, call, isRevision: true });
  // A lock is named after the arguments.
  await releaseSlots(write, { stepIds, holderId: call.id });
}
