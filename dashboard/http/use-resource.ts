import { skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { transport } from './client.ts';

/** How often a page asks again for what can change under it. */
export const LIVE_MS = 2000;

interface Options<Result> {
  isLive?: boolean | ((latest: Result) => boolean);
  everyMs?: number;
}

/** Reads one path below `/v1`, with any query in it, or nothing while there is no path yet. */
export function useResource<Result>(
  path: string | null | undefined,
  { isLive = false, everyMs = LIVE_MS }: Options<Result> = {},
): UseQueryResult<Result> {
  return useQuery<Result>({
    queryKey: [path],
    queryFn: path ? ({ signal }) => transport.get<Result>(path, {}, signal) : skipToken,
    refetchOnWindowFocus: Boolean(isLive),
    refetchInterval: ({ state: { data } }) =>
      (typeof isLive === 'function' ? data !== undefined && isLive(data) : isLive) && everyMs,
  });
}
