/** Applies a tool's approval policy to a call's arguments. */
import { z } from 'zod';
import type { Json } from '../../graph/json.ts';
import {
  approvalPolicySchema,
  type ApprovalPolicy,
  type ApprovalTerms,
  type Facts,
} from '../../sdk/approval-policy.ts';
import { checkDefinition } from '../../sdk/errors.ts';
import type { Tool } from '../../sdk/tool.ts';

const shownToApprover = z.object({
  summary: z.string().nullable(),
  facts: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]).optional()),
});

export function policyFor(
  { name, definition: { approval = false } }: Tool,
  args: Json,
): ApprovalPolicy<unknown> | undefined {
  const policy = typeof approval === 'function' ? approval(args) : approval;
  if (typeof policy === 'boolean') return policy ? {} : undefined;
  // A function that forgot to return, or returned a promise, must not open the gate.
  checkDefinition(
    approvalPolicySchema,
    policy instanceof Promise ? 'a promise' : policy,
    `The approval policy of "${name}"`,
  );
  return policy;
}

/** What an approval of this call takes. `regardless` asks for one even where the policy does not. */
export function approvalTerms(tool: Tool, args: Json, regardless: boolean, known?: Facts): ApprovalTerms | undefined {
  const policy = policyFor(tool, args) ?? (regardless ? {} : undefined);
  if (!policy) return undefined;
  const shown = {
    summary: tool.definition.describe?.(args) ?? null,
    facts: { ...known, ...tool.definition.facts?.(args) },
  };
  checkDefinition(shownToApprover, shown, `What "${tool.name}" shows its approver`);
  return { ...termsOfPolicy(policy), ...shown };
}

/** A policy with its defaults. */
export function termsOfPolicy(policy: ApprovalPolicy<unknown>): Omit<ApprovalTerms, 'summary' | 'facts'> {
  const { approvers = 1, roles = ['approver', 'admin'], groups = [], requesterMayApprove = true } = policy;
  const { remindMs = null, escalateMs = null, expiresMs = null } = policy;
  return { required: approvers, roles, groups, requesterMayApprove, remindMs, escalateMs, expiresMs };
}
