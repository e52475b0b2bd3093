import { Button, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun, Page } from '../../client/index.ts';
import { holdpoint } from '../http/client.ts';
import { useResource } from '../http/use-resource.ts';
import { Dialog } from '../ui/dialog.tsx';
import { notify } from '../ui/failure.tsx';

/** Offered on a run that has started another, also once it has ended. */
export function CancelTreeButton({ run }: { run: ListedRun }): ReactNode {
  const { t } = useTranslation();
  const [isOpen, setIsOpen] = useState(false);
  // The summary reads the same path, and keeps it up to date.
  const children = useResource<Page<ListedRun>>(`/runs?parentRunId=${run.id}`);
  if (!children.data?.data.length) return null;
  return (
    <>
      <Button variant="default" size="xs" onClick={() => setIsOpen(true)}>
        {t('run.cancelTree')}
      </Button>
      {isOpen && (
        <Dialog
          title={t('run.cancelTree')}
          verb={t('run.cancelTree')}
          action={() => holdpoint.runs.cancelTree(run.id)}
          onDone={({ cancelled }) => notify(t('run.cancelTreeDone', { cancelled }), 'teal')}
          onClose={() => setIsOpen(false)}
          isDestructive
        >
          <Text>{t('run.cancelTreeHint')}</Text>
        </Dialog>
      )}
    </>
  );
}
