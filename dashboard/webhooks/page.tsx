import { Anchor, Badge, Group, Text } from '@mantine/core';
import { Webhook } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link } from 'react-router';
import type { WebhookView } from '../../api/types.ts';
import { useList } from '../http/use-list.ts';
import { CreateButton } from '../ui/create-button.tsx';
import { DataTable, type Column } from '../ui/data-table.tsx';
import { DeleteButton } from '../ui/delete-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Page } from '../ui/page.tsx';
import { Paged } from '../ui/paged.tsx';
import { Time } from '../ui/time.tsx';
import { FailingNotice } from './failing-notice.tsx';
import { NewWebhookDialog } from './new-webhook.tsx';

export function Component(): ReactNode {
  const { t } = useTranslation();
  const list = useList<WebhookView>('/webhooks');
  const columns: Column<WebhookView>[] = [
    {
      title: t('webhooks.url'),
      cell: ({ id, url, description }) => (
        <>
          <Anchor component={Link} to={id} className="prose">
            {url}
          </Anchor>
          {description && (
            <Text c="dimmed" className="prose">
              {description}
            </Text>
          )}
        </>
      ),
    },
    {
      title: t('webhooks.events'),
      cell: ({ events }) => (
        <Group gap={4}>
          {events.map((event) => (
            <Badge key={event} color="gray">
              {event}
            </Badge>
          ))}
        </Group>
      ),
    },
    { title: t('common.created'), cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      title: t('common.actions'),
      head: null,
      cell: (webhook) => (
        <DeleteButton path={`/webhooks/${webhook.id}`} verb={t('webhooks.delete')} title={t('webhooks.deleteTitle')}>
          <Text fw={500} className="prose">
            {webhook.url}
          </Text>
          <Text>{t('webhooks.deleteHint')}</Text>
        </DeleteButton>
      ),
    },
  ];

  return (
    <Page
      title={t('section.webhooks')}
      hint={t('webhooks.hint')}
      actions={<CreateButton label={t('webhooks.new')} dialog={NewWebhookDialog} />}
    >
      {list.query.data?.data.map((webhook) => (
        <FailingNotice key={webhook.id} webhook={webhook} />
      ))}
      <Paged list={list} empty={<Empty icon={Webhook} title={t('webhooks.none')} hint={t('webhooks.noneHint')} />}>
        {(webhooks) => <DataTable items={webhooks} columns={columns} />}
      </Paged>
    </Page>
  );
}
