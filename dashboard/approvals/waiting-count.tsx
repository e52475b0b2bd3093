import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Page } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';

const MOST_COUNTED = 50;

/** The path and the filter of each list of things that wait for a person. */
export const INBOX_LISTS = {
  pending: ['/approvals', { status: 'pending' }],
  mine: ['/approvals', { mine: true }],
  questions: ['/runs', { waitingFor: 'input' }],
  outcomes: ['/effects', { status: 'unknown' }],
  handoffs: ['/handoffs', { status: 'open' }],
} as const;

export function WaitingCount({ of }: { of: keyof typeof INBOX_LISTS }): ReactNode {
  const mayDecide = useMay('decide');
  const [path, filters] = INBOX_LISTS[of === 'pending' && mayDecide ? 'mine' : of];
  const { data: page } = useResource<Page<unknown>>(withQuery(path, { ...filters, limit: MOST_COUNTED }), {
    isLive: true,
  });
  if (!page?.data.length) return null;
  return (
    <Badge variant="filled" size="sm" radius="xl" px={6}>
      {page.nextCursor ? `${MOST_COUNTED}+` : page.data.length}
    </Badge>
  );
}
