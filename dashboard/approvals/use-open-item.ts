import { useEffect, useRef } from 'react';
import { useLocation, useNavigate, useSearchParams, type To } from 'react-router';
import type { List } from '../http/use-list.ts';

interface OpenItem {
  openId: string | null;
  linkTo: (id: string | undefined) => To;
  open: (id: string | undefined) => void;
  /** Each is absent where there is nothing to move to. They turn the page if they must. */
  next: (() => void) | undefined;
  previous: (() => void) | undefined;
}

/**
 * Which item of a list is open. Only the person changes that, even once it has left the list, so that a click or a key
 * never lands on something that they have not read.
 */
export function useOpenItem(list: List<{ id: string }>, { opensFirst }: { opensFirst: boolean }): OpenItem {
  const [params] = useSearchParams();
  const state: unknown = useLocation().state;
  const navigate = useNavigate();
  const ids = list.query.data?.data.map(({ id }) => id) ?? [];
  const openId = params.get('id');
  const index = ids.indexOf(openId ?? '');
  // Once the open item has left the list, the next is the one that took its place.
  const lastPlace = useRef(0);
  if (index >= 0 || !openId) lastPlace.current = Math.max(index, 0);
  /** Where in a page that is being turned to an item is to be opened. */
  const arrival = useRef<number>(undefined);

  function linkTo(id: string | undefined): To {
    const others = [...params].filter(([name]) => name !== 'id');
    return { search: String(new URLSearchParams(id ? [...others, ['id', id]] : others)) };
  }
  const open = (id: string | undefined): void => void navigate(linkTo(id), { replace: true, state });

  // A list from the cache may begin with something that has been dealt with since.
  const isFresh = !list.query.isFetching;
  useEffect(() => {
    const place = arrival.current ?? (opensFirst ? 0 : undefined);
    if (openId || !isFresh || place === undefined || ids.length === 0) return;
    open(ids.at(place));
  });
  useEffect(() => {
    if (openId) arrival.current = undefined;
  }, [openId]);

  function move(id: string | undefined, turnPage: (() => void) | undefined, place: number): (() => void) | undefined {
    if (id) return () => open(id);
    if (!turnPage) return undefined;
    return () => {
      arrival.current = place;
      turnPage();
    };
  }
  const skipped = list.next ? undefined : ids[0];
  return {
    openId,
    linkTo,
    open,
    next: move(index >= 0 ? ids[index + 1] : (ids[lastPlace.current] ?? skipped), list.next, 0),
    previous: move(ids[Math.min(lastPlace.current, ids.length) - 1], list.previous, -1),
  };
}
