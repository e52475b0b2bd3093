import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../client/index.ts';
import { Dialog } from '../ui/dialog.tsx';

export type RunAction = 'retry' | 'cancel';

export function runsAllowing(action: RunAction, runs: ListedRun[]): ListedRun[] {
  return runs.filter(({ status, finishedAt, ending, undo }) =>
    action === 'retry' ? status === 'failed' && !undo : !finishedAt && !ending,
  );
}

interface Props {
  action: RunAction;
  count: number;
  act: () => Promise<unknown>;
  onClose: () => void;
}

export function RunActionDialog({ action, count, act, onClose }: Props): ReactNode {
  const { t } = useTranslation();
  const title = t(`runs.${action}`, { count });
  return (
    <Dialog title={title} verb={title} action={act} onClose={onClose} isDestructive={action === 'cancel'}>
      <Text>{t(`runs.${action}Hint`)}</Text>
    </Dialog>
  );
}
