import { dueApprovals, expireApproval, markOverdue } from '../../runtime/approvals/deadlines.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { SWEEP_BATCH } from './chore.ts';

/** Records the reminders and escalations that are due, and ends the approvals that nobody decided in time. */
export async function expireApprovals({ db, writer }: Runtime): Promise<boolean> {
  const overdue = await writer.statement('upkeep', (write) => markOverdue(write, SWEEP_BATCH));
  const due = await dueApprovals(db, SWEEP_BATCH);
  for (const approval of due) await writer.transaction('approval.expire', (write) => expireApproval(write, approval));
  return overdue === SWEEP_BATCH || due.length === SWEEP_BATCH;
}
