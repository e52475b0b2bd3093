import { Button, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useParams } from 'react-router';
import type { DeliveryView, WebhookView } from '../../api/types.ts';
import type { Page as PageOf } from '../../client/index.ts';
import { transport } from '../http/client.ts';
import { useFilters } from '../http/filters.ts';
import { useList } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { Empty } from '../ui/empty.tsx';
import { notifyFailure } from '../ui/failure.tsx';
import { Filters, StatusFilter } from '../ui/filters.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';
import { FailingNotice } from './failing-notice.tsx';

const STATUSES = ['pending', 'succeeded', 'failed'] as const;

export function Component(): ReactNode {
  const { t } = useTranslation();
  const { id = '' } = useParams();
  const webhook = useResource<PageOf<WebhookView>>('/webhooks', { isLive: true }).data?.data.find(
    (each) => each.id === id,
  );
  const list = useList<DeliveryView>(`/webhooks/${encodeURIComponent(id)}/deliveries`, useFilters('status'));
  const resend = useMutation({
    mutationFn: (delivery: DeliveryView) => transport.post(`/deliveries/${delivery.id}/resend`),
    onError: notifyFailure,
  });
  const columns: Column<DeliveryView>[] = [
    { title: t('webhooks.event'), cell: ({ event }) => <Text fw={500}>{event.type}</Text> },
    { title: t('common.status'), cell: ({ status }) => <Status of={status} /> },
    { title: t('common.run'), cell: ({ event }) => <RunLink id={event.data.runId} /> },
    { title: t('run.attempts'), cell: ({ attempts }) => attempts },
    { title: t('webhooks.answer'), cell: ({ lastStatus, lastError }) => lastStatus ?? lastError },
    { title: t('common.created'), cell: ({ createdAt }) => <Time at={createdAt} /> },
    { title: t('webhooks.nextAttempt'), cell: ({ nextAttemptAt }) => nextAttemptAt && <Time at={nextAttemptAt} /> },
    {
      title: t('common.actions'),
      head: null,
      cell: (delivery) => (
        <Button variant="default" size="xs" disabled={resend.isPending} onClick={() => resend.mutate(delivery)}>
          {t('webhooks.resend')}
        </Button>
      ),
    },
  ];

  return (
    <Page title={t('webhooks.deliveries')} hint={webhook?.url}>
      {webhook && <FailingNotice webhook={webhook} />}
      <Filters>
        <StatusFilter among={STATUSES} />
      </Filters>
      <Paged list={list} empty={<Empty icon={Send} title={t('webhooks.noDeliveries')} />}>
        {(deliveries) => <DataTable items={deliveries} columns={columns} />}
      </Paged>
    </Page>
  );
}
