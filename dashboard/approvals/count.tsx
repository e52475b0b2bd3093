import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Page } from '../../client/index.ts';
import { withQuery } from '../../client/transport.ts';
import { useResource } from '../http/use-resource.ts';

const MOST_COUNTED = 50;

/** What waits for a person, and where the API lists it. */
export const TRAYS = {
  pending: ['/approvals', { status: 'pending' }],
  questions: ['/runs', { waitingFor: 'input' }],
  outcomes: ['/effects', { status: 'unknown' }],
  handoffs: ['/handoffs', { status: 'open' }],
} as const;

export function Count({ of }: { of: keyof typeof TRAYS }): ReactNode {
  const [path, filters] = TRAYS[of];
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
