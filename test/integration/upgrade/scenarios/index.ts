import { agents } from './agents.ts';
import { approvals } from './approvals.ts';
import { records } from './records.ts';
import type { Scenario } from './scenario.ts';
import { waits } from './waits.ts';

export const SCENARIOS: Scenario[] = [...waits, ...approvals, ...agents, ...records];
