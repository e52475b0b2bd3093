/**
 * Runs a node's code until an ending can be believed. That takes more than one pass in two rare cases:
 *
 * - The node was given a record by its order, and that has proved wrong.
 * - It has stalled: a new effect waits for an earlier one that the node has not asked for again. Either the node has left
 *   that one out, or a branch of it is still busy with work of its own. The next pass is watched and unwound, which
 *   shows which it is. Time decides only when to look.
 */
import type { Execution } from '../execution.ts';
import type { Ending, NodePass } from './node-pass.ts';
import { PromiseWatch } from './promise-watch.ts';

const FIRST_PATIENCE_MS = 100;
/** A promise that nothing will ever settle looks like a branch at work. This keeps it from holding a worker for good. */
const MAX_SILENCE_MS = 300_000;

type Body = (pass: NodePass) => unknown;

export async function runPasses(execution: Execution, path: string, body: Body): Promise<Ending> {
  let patienceMs = FIRST_PATIENCE_MS;
  let watch: PromiseWatch | undefined;
  try {
    for (;;) {
      const pass = execution.newPass(path, { patienceMs, watch });
      const ending = await pass.run(() => body(pass));
      const { callLog } = execution;
      if (!callLog || pass.signal.aborted) return ending;
      if (callLog.guesses.doubtful(path).length === 0) {
        if (!ending.stall) return ending;
        if (watch) {
          const stalledAt = performance.now();
          const isAlive = patienceMs < MAX_SILENCE_MS && (await pass.hasLiveBranch(MAX_SILENCE_MS));
          if (pass.signal.aborted) return { result: { error: pass.signal.reason }, waits: ending.waits };
          if (!isAlive) return concluded(execution, ending.stall, ending);
          patienceMs = 2 * (patienceMs + performance.now() - stalledAt);
          watch.close();
        }
        watch = new PromiseWatch();
      }
      callLog.rewind(path);
    }
  } finally {
    watch?.close();
  }
}

/** A branch that is paused may yet lead to the effect. With none, the node has left it out. */
function concluded(execution: Execution, failure: NonNullable<Ending['stall']>, { waits }: Ending): Ending {
  if (waits.length === 0) throw execution.halt({ failure });
  return { result: undefined, waits };
}
