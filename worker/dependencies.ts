import type { Runtime } from '../runtime/runtime.ts';
import type { Claims } from './step/claim.ts';
import type { Committer } from './step/committer.ts';
import type { GroupedStatements } from './step/grouped-statements.ts';
import type { Seats } from './step/seats.ts';
import type { StepLoader } from './step/step-loader.ts';
import type { Supervisor } from './step/supervisor.ts';

/** What the steps of one worker share. */
export interface WorkerDependencies extends Runtime {
  /** Names the code that this worker runs. */
  revision: string;
  claims: Claims;
  seats: Seats;
  steps: StepLoader;
  committer: Committer;
  grouped: GroupedStatements;
  supervisor: Supervisor | undefined;
}
