import type { RefundRequest } from 'holdpoint/agents';
import type { ApprovalView } from '../../../api/types.ts';
import { clientOf } from '../../support/client.ts';
import { personWith } from '../../support/people.ts';
import { unlessDone } from '../rig/member.ts';
import type { Case, Intent } from './cases.ts';
import type { Ask } from './cluster.ts';

export interface Approver {
  name: string;
  key: string;
}

export function enrolApprovers(ask: Ask): Promise<Approver[]> {
  const enrol = async (name: string) => ({ name, key: (await ask((api) => personWith(api, 'approver', name))).key });
  return Promise.all(['ana', 'ben'].map(enrol));
}

/**
 * One person decides what they read. Another signs only if Holdpoint still asks, so an approval that it takes for
 * complete too early stays short of signatures.
 */
export async function decide(ask: Ask, approvers: Approver[], each: Case, approvalId: string) {
  const approval = await ask((api) => api.get<ApprovalView>(`/v1/approvals/${approvalId}`));
  if (approval.status !== 'pending') return;
  const { revision, decisions, isRestored } = approval;
  const signed = decisions.filter((decision) => decision.revision === revision).map(({ by }) => by);
  const person = approvers.find(({ name }) => !signed.includes(name));
  if (!person) throw new Error(`Everyone has signed approval ${approvalId}, and it is still pending.`);
  const send = (decision: 'approve' | 'reject', args?: RefundRequest) =>
    ask((api) => clientOf(api.url, person.key).decide(approvalId, decision, { revision, args }));

  const intent = isRestored ? each.intentAfterRestore : each.intent;
  const read = approval.args as RefundRequest;
  each.isApproved = intent !== 'reject';
  if (intent === 'reject') {
    await send('reject').catch(unlessDone);
    return;
  }
  if (intent === 'try to raise') {
    // A payout allows no edit at all, so there even a lower sum must be refused.
    const amount = read.amount + (each.agent === 'refund' ? 1 : -1);
    await send('approve', { ...read, amount }).then(
      () => (each.isForbiddenEditAccepted = true),
      (error: Error) => error.message.includes('EDIT_NOT_ALLOWED') || unlessDone(error),
    );
  }

  const isLastToSign = signed.length + 1 >= approval.required;
  const amount = revision === 1 ? loweredSum(intent, each.order.total, isLastToSign) : undefined;
  const edit = amount === undefined ? undefined : { ...read, amount };
  each.signatures.push({ approvalId, by: person.name, args: edit ?? read });
  await send('approve', edit).catch(unlessDone);
}

function loweredSum(intent: Intent, total: number, isLastToSign: boolean) {
  if (intent === 'lower' || (intent === 'sign, then lower' && isLastToSign)) return Math.floor(total / 3);
  return intent === 'lower further' ? Math.floor(total / 4) : undefined;
}
