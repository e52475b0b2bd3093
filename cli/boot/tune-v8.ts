import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';

/** V8's defaults suit a browser's tab. These suit a server. */
export function tuneV8(): void {
  // On a large machine, the heap would grow to four times what is live before it is collected.
  setFlagsFromString('--heap-growing-percent=50');
  // With no core to spare, the helper threads mostly wait for each other.
  if (availableParallelism() <= 2) setFlagsFromString('--no-parallel-scavenge');
  // A lull of seconds would shrink the heap and drop the optimised code, so each burst would start cold.
  // Node 20 lacks this flag, and `--no-memory-reducer` is read only before V8 starts.
  if (Number.parseInt(process.versions.node) >= 22) setFlagsFromString('--memory-reducer-gc-count=0');
}
