import { useInterval } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { formatRelative, formatTime } from './format.ts';

function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), everyMs, { autoInvoke: true });
  return now;
}

/** How long ago, or how long from now. */
export function Time({ at }: { at: string }): ReactNode {
  const now = useNow(5000);
  return (
    <time dateTime={at} title={formatTime(at)} style={{ whiteSpace: 'nowrap' }}>
      {formatRelative(Date.parse(at) - now)}
    </time>
  );
}
