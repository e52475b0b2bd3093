/** What the API sends and takes, for the dashboard. */
export type { KeyView } from '../runtime/operations/keys.ts';
export type { Submission } from '../runtime/operations/submit.ts';
export type { AgentView } from '../runtime/views/agents.ts';
export type { ApprovalView } from '../runtime/views/approvals.ts';
export type { AuditView } from '../runtime/views/audit.ts';
export type { BreakerView } from '../runtime/views/breakers.ts';
export type { CallView, PlacedCall } from '../runtime/views/calls.ts';
export type { FleetView } from '../runtime/views/fleet.ts';
export type { HandoffView } from '../runtime/views/handoffs.ts';
export type { Overview } from '../runtime/views/overview.ts';
export type { Page } from '../runtime/views/page.ts';
export type { ListedRun, RunView } from '../runtime/views/runs.ts';
export type { StepView } from '../runtime/views/steps.ts';
export type { ThreadView } from '../runtime/views/threads.ts';
export type { Permission } from './auth/principal.ts';
export type { Problem } from './problem.ts';
export type { Me } from './routes/me.ts';
