import { skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { get } from './request.ts';

/** How often a page asks again for what can change under it. */
export const LIVE_MS = 2000;

interface Options<Result> {
  isLive?: boolean | ((latest: Result) => boolean);
  everyMs?: number;
}

/** Reads one URL of the API, or nothing while there is no URL yet. */
export function useResource<Result>(
  url: string | null | undefined,
  { isLive = false, everyMs = LIVE_MS }: Options<Result> = {},
): UseQueryResult<Result> {
  return useQuery<Result>({
    queryKey: [url],
    queryFn: url ? ({ signal }) => get<Result>(url, signal) : skipToken,
    refetchOnWindowFocus: Boolean(isLive),
    refetchInterval: ({ state: { data } }) =>
      (typeof isLive === 'function' ? data !== undefined && isLive(data) : isLive) && everyMs,
  });
}
