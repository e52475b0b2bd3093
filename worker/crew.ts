import type { Runtime } from '../runtime/runtime.ts';
import type { Claims } from './claim.ts';
import type { GroupedWrites } from './grouped-writes.ts';
import type { Handover } from './handover.ts';
import type { Seats } from './seats.ts';

/** What the steps of one worker share. */
export interface Crew extends Runtime {
  /** Names the code that this worker runs. */
  revision: string;
  claims: Claims;
  seats: Seats;
  handover: Handover;
  grouped: GroupedWrites;
}
