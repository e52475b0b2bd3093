import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { shortId } from './format.ts';

export function RunLink({ id }: { id: string }): ReactNode {
  return (
    <Anchor component={Link} to={`/runs/${id}`} ff="monospace" style={{ whiteSpace: 'nowrap' }}>
      {shortId(id)}
    </Anchor>
  );
}
