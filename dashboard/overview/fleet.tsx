import { Alert, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { FleetView } from '../../api/types.ts';
import { useResource } from '../http/use-resource.ts';
import { DataTable } from '../ui/data-table.tsx';
import { formatNumber, shortId } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Time } from '../ui/time.tsx';

export function Fleet(): ReactNode {
  const { t } = useTranslation();
  return (
    <Loaded query={useResource<FleetView>('/fleet', { isLive: true })}>
      {({ queues, workers, semaphores }) => (
        <>
          <Title order={2}>{t('section.queues')}</Title>
          {queues ? <Queues queues={queues} /> : <Alert color="red">{t('fleet.queueDown')}</Alert>}
          <Title order={2}>{t('fleet.workers')}</Title>
          {workers.length > 0 ? <Workers workers={workers} /> : <Text c="dimmed">{t('overview.noWorker')}</Text>}
          <Title order={2}>{t('fleet.semaphores')}</Title>
          {semaphores.length > 0 ? (
            <Semaphores semaphores={semaphores} />
          ) : (
            <Text c="dimmed">{t('fleet.noSemaphores')}</Text>
          )}
        </>
      )}
    </Loaded>
  );
}

function Queues({ queues }: { queues: NonNullable<FleetView['queues']> }): ReactNode {
  const { t } = useTranslation();
  return (
    <DataTable
      items={queues}
      columns={[
        { title: t('keys.name'), cell: ({ name }) => name },
        { title: t('status.queued'), isNumeric: true, cell: ({ waiting }) => formatNumber(waiting) },
        { title: t('status.running'), isNumeric: true, cell: ({ active }) => formatNumber(active) },
        {
          title: t('fleet.oldest'),
          isNumeric: true,
          cell: ({ oldestWaitingAt }) => (oldestWaitingAt ? <Time at={oldestWaitingAt} /> : '—'),
        },
      ]}
    />
  );
}

function Workers({ workers }: Pick<FleetView, 'workers'>): ReactNode {
  const { t } = useTranslation();
  return (
    <DataTable
      items={workers}
      columns={[
        {
          title: t('fleet.worker'),
          cell: ({ id }) => (
            <Text ff="monospace" title={id}>
              {shortId(id)}
            </Text>
          ),
        },
        {
          title: t('section.agents'),
          cell: ({ agents }) => agents.map(({ name, version }) => `${name}@${version}`).join(', '),
        },
        { title: t('fleet.seen'), isNumeric: true, cell: ({ seenAt }) => <Time at={seenAt} /> },
      ]}
    />
  );
}

function Semaphores({ semaphores }: Pick<FleetView, 'semaphores'>): ReactNode {
  const { t } = useTranslation();
  return (
    <DataTable
      items={semaphores}
      columns={[
        { title: t('keys.name'), cell: ({ name }) => name },
        { title: t('fleet.held'), isNumeric: true, cell: ({ held, capacity }) => `${held} / ${capacity}` },
        { title: t('status.waiting'), isNumeric: true, cell: ({ waiting }) => formatNumber(waiting) },
      ]}
    />
  );
}
