import type { Runtime } from '../runtime/runtime.ts';
import type { Commit } from '../runtime/store/commit-steps.ts';
import type { ReadyStep } from '../runtime/store/load-steps.ts';
import type { Claims } from './claim.ts';
import type { Seats } from './seats.ts';

/** What the steps of one worker share. */
export interface Crew extends Runtime {
  /** Names the code that this worker runs. */
  revision: string;
  claims: Claims;
  seats: Seats;
  loadStep(id: string): Promise<ReadyStep | undefined>;
  /** Resolves to false if the step needs its run's lock, or is no longer ours. */
  commitStep(commit: Commit): Promise<boolean>;
}
