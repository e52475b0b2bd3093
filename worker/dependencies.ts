import type { Runtime } from '../runtime/runtime.ts';
import type { Claims } from './step/claim.ts';
import type { GroupedWrites } from './step/grouped-writes.ts';
import type { Handover } from './step/step-cache.ts';
import type { Seats } from './step/concurrency-limit.ts';

/** What the steps of one worker share. */
export interface Crew extends Runtime {
  /** Names the code that this worker runs. */
  revision: string;
  claims: Claims;
  seats: Seats;
  handover: Handover;
  grouped: GroupedWrites;
}
