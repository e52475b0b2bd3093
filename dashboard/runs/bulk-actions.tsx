import { Alert, Button, Group, Paper, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { RunCount } from '../../api/types.ts';
import type { ListedRun } from '../../client/index.ts';
import type { Query } from '../../client/transport.ts';
import { RunLink } from '../ui/run-link.tsx';
import { actOnChosen, actOnMatches, type Tally } from './act-on-runs.ts';
import { runsAllowing, RunActionDialog, type RunAction } from './run-action.tsx';

const REFUSALS_SHOWN = 20;

export interface Report extends Tally {
  action: RunAction;
}

interface Props {
  chosen: ListedRun[];
  filters: Query;
  matches: RunCount | undefined;
  onReport: (report: Report) => void;
  onClear: () => void;
}

export function BulkActions({ chosen, filters, matches, onReport, onClear }: Props): ReactNode {
  const { t } = useTranslation();
  const [action, setAction] = useState<RunAction>();
  // Kept as it was counted when all were selected.
  const [all, setAll] = useState<RunCount>();
  const countFor = (each: RunAction): number => all?.[each] ?? runsAllowing(each, chosen).length;

  async function act(taken: RunAction): Promise<void> {
    const ids = runsAllowing(taken, chosen).map(({ id }) => id);
    let report: Report = { action: taken, done: 0, refused: [] };
    for await (const { done, refused } of all ? actOnMatches(taken, filters, all) : actOnChosen(taken, ids)) {
      report = { ...report, done: report.done + done, refused: [...report.refused, ...refused] };
      onReport(report);
    }
    onClear();
  }

  return (
    <Paper pos="sticky" bottom={12} p="xs" pl="md" shadow="md">
      <Group gap="xs">
        <Text>{t('runs.selected', { count: all?.count ?? chosen.length })}</Text>
        {!all && matches && matches.count > chosen.length && (
          <Button variant="subtle" size="xs" onClick={() => setAll(matches)}>
            {t('runs.selectMatches', { count: matches.count })}
          </Button>
        )}
        <Group gap="xs" ml="auto">
          {(['retry', 'cancel'] as const).map((each) => (
            <Button
              key={each}
              variant="default"
              size="xs"
              disabled={countFor(each) === 0}
              onClick={() => setAction(each)}
            >
              {t(`runs.${each}`, { count: countFor(each) })}
            </Button>
          ))}
          <Button variant="subtle" size="xs" onClick={onClear}>
            {t('runs.clear')}
          </Button>
        </Group>
      </Group>
      {action && (
        <RunActionDialog
          action={action}
          count={countFor(action)}
          act={() => act(action)}
          onClose={() => setAction(undefined)}
        />
      )}
    </Paper>
  );
}

export function BulkReport({
  report: { action, done, refused },
  onClose,
}: {
  report: Report;
  onClose: () => void;
}): ReactNode {
  const { t } = useTranslation();
  const title = `${t(`runs.${action}Done`, { count: done })} ${refused.length > 0 ? t('runs.refused', { count: refused.length }) : ''}`;
  return (
    <Alert
      color={refused.length > 0 ? 'yellow' : 'teal'}
      title={title}
      withCloseButton
      closeButtonLabel={t('common.close')}
      onClose={onClose}
    >
      {refused.length > 0 &&
        refused.slice(0, REFUSALS_SHOWN).map(({ runId, message }) => (
          <Text key={runId}>
            <RunLink id={runId} /> {message}
          </Text>
        ))}
    </Alert>
  );
}
