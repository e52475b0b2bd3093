import type { Runtime } from '../../runtime/runtime.ts';
import { catchUp } from '../../runtime/search/index-runs.ts';
import { sweepPause, type Chore } from './chore.ts';

/** A search indexes whatever this has not, so this only keeps that part small. */
export function searchIndexChore(runtime: Runtime): Chore {
  const everyMs = 3 * sweepPause(runtime);
  return { name: 'index runs', everyMs, run: async () => !(await catchUp(runtime, everyMs)) };
}
