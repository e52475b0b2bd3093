import { z } from 'zod';
import { callback, count, duration } from './policies.ts';

export interface ApprovalPolicy<Args> {
  /** How many different people must approve. The default is one. */
  approvers?: number;
  /** Who may decide. The default is both. */
  roles?: ApprovalTerms['roles'];
  /** Only members of one of these groups may decide, admins included. The default is anyone in `roles`. */
  groups?: readonly string[];
  /** Whether the person who submitted the run may be one of the approvers. The default is yes. */
  requesterMayApprove?: boolean;
  /** After how long an undecided request counts as overdue, and after how long as escalated. Staff and webhooks are told of both. */
  remindMs?: number;
  escalateMs?: number;
  /** How long the request stays open. An expired request is never carried out. */
  expiresMs?: number;
  /** Whether an approver may replace the arguments. The default is no. */
  editable?: boolean | ((edited: Args, requested: Args) => boolean);
  /** What an approver is told when `editable` refuses an edit. */
  editHint?: string;
}

export const groupName = z
  .string()
  .max(256)
  .regex(/^(?!\s)\P{C}+(?<!\s)$/u, 'must be a name with no space around it and no invisible character');

export const approvalPolicySchema = z
  .strictObject({
    approvers: count,
    roles: z.array(z.enum(['approver', 'admin'])).min(1),
    groups: z.array(groupName).min(1),
    requesterMayApprove: z.boolean(),
    remindMs: duration,
    escalateMs: duration,
    expiresMs: duration,
    editable: z.union([z.boolean(), callback]),
    editHint: z.string(),
  })
  .partial();

/** What an approver should know, by label. */
export type Facts = Record<string, string | number | boolean | null>;

/** What one request takes, once its policy has been applied to its arguments. */
export interface ApprovalTerms {
  required: number;
  roles: readonly ('approver' | 'admin')[];
  /** Empty where membership does not matter. */
  groups: readonly string[];
  requesterMayApprove: boolean;
  remindMs: number | null;
  escalateMs: number | null;
  facts: Facts;
  expiresMs: number | null;
  summary: string | null;
}
