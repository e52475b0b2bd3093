import { withQuery, type Query } from '../../client/transport.ts';
import { areComplete } from './filters.ts';
import { useResource } from './use-resource.ts';

/** Counting reads every match, so a larger count is not kept up to date. */
const LARGEST_LIVE = 10_000;

/** How many items the list at this path has under these filters. */
export function useCount<Count extends { count: number }>(
  path: string,
  filters: Query,
  isLive: boolean,
): Count | undefined {
  return useResource<Count>(areComplete(filters) ? withQuery(`${path}/count`, filters) : null, {
    isLive: isLive && (({ count }) => count <= LARGEST_LIVE),
  }).data;
}
