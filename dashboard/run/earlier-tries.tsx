import { Group, Paper, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Step } from '../../client/index.ts';
import { formatTime } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { Facts } from '../ui/values.tsx';
import { ErrorAlert } from './call.tsx';

/** How a step had ended before each retry of its run. */
export function EarlierTries({ step: { earlierTries } }: { step: Step }): ReactNode {
  const { t } = useTranslation();
  if (earlierTries.length === 0) return null;
  return (
    <Section title={t('run.earlierTries')}>
      {earlierTries.map(({ status, error, failedCalls, finishedAt, retriedAt, retriedBy }) => (
        <Paper key={retriedAt} p="sm">
          <Stack gap={6}>
            <Group justify="space-between">
              <Text fw={500}>{formatTime(finishedAt)}</Text>
              <Status of={status} />
            </Group>
            <ErrorAlert error={error} />
            <Facts
              of={[
                ...failedCalls.map((call) => [call.name, call.error.message] as const),
                [t('run.retried'), `${formatTime(retriedAt)} · ${retriedBy}`],
              ]}
            />
          </Stack>
        </Paper>
      ))}
    </Section>
  );
}
