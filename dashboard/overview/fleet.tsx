import { Alert, Badge, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { FleetView } from '../../api/types.ts';
import { useResource } from '../http/use-resource.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { formatNumber, shortId } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';

export function Fleet(): ReactNode {
  const { t } = useTranslation();
  const queueColumns: Column<NonNullable<FleetView['queues']>[number]>[] = [
    { title: t('keys.name'), cell: ({ name }) => name },
    {
      title: t('common.status'),
      cell({ isPaused, workers }) {
        if (isPaused) return <Badge color="yellow">{t('agents.paused')}</Badge>;
        return workers > 0 ? <Status of="active" /> : <Badge color="red">{t('fleet.noWorker')}</Badge>;
      },
    },
    { title: t('fleet.workers'), isNumeric: true, cell: ({ workers }) => formatNumber(workers) },
    { title: t('status.queued'), isNumeric: true, cell: ({ waiting }) => formatNumber(waiting) },
    { title: t('fleet.withoutJob'), isNumeric: true, cell: ({ held }) => formatNumber(held) },
    { title: t('status.running'), isNumeric: true, cell: ({ active }) => formatNumber(active) },
    {
      title: t('fleet.oldest'),
      isNumeric: true,
      cell: ({ oldestWaitingAt }) => (oldestWaitingAt ? <Time at={oldestWaitingAt} /> : '—'),
    },
  ];
  const workerColumns: Column<FleetView['workers'][number]>[] = [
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
  ];
  const semaphoreColumns: Column<FleetView['semaphores'][number]>[] = [
    { title: t('keys.name'), cell: ({ name }) => name },
    { title: t('fleet.held'), isNumeric: true, cell: ({ held, capacity }) => `${held} / ${capacity}` },
    { title: t('status.waiting'), isNumeric: true, cell: ({ waiting }) => formatNumber(waiting) },
  ];

  return (
    <Loaded query={useResource<FleetView>('/fleet', { isLive: true })}>
      {({ queues, workers, semaphores }) => (
        <>
          <Title order={2}>{t('section.queues')}</Title>
          {queues ? (
            <DataTable items={queues} columns={queueColumns} />
          ) : (
            <Alert color="red">{t('fleet.queueDown')}</Alert>
          )}
          <Title order={2}>{t('fleet.workers')}</Title>
          <DataTable items={workers} columns={workerColumns} none={t('overview.noWorker')} />
          <Title order={2}>{t('fleet.semaphores')}</Title>
          <DataTable items={semaphores} columns={semaphoreColumns} none={t('fleet.noSemaphores')} />
        </>
      )}
    </Loaded>
  );
}
