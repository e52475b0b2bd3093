import { Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../client/index.ts';
import { holdpoint } from '../http/client.ts';
import { Dialog } from '../ui/dialog.tsx';
import { notify } from '../ui/failure.tsx';

export type RunAction = 'retry' | 'cancel';

export function runsAllowing(action: RunAction, runs: ListedRun[]): ListedRun[] {
  return runs.filter(({ status, finishedAt, ending, undo }) =>
    action === 'retry' ? status === 'failed' && !undo : !finishedAt && !ending,
  );
}

interface Props {
  action: RunAction;
  runs: ListedRun[];
  onClose: () => void;
  onDone?: () => void;
}

export function RunActionDialog({ action, runs, onClose, onDone }: Props): ReactNode {
  const { t } = useTranslation();
  const [asOpened] = useState(runs);
  const count = asOpened.length;
  const title = t(`runs.${action}`, { count });

  async function actOnEach(): Promise<void> {
    const results = await Promise.allSettled(asOpened.map(({ id }) => holdpoint.runs[action](id)));
    const refusals = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as Error] : []));
    const [first] = refusals;
    if (!first) return;
    if (refusals.length === count) throw first;
    notify(t('runs.partly', { done: count - refusals.length, count, why: first.message }), 'yellow');
  }

  return (
    <Dialog
      title={title}
      verb={title}
      action={actOnEach}
      onClose={onClose}
      onDone={onDone}
      isDestructive={action === 'cancel'}
    >
      <Text>{t(`runs.${action}Hint`)}</Text>
    </Dialog>
  );
}
