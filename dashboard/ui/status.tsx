import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Text } from '../text/index.ts';

export type StatusName = keyof Text['status'];

export const STATUS_COLORS: Record<StatusName, string> = {
  queued: 'gray',
  running: 'blue',
  started: 'blue',
  waiting: 'yellow',
  pending: 'yellow',
  unknown: 'yellow',
  open: 'yellow',
  succeeded: 'teal',
  approved: 'teal',
  failed: 'red',
  caught: 'orange',
  rejected: 'red',
  cancelled: 'gray',
  expired: 'gray',
  withdrawn: 'gray',
  released: 'gray',
  active: 'teal',
  revoked: 'gray',
  paid: 'teal',
  refused: 'red',
  undone: 'gray',
};

export function Status({ of }: { of: StatusName }): ReactNode {
  const { t } = useTranslation();
  return <Badge color={STATUS_COLORS[of]}>{t(`status.${of}`)}</Badge>;
}
