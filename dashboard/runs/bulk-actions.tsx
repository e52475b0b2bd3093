import { Button, Group, Paper, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun } from '../../client/index.ts';
import { runsAllowing, RunActionDialog, type RunAction } from './run-action.tsx';

export function BulkActions({ runs, onClear }: { runs: ListedRun[]; onClear: () => void }): ReactNode {
  const { t } = useTranslation();
  const [action, setAction] = useState<RunAction>();
  return (
    <Paper pos="sticky" bottom={12} p="xs" pl="md" shadow="md">
      <Group gap="xs">
        <Text mr="auto">{t('runs.selected', { count: runs.length })}</Text>
        {(['retry', 'cancel'] as const).map((each) => {
          const count = runsAllowing(each, runs).length;
          return (
            <Button key={each} variant="default" size="xs" disabled={count === 0} onClick={() => setAction(each)}>
              {t(`runs.${each}`, { count })}
            </Button>
          );
        })}
        <Button variant="subtle" size="xs" onClick={onClear}>
          {t('runs.clear')}
        </Button>
      </Group>
      {action && (
        <RunActionDialog
          action={action}
          runs={runsAllowing(action, runs)}
          onClose={() => setAction(undefined)}
          onDone={onClear}
        />
      )}
    </Paper>
  );
}
