import { Alert, Anchor, Text } from '@mantine/core';
import { CircleAlert, CirclePause } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { Run } from '../../client/index.ts';
import { UNDO } from '../../graph/routing.ts';
import { useMay } from '../shell/session.ts';
import { formatTime } from '../ui/format.ts';
import { RunLink } from '../ui/run-link.tsx';
import type { Progress } from './use-progress.ts';

type Wait = Run['waitingFor'][number];

function placeInInbox({ kind, id }: Wait, runId: string): string | undefined {
  if (kind === 'approval') return `/approvals/pending?id=${id}`;
  if (kind === 'effect') return `/approvals/outcomes?id=${id}`;
  return kind === 'input' ? `/approvals/questions?id=${runId}` : undefined;
}

/** Says in words why a run failed, or why it is not moving. */
export function StatusNotice({ progress: { run, steps } }: { progress: Progress }): ReactNode {
  const { t } = useTranslation();
  const mayInspect = useMay('inspect');
  if (run.error && run.status === 'failed') {
    const { code, message } = run.error;
    const node = steps.findLast(({ status, node }) => status === 'failed' && node !== UNDO)?.node;
    return (
      <Alert
        color="red"
        icon={<CircleAlert size={18} />}
        title={node ? t('why.failedAt', { node, code }) : t('why.failed', { code })}
      >
        <div className="prose">{message}</div>
      </Alert>
    );
  }

  // A fan-out can wait a thousand times for the same reason.
  const waits = [...new Map(run.waitingFor.map((wait) => [wait.kind, wait])).values()];
  const isQueued = run.status === 'queued' && waits.length === 0;
  if (waits.length === 0 && !isQueued && !run.ending) return null;
  return (
    <Alert color="yellow" role="status" icon={<CirclePause size={18} />} py="sm">
      {isQueued && <Text>{t('why.queued')}</Text>}
      {run.ending && <Text>{t(run.undo ? 'undo.running' : 'why.ending')}</Text>}
      {waits.map((wait) => {
        const place = mayInspect && placeInInbox(wait, run.id);
        return (
          <Text key={wait.kind}>
            {t(`why.${wait.kind}`, { name: '', key: '', ...wait.event })}{' '}
            {wait.until && t('why.until', { time: formatTime(wait.until) })}{' '}
            {wait.kind === 'run' && wait.id && <RunLink id={wait.id} />}
            {place && (
              <Anchor component={Link} to={place} c="inherit" fw={600} underline="always">
                {t('why.handle')}
              </Anchor>
            )}
          </Text>
        );
      })}
    </Alert>
  );
}
