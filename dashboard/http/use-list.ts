import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import { useLocation, useSearchParams } from 'react-router';
import type { Page } from '../../client/index.ts';
import { withQuery, type Query } from '../../client/transport.ts';
import { areComplete } from './filters.ts';
import { useResource } from './use-resource.ts';

const PAGE_SIZE = 25;

export interface List<Item> {
  query: UseQueryResult<Page<Item>>;
  /** It is not read, because a filter is incomplete. */
  isHeld: boolean;
  /** `previous` is absent on the first page, and `next` on the last. */
  previous?: () => void;
  next?: () => void;
}

/** One page of a list. Its cursor is in the URL, and those that led to it are in the browser's history. */
export function useList<Item>(path: string, filters: Query = {}, { isLive = true } = {}): List<Item> {
  const [params, setParams] = useSearchParams();
  const trail = (useLocation().state as string[] | null) ?? [];
  const cursor = params.get('cursor') || null;
  const isHeld = !areComplete(filters);
  const query = useResource<Page<Item>>(isHeld ? null : withQuery(path, { ...filters, cursor, limit: PAGE_SIZE }), {
    isLive,
  });
  const nextCursor = query.data?.nextCursor;

  function turnTo(to: string | undefined, state: string[]): void {
    const others = [...params].filter(([name]) => name !== 'cursor' && name !== 'id');
    setParams(to ? [...others, ['cursor', to]] : others, { state });
  }

  // A later page empties as its items are dealt with, while earlier pages may still have some.
  const isSpent = cursor !== null && query.data?.data.length === 0 && !query.isFetching;
  useEffect(() => {
    if (!isSpent) return;
    const others = [...params].filter(([name]) => name !== 'cursor');
    const before = trail.at(-1);
    setParams(before ? [...others, ['cursor', before]] : others, { state: trail.slice(0, -1), replace: true });
  });

  return {
    query,
    isHeld,
    previous: cursor ? () => turnTo(trail.at(-1), trail.slice(0, -1)) : undefined,
    next: nextCursor ? () => turnTo(nextCursor, [...trail, cursor ?? '']) : undefined,
  };
}
