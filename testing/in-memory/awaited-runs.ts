import type { InMemoryRun } from './run.ts';

/** The calls by which a run's open steps wait for other runs. */
function waitsForRuns({ openSteps }: InMemoryRun): { runId: unknown; isTimed: boolean }[] {
  return openSteps
    .flatMap(({ journal }) => [...journal.calls.values()])
    .filter(({ kind, name, status }) => kind === 'run' && name === 'waitForRun' && status === 'pending')
    .map(({ args, notBefore }) => ({ runId: args, isTimed: notBefore !== null }));
}

export function awaitedChildren(parent: InMemoryRun, runs: InMemoryRun[]): InMemoryRun[] {
  const awaited = new Set(waitsForRuns(parent).map(({ runId }) => runId));
  return runs.filter(({ id, origin }) => origin.parent?.runId === parent.id && awaited.has(id));
}

/** A run ends only after those that it waits for with no time-out, and after those before it on its thread. */
export function endsOnlyAfter(run: InMemoryRun, other: InMemoryRun, runs: InMemoryRun[]): boolean {
  const first = new Set([run]);
  for (const each of first) {
    const awaited = new Set(waitsForRuns(each).flatMap(({ runId, isTimed }) => (isTimed ? [] : [runId])));
    const ahead = each.thread.runs.slice(0, each.thread.runs.indexOf(each));
    for (const earlier of [...ahead, ...runs.filter(({ id }) => awaited.has(id))])
      if (!earlier.hasEnded) first.add(earlier);
  }
  return first.has(other);
}
