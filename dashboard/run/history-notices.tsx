import { Alert, Anchor, Text } from '@mantine/core';
import { GitFork, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Run, Step } from '../../client/index.ts';
import { formatTime, shortId } from '../ui/format.ts';
import { Effects } from './effects.tsx';

/** A fork is easily taken for a dry run, so it says what it has really done. */
export function ForkNotice({ run }: { run: Run }): ReactNode {
  const { t } = useTranslation();
  if (!run.forkOf) return null;
  const { runId, stepId } = run.forkOf;
  return (
    <Alert color="violet" icon={<GitFork size={18} />} py="sm">
      <Text mb={4}>
        <Anchor component={Link} to={`/runs/${runId}?step=${stepId}`} c="inherit" fw={600} underline="always">
          {t('run.forkOf', { id: shortId(runId) })}
        </Anchor>{' '}
        {t(run.effects.length > 0 ? 'run.forkDid' : 'run.forkDidNothing')}
      </Text>
      <Effects run={run} />
    </Alert>
  );
}

export function RetryNotice({ steps }: { steps: Step[] }): ReactNode {
  const { t } = useTranslation();
  const tries = steps.flatMap(({ earlierTries }) => earlierTries);
  const times = [...new Set(tries.map(({ retriedAt }) => retriedAt))].toSorted();
  const latest = tries.filter(({ retriedAt }) => retriedAt === times.at(-1));
  if (!latest[0]) return null;
  const { retriedAt, retriedBy } = latest[0];
  return (
    <Alert color="gray" icon={<RotateCcw size={18} />} py="sm">
      <Text>{t('run.wasRetried', { count: times.length, by: retriedBy, time: formatTime(retriedAt) })}</Text>
      <Text className="prose">{latest.find(({ status }) => status === 'failed')?.error?.message}</Text>
    </Alert>
  );
}
