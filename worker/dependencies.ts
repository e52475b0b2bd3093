import type { Runtime } from '../runtime/runtime.ts';
import type { Claims } from './step/claim.ts';
import type { ConcurrencyLimit } from './step/concurrency-limit.ts';
import type { GroupedWrites } from './step/grouped-writes.ts';
import type { StepCache } from './step/step-cache.ts';
import type { Supervisor } from './step/supervisor.ts';

/** What the steps of one worker share. */
export interface WorkerDependencies extends Runtime {
  /** Names the code that this worker runs. */
  revision: string;
  claims: Claims;
  concurrency: ConcurrencyLimit;
  stepCache: StepCache;
  grouped: GroupedWrites;
  supervisor: Supervisor | undefined;
}
