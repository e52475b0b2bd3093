/** The client's public types. Each is inferred from the server's own schema, so the two cannot drift apart. */
import type { z } from 'zod';
import type { decisionSchema } from '../runtime/approvals/decide-approval.ts';
import type { approvalFilterSchema } from '../runtime/approvals/view.ts';
import type { callRequestSchema } from '../runtime/calls/request-call.ts';
import type { answerSchema } from '../runtime/interrupts/answer-interrupt.ts';
import type { dayFilterSchema, ledgerFilterSchema } from '../runtime/ledger/view.ts';
import type { runFilterSchema } from '../runtime/runs/view.ts';
import type { stepFilterSchema } from '../runtime/steps/view.ts';

export type { WireEvent as RunEvent, WireMessage as ThreadEvent } from '../api/wire-events.ts';
export type { SentEvent as Event } from '../engine/events.ts';
export type { AllowanceView as Allowance } from '../runtime/allowances/view.ts';
export type { RequestedCall } from '../runtime/calls/request-call.ts';
export type { EventReceipt } from '../runtime/events/send-event.ts';
export type { DayTotal, Payment } from '../runtime/ledger/view.ts';
export type { Submission } from '../engine/run-requests.ts';
export type { ApprovalView as Approval } from '../runtime/approvals/view.ts';
export type { Page } from '../runtime/requests/paging.ts';
export type { ListedRun, RunView as Run } from '../runtime/runs/view.ts';
export type { StepView as Step } from '../runtime/steps/view.ts';
export type { ThreadView as Thread } from '../runtime/threads/view.ts';

export type Answer = z.input<typeof answerSchema>;
export type CallRequest = z.input<typeof callRequestSchema>;
export type Decision = z.input<typeof decisionSchema>;
export type RunFilter = Partial<Omit<z.output<typeof runFilterSchema>, 'metadata.NAME'>> & {
  metadata?: Record<string, string | number | boolean>;
};
export type LedgerFilter = Partial<z.output<typeof ledgerFilterSchema>>;
export type DayFilter = Partial<z.output<typeof dayFilterSchema>>;
export type StepFilter = Partial<z.output<typeof stepFilterSchema>>;
export type ApprovalFilter = Partial<z.output<typeof approvalFilterSchema>>;
