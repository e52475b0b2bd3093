import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { messageOf } from '../../graph/errors.ts';
import type { ApprovalTerms } from '../../sdk/approval-policy.ts';
import type { CallOptions } from '../../sdk/context.ts';
import { checkDefinition, ToolError } from '../../sdk/errors.ts';
import type { Tool } from '../../sdk/tool.ts';
import type { Execution } from '../execution.ts';
import type { AllowanceClaim, Call, CallApproval } from '../journal.ts';
import { Pause } from '../replay/node-pass.ts';
import { claimOf, type Allowed } from './allowance.ts';
import { approvalTerms } from './approval-terms.ts';
import { failUnsent } from './send-call.ts';

type Known = Pick<CallOptions<unknown>, 'facts' | 'minApprovers' | 'waitForApproval'>;

const approverCount = z.int().nonnegative().optional();

interface Gate {
  terms: ApprovalTerms;
  claim: AllowanceClaim | undefined;
}

/** Returns when the call may be sent, or has failed for want of an approval. */
export async function passGate(
  execution: Execution,
  tool: Tool,
  call: Call,
  known: Known,
): Promise<Allowed | undefined> {
  if (!call.approval) {
    const decide = (): Gate | undefined => gateOf(execution, tool, call, known);
    // A policy, and what it shows its approver, are an author's code.
    const gate = tool.definition.approval
      ? await execution.host.supervision.enter(execution.authorAt(call.scope, tool.name), decide)
      : decide();
    if (!gate) return undefined;
    const { terms, claim } = gate;
    const waits = known.waitForApproval !== false;
    const unasked = {
      code: 'APPROVAL_NEEDED',
      message: `"${tool.name}" needs an approval, so it was not carried out.`,
    };
    const askInstead = (): Promise<never> =>
      waits ? askForApproval(execution, call, terms) : Promise.reject(new ToolError(unasked.code, unasked.message));
    if (claim && (await execution.record((journal) => journal.allows(claim)))) return { claim, askInstead };
    await (waits ? askInstead() : failUnsent(execution, call, unasked));
    return undefined;
  }
  const { id, status, expiresAt } = call.approval;
  if (status === 'pending') throw new Pause([{ kind: 'approval', id, until: expiresAt ?? undefined }]);
  if (status !== 'approved') await failUnsent(execution, call, refusal(tool, call.approval));
  return undefined;
}

async function askForApproval(execution: Execution, call: Call, terms: ApprovalTerms): Promise<never> {
  await execution.checkBudget();
  call.approval = { id: uuid(), status: 'pending', args: call.args, expiresAt: null, comment: null };
  execution.asks.set(call.id, { call, terms });
  throw new Pause([{ kind: 'approval', id: call.approval.id }]);
}

function gateOf(execution: Execution, tool: Tool, call: Call, { facts, minApprovers }: Known): Gate | undefined {
  try {
    checkDefinition(approverCount, minApprovers, 'Its "minApprovers"');
    const regardless = Boolean(minApprovers) || (execution.host.isFork && call.effect !== null);
    const terms = approvalTerms(tool, call.args, regardless, facts);
    if (!terms) return undefined;
    const claim = regardless ? undefined : claimOf(tool, call, execution.host.identity);
    return { terms: { ...terms, required: Math.max(terms.required, minApprovers ?? 0) }, claim };
  } catch (error) {
    if (error instanceof ToolError) throw error;
    // A `catch` or an error route would take a broken policy for a tool that is down, and nobody would hear of it.
    throw execution.fail('INVALID_DEFINITION', `The approval policy of "${tool.name}" failed. ${messageOf(error)}`);
  }
}

function refusal({ name }: Tool, { status, comment }: CallApproval): NonNullable<Call['error']> {
  if (status === 'expired')
    return { code: 'APPROVAL_EXPIRED', message: `Nobody approved "${name}" in time, so it was not carried out.` };
  const message = `"${name}" was not approved, so it was not carried out.${comment ? ` Reason: ${comment}` : ''}`;
  return { code: 'APPROVAL_REJECTED', message };
}
