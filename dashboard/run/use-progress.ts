import { skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Page, Run, Step } from '../../client/index.ts';
import { holdpoint } from '../http/client.ts';
import { LIVE_MS } from '../http/use-resource.ts';
import { traceOf, type Visit } from '../trace/trace.ts';

export interface Progress {
  run: Run;
  steps: Step[];
  trace: Visit[];
  pages: Page<Step>[];
}

/** A run with all its steps, kept up to date until it ends. */
export function useProgress(id: string | null | undefined): UseQueryResult<Progress> {
  return useQuery<Progress>({
    queryKey: ['progress', id],
    queryFn: id
      ? ({ client, queryKey, signal }) => read(id, client.getQueryData<Progress>(queryKey)?.pages ?? [], signal)
      : skipToken,
    refetchInterval: ({ state: { data } }) => data?.run.finishedAt === null && LIVE_MS,
  });
}

async function read(id: string, known: Page<Step>[], signal: AbortSignal): Promise<Progress> {
  // Read first, so that a run that is seen to have ended has no step still to come.
  const run = await holdpoint.runs.get(id, { signal });
  // A full page of steps that have succeeded cannot change.
  const firstOpen = known.findIndex(
    ({ data, nextCursor }) => !nextCursor || data.some(({ status }) => status !== 'succeeded'),
  );
  const pages = known.slice(0, firstOpen);
  do pages.push(await holdpoint.runs.steps(id, { cursor: pages.at(-1)?.nextCursor ?? undefined }, { signal }));
  while (pages.at(-1)?.nextCursor);
  const steps = pages.flatMap(({ data }) => data);
  return { run, pages, steps, trace: traceOf(steps, Date.now()) };
}
