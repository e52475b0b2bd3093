/** Each of these is inferred from the schema that the server checks or describes the same thing with. */
import type { z } from 'zod';
import type { answerSchema } from '../runtime/operations/answer.ts';
import type { decisionSchema } from '../runtime/operations/decide.ts';
import type { approvalFilterSchema } from '../runtime/views/approvals.ts';
import type { runFilterSchema } from '../runtime/views/runs.ts';
import type { stepFilterSchema } from '../runtime/views/steps.ts';

export type { WireEvent as RunEvent } from '../api/wire-events.ts';
export type { Submission } from '../runtime/operations/submit.ts';
export type { ApprovalView as Approval } from '../runtime/views/approvals.ts';
export type { Page } from '../runtime/views/page.ts';
export type { ListedRun, RunView as Run } from '../runtime/views/runs.ts';
export type { StepView as Step } from '../runtime/views/steps.ts';
export type { ThreadView as Thread } from '../runtime/views/threads.ts';

export type Answer = z.input<typeof answerSchema>;
export type Decision = z.input<typeof decisionSchema>;
export type RunFilter = Partial<z.output<typeof runFilterSchema>>;
export type StepFilter = Partial<z.output<typeof stepFilterSchema>>;
export type ApprovalFilter = Partial<z.output<typeof approvalFilterSchema>>;
